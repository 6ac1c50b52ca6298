"""How large plans and routines may be."""

from collections.abc import Sequence

from plexa_ros.core.errors import Rejection
from plexa_ros.core.plans.steps import Step, Together, calls_in

MAX_PLAN_STEPS = 64
MAX_PLAN_DEPTH = 4
MAX_ROUTINE_STEPS = 200  # with those of the routines that it calls
MAX_ROUTINE_DEPTH = 8
MAX_RUNS = 64  # at one time, not counting those that are steps of another
MIN_ROUND_S = 0.1  # so that a loop of instant steps leaves time for all else


def check_size(steps: Sequence[Step]) -> None:
    if _is_deeper(steps, MAX_PLAN_DEPTH):
        raise Rejection("invalid_intent", f"`together` may be nested only {MAX_PLAN_DEPTH} deep")
    count = sum(1 for _ in calls_in(steps))
    if not 0 < count <= MAX_PLAN_STEPS:
        detail = f"the plan has {count} steps, and it may have 1 to {MAX_PLAN_STEPS}"
        raise Rejection("invalid_intent", detail)


def _is_deeper(steps: Sequence[Step], depth: int) -> bool:
    return any(
        depth == 0 or _is_deeper(branch, depth - 1)
        for step in steps
        if isinstance(step, Together)
        for branch in step.branches
    )
