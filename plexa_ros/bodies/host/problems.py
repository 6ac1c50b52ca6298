"""What has gone wrong in one body: all of it counted, and logged without flooding."""

import math
import time
from collections import Counter
from typing import Any

from plexa_ros.core.text import printable

_QUIET_S = 5


class Problems:
    def __init__(self, body: str, logger: Any) -> None:
        self._body = body
        self._logger = logger
        self._logged_at: dict[str, float] = {}
        self._latest = (-math.inf, "")
        self.counts: Counter[str] = Counter()

    @property
    def recent(self) -> str:
        """The latest problem if it occurred in the last few seconds, or ""."""
        at, text = self._latest
        return text if time.monotonic() - at < _QUIET_S else ""

    def report(self, kind: str, text: str, count: int = 1) -> bool:
        """Counts it. True if it was logged too: each kind is logged only once in a few seconds."""
        self.counts[kind] += count
        now = time.monotonic()
        self._latest = now, text
        if now - self._logged_at.get(kind, -math.inf) < _QUIET_S:
            return False
        self._logged_at[kind] = now
        total = f" ({self.counts[kind]} so far)" if self.counts[kind] > 1 else ""
        self._logger.warning(f"{self._body}: {printable(text)}{total}")
        return True

    def note(self, text: str) -> None:
        self._logger.info(f"{self._body}: {printable(text)}")
