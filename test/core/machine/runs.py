"""Which step of a plan or a routine may come next, worked out from the inputs and the results.

Each is written out as slots, each with the slots that must have succeeded before it.
"""

from dataclasses import dataclass, field

from test.core.machine.truth import CONCURRENT, REACHED, Command

_RETRIED = ("failed", "vetoed", "safety_blocked", "rate_limited", "body_busy")


@dataclass(eq=False)
class Slot:
    command: Command
    after: list = field(default_factory=list)
    tries: int = 1
    needs_room: bool = False  # a wait for base.front_m comes before it
    is_remedy: bool = False
    state: str = "to do"


def slots_of(steps, after=()):
    """A list among the steps holds branches. Gives all the slots, and those that come last."""
    slots, last = [], list(after)
    for step in steps:
        if isinstance(step, list):
            branches = [slots_of(branch, last) for branch in step]
            slots += [slot for inner, _ in branches for slot in inner]
            last = [slot for _, ends in branches for slot in ends]
        else:
            last = [Slot(Command.of(*step), last)]
            slots += last
    return slots, last


def _routine(command, is_second=False):
    """The scene's routines, as their text says."""
    if command.tool == "signal":
        return slots_of([[[("base.horn", {})], [("arm.look", {}), ("lamp.glow", {})]]])[0]
    if command.tool == "sweep":
        move = ("arm.move", command.parameters)
        slots, _ = slots_of([*(2 + is_second) * [move], ("lamp.glow", {})])
        slots[-1].needs_room = True
        return slots
    slots, _ = slots_of([("arm.grip", {"force": 7}), ("routine.signal", {})])
    slots[0].tries = 2
    return [*slots, Slot(Command.of("arm.move", {"x": 0}), is_remedy=True)]


def bodies_of(commands):
    found = set()
    for command in commands:
        is_routine = command.body == "routine"
        found |= bodies_of(s.command for s in _routine(command)) if is_routine else {command.body}
    return found


def commands_of(plan):
    return [slot.command for slot in slots_of(plan)[0]]


@dataclass
class Run:
    command: Command
    origin: str
    slots: list
    bodies: set
    alarms: set
    finishes: bool = False
    is_over: bool = False
    has_failed: bool = False
    may_end: bool = False  # something has happened that may or may not have ended it
    has_had_room: bool = False


