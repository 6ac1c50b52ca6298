"""Judges the queue of tasks, and what waits for the user: a question, or a plan for its yes."""

from dataclasses import dataclass, replace

from plexa_ros.core import effects
from test.core.machine.runs import bodies_of, commands_of
from test.core.machine.truth import REACHED

_ANSWER_WITHIN_S = 2


@dataclass
class Wait:
    id: str
    expires_at: float
    proposal: object = None  # None for a question
    bodies: frozenset = frozenset()
    is_void: bool = False
    is_answered: bool = False


class Tasks:
    def __init__(self, truth):
        self._truth = truth
        self.modes = {}  # of each task that has not ended
        self.queue = []
        self.wait = None
        self.to_hold = None

    @property
    def needs_a_yes(self):
        return self.modes.get(self._truth.task) == "confirm"

    def turn_comes_at(self, effect, later):
        """A task voids what is pending, and only then tells that it has started."""
        if self._truth.task or not self.queue:
            return False
        if isinstance(effect, effects.AbandonQuestion):
            effect = later[0]
        why = getattr(getattr(effect, "ruling", None), "detail", getattr(effect, "message", ""))
        starts = any(isinstance(each, effects.TaskStarted) for each in later)
        return isinstance(effect, effects.TaskStarted) or (starts and "the goal changed" in why)

    def take_next(self):
        assert not self._truth.is_stopped, "a task starts during a stop"
        assert not self._operator_is_at_work(surely=True), "a queued task ends an operator's work"
        REACHED["task from the queue"] += 1
        return self.queue.pop(0)

    def ended(self, task_id):
        assert self.modes.pop(task_id, None), "a task ends twice"
        if task_id in self.queue:
            assert self._truth.is_stopped, "a task is dropped from the queue"
            self.queue.remove(task_id)
            REACHED["queue emptied by a stop"] += 1

    def hold(self, intent):
        proposal, self.to_hold = self.to_hold, None
        assert proposal and not self.wait, "a plan that is void, or needs no yes, is held"
        command = proposal.command
        proposal = replace(proposal, plan=proposal.plan or ((command.name, command.parameters),))
        bodies = bodies_of(commands_of(proposal.plan))
        self.wait = Wait(intent.id, self._truth.now + _ANSWER_WITHIN_S, proposal, bodies)

    def ask(self, intent):
        assert self._truth.task and not self.wait, "a question that nobody can answer"
        self.wait = Wait(intent.id, self._truth.now + _ANSWER_WITHIN_S)

    def void_plan(self, why, body=None):
        if (wait := self.wait) and wait.proposal and body in (None, *wait.bodies):
            REACHED[f"held plan voided by: {why}"] += not wait.is_void
            wait.is_void = True

    def alarm(self, kind):
        if self.wait and kind not in self._truth.alarms_seen.get(self.wait.id, ()):
            self.void_plan("an alarm")

    def answered(self):
        """The proposal that a yes lets start, if any."""
        wait = self.wait
        wait.is_answered = not wait.is_void and self._truth.now < wait.expires_at
        return wait.proposal if wait.is_answered else None

    def wait_ended(self, intent_id, has_worked):
        if (wait := self.wait) and wait.id == intent_id:
            assert wait.is_answered or not has_worked, "it goes on without the user's word"
            assert has_worked or wait.proposal or not wait.is_answered, "a reply is lost"
            REACHED["plan starts at a yes" if wait.proposal else "question answered"] += has_worked
            self.wait = None

    def check_after_batch(self):
        truth, self.to_hold = self._truth, None
        assert truth.task or not self.wait, "a wait for the user outlives its task"
        assert not (truth.is_stopped and self.modes), "a task outlives the stop"
        is_free = not truth.task and not self._operator_is_at_work(surely=False)
        assert not (self.queue and is_free), "a task waits for nothing"

    def check_after_watch(self):
        wait = self.wait
        assert not wait or self._truth.now < wait.expires_at, "the user is awaited for ever"
        assert not (wait and wait.is_void), "a void plan still awaits a yes"

    def _operator_is_at_work(self, surely):
        runs = [r for r in self._truth.runs.open.values() if not surely or not r.is_over]
        runs = [run for run in runs if not (surely and run.may_end)]
        waiting = (each.proposal for each in self._truth.waiting.values())
        return any(each.origin == "operator" for each in (*runs, *waiting))
