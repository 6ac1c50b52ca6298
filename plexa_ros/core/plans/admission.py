"""All that is checked before the first step of a plan or a routine."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from plexa_ros.core.describe import describe_steps
from plexa_ros.core.errors import Rejection
from plexa_ros.core.gate.gate import Facts, Gate
from plexa_ros.core.intents import Intent
from plexa_ros.core.plans.limits import MAX_PLAN_STEPS, MAX_ROUTINE_STEPS, check_size
from plexa_ros.core.plans.paper import CheckedPlan, check_on_paper
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.plans.steps import CallStep, Plan, Step, Together, calls_in

_MAX_CALLS = MAX_PLAN_STEPS + 2 * MAX_ROUTINE_STEPS  # with those inside its routines


def admitted(
    plan: Plan,
    book: RoutineBook,
    gate: Gate,
    facts: Facts,
    in_motion: Collection[str],
    may_repair: bool,
) -> CheckedPlan:
    """Raises Rejection."""
    check_size(plan.steps)
    _check_routines(plan.steps, book, gate, facts)
    if body := next(_contested_bodies(plan.steps, book, facts), ""):
        detail = f"two branches of `together` need {body}, which does one thing at a time"
        raise Rejection("invalid_intent", f"{detail}: put those steps one after the other")
    return check_on_paper(
        plan,
        gate,
        facts,
        may_repair=may_repair,
        in_motion=in_motion,
        max_steps=MAX_PLAN_STEPS,
        steps_of=book.plain_steps,
    )


def _check_routines(steps: Sequence[Step], book: RoutineBook, gate: Gate, facts: Facts) -> None:
    """Loops and remedies cannot be played on paper, but each of their calls can be checked."""
    count = 0
    for number, step in enumerate(calls_in(steps), 1):
        for call in _with_calls_inside(step, book) if book.called_by(step) else ():
            if (count := count + 1) > _MAX_CALLS:
                raise Rejection("invalid_intent", f"its routines have over {_MAX_CALLS} steps")
            intent = Intent("", "operator", call.target_body, call.tool, call.parameters)
            if why := gate.check_arguments(intent, facts).rejection:
                inner = "" if call is step else f": its step {describe_steps([call])}"
                label = f"step {number}, {describe_steps([step])}{inner}"
                raise Rejection(why.reason, f"{label}: {why.detail}")


def _with_calls_inside(step: CallStep, book: RoutineBook) -> Iterator[CallStep]:
    yield step
    yield from book.calls_inside(step)


def _contested_bodies(steps: Sequence[Step], book: RoutineBook, facts: Facts) -> Iterator[str]:
    def held_by(branch: Sequence[Step]) -> set[str]:
        calls = (call for step in calls_in(branch) for call in _with_calls_inside(step, book))
        return {call.target_body for call in calls if _is_exclusive(call, facts)}

    for step in steps:
        if isinstance(step, Together):
            users = Counter(body for branch in step.branches for body in held_by(branch))
            yield from sorted(body for body, count in users.items() if count > 1)
            for branch in step.branches:
                yield from _contested_bodies(branch, book, facts)


def _is_exclusive(call: CallStep, facts: Facts) -> bool:
    body = facts.bodies.get(call.target_body)
    tool = body.tools.get(call.tool) if body else None
    return tool is not None and not tool.concurrent