class Runs:
    def __init__(self, truth):
        self._truth = truth
        self.open = {}
        self.results = {}
        self._slots = {}  # of each step that has been proposed
        self.may_finish = False

    def began(self, intent, proposal, alarms):
        plan, is_second = proposal.plan, self._truth.has_second_file
        slots = slots_of(plan)[0] if plan else _routine(proposal.command, is_second)
        bodies = bodies_of(slot.command for slot in slots)
        if "." not in intent.id:
            assert not self._truth.is_stopped, "a plan starts during a stop"
            assert not any(bodies & run.bodies for run in self.open.values()), "two share a body"
            for command in (slot.command for slot in slots if slot.command.body != "routine"):
                assert self._truth.could_pass(command), f"a plan starts that must fail at {command}"
        called = Command(intent.target_body, intent.tool, intent.parameters)
        self.open[intent.id] = Run(
            called, proposal.origin, slots, bodies, alarms, proposal.finishes
        )
        REACHED[f"{'plan' if proposal.plan else 'routine'} for the {proposal.origin}"] += 1

    def is_new_step(self, intent_id):
        return "." in intent_id and intent_id not in self._slots

    def step_proposed(self, intent):
        """Its origin."""
        run = self.open.get(intent.id.rpartition(".")[0])
        assert run and not run.is_over, "a step comes after its plan has ended"
        command = Command(intent.target_body, intent.tool, intent.parameters)
        due = [slot for slot in run.slots if self._is_due(slot, run) and slot.command == command]
        assert due, f"{command} runs twice, out of order, or after a failure"
        slot = self._slots[intent.id] = due[0]
        assert not slot.needs_room or self._truth.sensed("base") > 0.5 or run.has_had_room, (
            "no wait"
        )
        slot.state, slot.tries = "open", slot.tries - 1
        REACHED["step"] += 1
        REACHED["step after a wait"] += slot.needs_room
        REACHED["step for a failure"] += slot.is_remedy
        REACHED["step of a routine inside another"] += intent.id.count(".") > 1
        REACHED["steps together"] += sum(each.state == "open" for each in run.slots) > 1
        return run.origin

    def step_ended(self, intent, how):
        slot, run_id = self._slots.get(intent.id), intent.id.rpartition(".")[0]
        if slot is None:
            return
        run = self.open[run_id]
        slot.state = "done" if how == "succeeded" else "failed"
        is_lost = how in ("cancelled", "unknown") and intent.target_body != "routine"
        if is_lost or how == "approval_rejected":
            self.end("its step was stopped, lost or denied", lambda other: other is run)
        elif how in _RETRIED and slot.tries:
            slot.state = "to do"
            REACHED["step may be tried again"] += 1
        elif how != "succeeded":
            run.has_failed = True
            for inner_id, inner in self.open.items():
                inner.is_over |= inner_id.startswith(f"{run_id}.")

    def call_ended(self, intent):
        def is_overtaken(run):
            is_own = any(run is each for each in self.family(intent.id))
            is_harmless = run.command.body == "routine" and intent.name in CONCURRENT
            return intent.target_body in run.bodies and not (is_own or is_harmless)

        self.may_finish = False
        self.end("another call", is_overtaken)

    def ended(self, result):
        assert result.intent.id in self.open, "a second result of a plan"
        run = self.open.pop(result.intent.id)
        self.results[result.intent.id] = result.status
        assert all(slot.state != "open" for slot in run.slots), "a plan ends before its step"
        if result.status == "succeeded":
            assert all(s.state == "done" or s.is_remedy for s in run.slots), "a step was left out"
            assert not run.is_over, "a plan that was ended succeeds"
        else:
            is_waiting = any(slot.needs_room and self._is_due(slot, run) for slot in run.slots)
            assert run.is_over or run.has_failed or run.may_end or is_waiting, "it ends for nothing"
        self.may_finish = run.finishes and result.status == "succeeded"
        REACHED[f"plan or routine: {result.status}"] += 1

    def end(self, why, is_concerned=lambda _: True):
        """Gives the bodies of those that it has ended."""
        concerned = [run_id for run_id, run in self.open.items() if is_concerned(run)]
        ended = [run for run_id in concerned for run in self.family(run_id)]
        for run in ended:
            REACHED[f"plan ended by: {why}"] += not run.is_over
            run.is_over = True
        return {body for run in ended for body in run.bodies}

    def alarm(self, kind):
        outermost = [run for run_id, run in self.open.items() if "." not in run_id]
        self.end(
            "an alarm", lambda run: kind not in run.alarms and any(run is o for o in outermost)
        )
        REACHED["plan outlasts the alarm that it answers"] += any(
            kind in run.alarms and not run.is_over for run in outermost
        )

    def family(self, intent_id):
        root = intent_id.partition(".")[0]
        return [run for run_id, run in self.open.items() if run_id.partition(".")[0] == root]

    def has_dropped(self, step_id):
        run = self.open.get(step_id.rpartition(".")[0])
        return run and (run.is_over or (run.has_failed and not self._slots[step_id].is_remedy))

    def note_state(self):
        """The wait may have ended before the step's turn came."""
        for run in self.open.values():
            is_waiting = any(slot.needs_room and self._is_due(slot, run) for slot in run.slots)
            run.has_had_room |= is_waiting and self._truth.sensed("base") > 0.5

    def _is_due(self, slot, run):
        if slot.state != "to do" or slot.is_remedy != run.has_failed:
            return False
        if slot.is_remedy:
            return all(other.state != "open" for other in run.slots)
        return all(earlier.state == "done" for earlier in slot.after)
