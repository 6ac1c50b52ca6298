"""The words in a stop's request and reply that carry a meaning.

A body confirms a stop in bodies/host/stops.py, and the Space waits in space/stop_order.py.
"""

from collections.abc import Mapping

from plexa_ros.core.text import printable

EMERGENCY_STOP = "emergency stop"  # begins a reason: other clients' goals are cancelled too
DIRECT_STOP = f"{EMERGENCY_STOP}, sent past a Space that did not answer"
SHUTTING_DOWN = "shutting down"  # ends a reason
NO_WAY_TO_STOP = "no way to stop: "  # begins the reply of a body that has done all that it can
_MAX_CAUSE_CHARS = 300


def stop_summary(unconfirmed: Mapping[str, str], unstoppable: Mapping[str, str]) -> list[str]:
    """Sentences that name each body that may still move, with the cause where there is one."""
    groups = {"Did not confirm": unconfirmed, "No way to stop": unstoppable}
    return [
        f"{label}: {', '.join(_with_cause(*body) for body in bodies.items())}"
        for label, bodies in groups.items()
        if bodies
    ]


def _with_cause(body: str, cause: str) -> str:
    cause = printable(cause.removeprefix(NO_WAY_TO_STOP), _MAX_CAUSE_CHARS)
    return f"{body} ({cause})" if cause else body
