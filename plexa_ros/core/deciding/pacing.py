"""Spaces out a service's replies to a crowd.

DDS hands each reply to every client of the service, and a stock client keeps only the last ten. So
a burst pushes a client's own reply out before it is read: https://github.com/ros2/rclcpp/issues/2397
"""

_CROWD = 10
_REMEMBERED_S = 0.3
_GAP_S = 0.02
_LONGEST_DELAY_S = 3.0


class ReplyPacer:
    """Up to ten clients are never slowed, however busy they are."""

    def __init__(self) -> None:
        self._clients: list[tuple[int, float]] = []  # each one's last request, and its reply's time

    def delay(self, sequence: int, now: float) -> float:
        """rclpy does not say who asked, but each client numbers its own requests in order."""
        clients = [each for each in self._clients if each[1] > now - _REMEMBERED_S]
        if same := next((c for c in clients if c[0] == sequence - 1 and c[1] <= now), None):
            clients.remove(same)
        delay = 0.0
        if len(clients) >= _CROWD:
            delay = max(clients[-1][1] + _GAP_S - now, 0)
        if delay <= _LONGEST_DELAY_S:  # past that, a reply would come too late to be of use
            clients.append((sequence, now + delay))
        self._clients = clients
        return delay if delay <= _LONGEST_DELAY_S else 0
