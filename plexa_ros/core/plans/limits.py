"""How large a plan may be."""

from collections.abc import Sequence

from plexa_ros.core.errors import Rejection
from plexa_ros.core.plans.steps import Step, Together, calls_in

MAX_PLAN_STEPS = 64
MAX_DEPTH = 4


def check_size(steps: Sequence[Step]) -> None:
    if _is_deeper(steps, MAX_DEPTH):
        raise Rejection("invalid_intent", f"`together` may be nested only {MAX_DEPTH} deep")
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
