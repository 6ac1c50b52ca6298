"""What a body may ask of the Space."""

from typing import NamedTuple

ANSWER_WITHIN_S = 120  # for a question


class BodyWish(NamedTuple):
    """The fields of srv/BodyRequest."""

    kind: str
    body: str
    text: str = ""
    tool: str = ""
    data_json: str = ""
    id: str = ""
