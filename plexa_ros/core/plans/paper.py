"""The check on paper: a plan is played from the present state before anything moves."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from plexa_ros.core.errors import Rejection
from plexa_ros.core.gate.gate import Facts, Gate
from plexa_ros.core.plans.paper_admission import Admitted, StepAdmission, StepsOf
from plexa_ros.core.plans.paper_player import Playthrough, UnmetNeedError
from plexa_ros.core.plans.paper_state import OutOfWorkError, WorkMeter
from plexa_ros.core.plans.steps import Plan, calls_in

MAX_WORK = 16_000  # a unit is about one value that is read or written


@dataclass(frozen=True, slots=True)
class CheckedPlan:
    plan: Plan
    notes: tuple[str, ...] = ()  # one for each step that was added or dropped


def check_on_paper(
    plan: Plan,
    gate: Gate,
    facts: Facts,
    *,
    may_repair: bool = True,
    in_motion: Collection[str] = (),
    max_steps: int = 64,
    steps_of: StepsOf = lambda _: None,
) -> CheckedPlan:
    """Raises Rejection. `steps_of` gives the steps of a routine's call, and None for any other."""
    admission = StepAdmission(gate, facts, steps_of, WorkMeter(MAX_WORK))
    parts = admission.of_steps(plan.steps)
    room = max_steps - sum(1 for _ in calls_in(plan.steps))
    start = Playthrough.begin(admission, in_motion, may_repair, room)
    played = _played(parts, start)
    if not played.notes:
        return CheckedPlan(plan)
    if not played.steps and not plan.finishes:
        raise Rejection("invalid_intent", f"{played.notes[0]}. Go on with what comes after it.")
    return CheckedPlan(replace(plan, steps=tuple(played.steps)), tuple(played.notes))


def _played(parts: Sequence[Admitted], start: Playthrough) -> Playthrough:
    """The steps beyond the bound on work stay as they are. The gate still checks each."""
    stages = [start]  # before each part
    for index, part in enumerate(parts):
        try:
            stages.append(stages[-1].then([part]))
        except OutOfWorkError:
            stages[-1].steps += [each.step for each in parts[index:]]
            break
        except UnmetNeedError as unmet:
            stages = _prepared_earlier(parts, stages, unmet)
    return stages[-1]


def _prepared_earlier(
    parts: Sequence[Admitted], stages: list[Playthrough], unmet: UnmetNeedError
) -> list[Playthrough]:
    """A repair may fit only earlier, as when a door must be opened while the hand is free."""
    index, best = len(stages) - 1, None
    with suppress(OutOfWorkError):
        later = [part.call for part in parts[index + 1 :] if part.call]
        call = stages[index].preparation(parts[index], later)
        if call is None:
            raise unmet
        for at in reversed(range(index)):
            try:
                tried = [*stages[:at], stages[at].then_added(call)]
                for part in parts[at : index + 1]:
                    tried.append(tried[-1].then([part]))
            except UnmetNeedError:
                continue
            if best and len(best[-1].steps) <= len(tried[-1].steps):
                break
            best = tried
    if best is None:
        raise unmet
    return best
