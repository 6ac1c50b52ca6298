"""Spaces out a service's replies to a crowd.

DDS hands each reply to every client of the service, and a stock client keeps only the last ten. So
a burst pushes a client's own reply out before it is read: https://github.com/ros2/rclcpp/issues/2397
"""

import math

_CROWD = 10
_REMEMBERED_S = 0.3
_GAP_S = 0.02
_FIRST_GAP_S = 0.15  # the first ten replies left together, so give their clients time to read them
_LONGEST_DELAY_S = 3.0  # a later reply would be of no use
_LONGEST_BURST_S = 2.0


class ReplyPacer:
    """Up to ten clients are never slowed, however busy they are.

    A crowd that stays is steady traffic, which pacing would only put further and further behind.
    It may also be one client whose numbers have gaps. So only a crowd's first moments are paced.
    """

    def __init__(self) -> None:
        self._clients: list[tuple[int, float]] = []  # each one's last request, and its reply's time
        self._last_reply_at = -math.inf
        self._crowded_since = math.inf

    def delay(self, sequence: int, now: float) -> float:
        """rclpy does not say who asked, but each client numbers its own requests in order."""
        self._clients = clients = [each for each in self._clients if each[1] > now - _REMEMBERED_S]
        if same := next((each for each in clients if each[0] == sequence - 1), None):
            clients.remove(same)
        is_crowded = len(clients) >= _CROWD
        gap_s = _FIRST_GAP_S if self._crowded_since == math.inf else _GAP_S
        self._crowded_since = min(self._crowded_since, now) if is_crowded else math.inf
        is_burst = is_crowded and now - self._crowded_since < _LONGEST_BURST_S
        delay = max(self._last_reply_at + gap_s - now, 0) if is_burst else 0
        if delay > _LONGEST_DELAY_S:
            return 0
        self._last_reply_at = now + delay
        clients.append((sequence, now + delay))
        return delay
