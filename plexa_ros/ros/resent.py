"""A body sends its events again until their addressee listens, so one may arrive twice."""

from collections import OrderedDict
from typing import Any

RESENT = "resent"  # in `header.frame_id`; the stamp and the sequence are those of the first sending
_MOST_REMEMBERED = 4096


class SeenEvents:
    def __init__(self) -> None:
        self._seen: OrderedDict[tuple[Any, ...], None] = OrderedDict()

    def is_repeat(self, event: Any) -> bool:
        """Only a marked event can repeat, since a plain node may send equal events on purpose."""
        header = event.header
        key = (event.body, event.priority, event.sequence, header.stamp.sec, header.stamp.nanosec)
        if header.frame_id == RESENT and key in self._seen:
            return True
        self._seen[key] = None
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.popitem(last=False)
        return False
