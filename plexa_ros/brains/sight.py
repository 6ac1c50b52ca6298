"""Makes sure that a picture reaches a model that can see it."""

import re

from plexa_ros.core import jsontext
from plexa_ros.core.errors import DataError
from plexa_ros.system.endpoint import Response

NEEDS_SIGHT = (
    "a camera needs a model that takes images; choose a vision model, or remove the camera"
)


def refuses_pictures(response: Response) -> bool:
    """llama.cpp says so with a 500."""
    wording = re.search(r"image|multi-?modal|\bvision", response.complaint, re.IGNORECASE)
    return response.status in (400, 404, 422, 500) and bool(wording)


def ollama_says_it_is_blind(response: Response) -> bool:
    """Reads the reply to POST /api/show. Any other server's reply says nothing."""
    try:
        capabilities = jsontext.load_object(response.text, "the reply").get("capabilities")
    except DataError:
        return False
    return isinstance(capabilities, list) and "vision" not in capabilities
