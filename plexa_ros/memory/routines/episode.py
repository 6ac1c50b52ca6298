"""One task, from its first decision to its end: what memory may answer, and what it learns."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from plexa_ros.core.deciding.recall import Lookup
from plexa_ros.core.errors import DataError
from plexa_ros.core.intents import Decision, Result
from plexa_ros.core.jsontext import dump
from plexa_ros.core.plans.steps import Plan
from plexa_ros.core.situation import Situation
from plexa_ros.core.text import printable
from plexa_ros.memory.lookup import Miss, Tally
from plexa_ros.memory.routines.facts import facts_of, slot_marker
from plexa_ros.memory.routines.judging import RoutineJudge
from plexa_ros.memory.routines.library import RoutineLibrary, RoutineShelf
from plexa_ros.memory.routines.template import Steps, Template, arguments_in, steps_of
from plexa_ros.memory.routines.wording import Preceding, TaskCase
from plexa_ros.memory.routines.words import TaskWords, has_words, refers_to_the_past
from plexa_ros.memory.snapshot import Features, Values, digest

_MAX_GOAL_CHARS = 300  # a longer text does not come twice
_MAX_ANSWER_CHARS = 500
_AUDIT = "an audit: memory has a routine, and the brain is asked in order to check it"


@dataclass(frozen=True, slots=True)
class _Moment:
    """A situation as memory keeps it."""

    state: Values
    findings: list[str]  # what the task's calls have returned


@dataclass(slots=True)
class _Try:
    """The task's plan, from the moment before it was made."""

    shelf: RoutineShelf
    situation: Situation  # for its goal and conversation only: its state moves on
    start: _Moment
    order: TaskWords
    judge: RoutineJudge | None = None  # of the routine that fits
    expected: Steps = ()
    steps: Steps | None = None  # None until a decision is made
    was_reused: bool = False
    worked: bool = False
    failed: bool = False
    answer: str | None = None
    end: _Moment | None = None  # None if the answer came with the plan


class Episode:
    def __init__(
        self, library: RoutineLibrary, features: Features, tally: Tally, is_audit: bool
    ) -> None:
        self._library = library
        self._features = features
        self._tally = tally
        self._is_audit = is_audit
        self._try: _Try | None = None
        self._is_void = False  # nothing of this task is to be reused or learned
        self._went_on = False  # it took more than one plan
        self._awaits_brain = False  # so what the brain says after the plan is not known
        self._has_ended = False
        library.counts["tasks"] += 1

    def look_up(self, situation: Situation, single: Callable[[Situation], Lookup]) -> Lookup:
        """`single` asks the memory of single decisions."""
        attempt = self._try
        if attempt is None or attempt.steps is None:
            return self._look_for_plan(situation, single)
        if attempt.failed and not _has_begun(situation):  # the plan was rejected as a whole
            return self._look_for_plan(situation, single)
        end = self._moment(situation) if attempt.worked and not self._went_on else None
        if end and attempt.was_reused and not attempt.failed:
            answer = self._answer(attempt, _facts(end, attempt.order, attempt.shelf))
            if answer is not None:
                self._tally.hits += 1
                self._library.counts["finished"] += 1
                why = "the learned routine has ended as it always did"
                return _TaskLookup(self, Miss(""), why, Decision("finish", rationale=answer))
        is_planned = attempt.expected or attempt.steps[1:]
        inner = Miss("the task's plan has begun") if is_planned else single(situation)
        if inner.decision and inner.decision.action != "wait":
            self._is_void = True  # the brain's own next decision stays unknown
        self._awaits_brain = inner.decision is None
        return _TaskLookup(self, inner, inner.why, inner.decision, end=end)

    def void(self) -> None:
        """The rules or the brain have changed in the middle of the task."""
        self._is_void, self._try = True, None

    def end(self, succeeded: bool) -> None:
        self._has_ended = True
        attempt = self._try
        if attempt is None or attempt.steps is None:
            return
        if attempt.failed or self._went_on or not attempt.steps:
            self._record(attempt, ())
        elif attempt.worked and not self._awaits_brain:
            self._record(attempt, attempt.steps if succeeded else ())
        elif attempt.expected not in ((), attempt.steps):
            self._record(attempt, ())  # an audit counts, though its plan never ran to its end

    def answered(self, decision: Decision, is_first: bool, end: _Moment | None) -> None:
        attempt, self._awaits_brain = self._try, False
        if attempt is None:
            return
        if is_first:
            self._went_on |= decision.tool == "ask"  # even a plan made with no reply is a guess
            attempt.steps = steps_of(decision, attempt.shelf.catalog)
            if decision.plan and decision.plan.finishes:
                attempt.answer = decision.plan.answer
        elif decision.action == "finish" and end:
            # If it says again what it wrote with the plan, the state has told it nothing new.
            if decision.rationale != attempt.answer or end.findings:
                attempt.answer, attempt.end = decision.rationale, end
        elif decision.action != "wait" or attempt.worked:
            self._went_on = True

    def plan_worked(self) -> None:
        if self._try:
            self._try.worked = True

    def went_wrong(self, is_first: bool) -> None:
        attempt = self._try
        if attempt is None or attempt.failed:
            return
        attempt.failed = True
        is_reported = attempt.worked and (is_first or self._has_ended)
        if is_reported:
            self._record(attempt, (), is_reported=True)
            self._is_void = True

    def _look_for_plan(self, situation: Situation, single: Callable[[Situation], Lookup]) -> Lookup:
        before, self._try = self._try, None
        if before and before.was_reused:
            self._record(before, ())  # so it is not tried again, and the brain is asked
        why = "" if self._is_void else self._begin(situation)
        attempt = self._try
        if attempt and attempt.expected and not self._is_audit:
            attempt.steps, attempt.was_reused = attempt.expected, True
            self._tally.hits += 1
            self._library.counts["reused"] += 1
            answer = self._answer(attempt, None)
            plan = Plan(attempt.steps, finishes=answer is not None, answer=answer or "")
            return _TaskLookup(self, Miss(""), why, Decision("plan", plan=plan), is_first=True)
        inner = Miss(_AUDIT) if attempt and attempt.expected else single(situation)
        if inner.decision:
            self._is_void, self._try = True, None
        why = inner.why if inner.decision or inner.why == _AUDIT else why or inner.why
        return _TaskLookup(self, inner, why, inner.decision, is_first=True)

    def _begin(self, situation: Situation) -> str:
        """Says why a routine fits, or why none does."""
        goal, start = situation.goal, self._moment(situation)
        # A fallback, or a decision on a picture, may have begun the task without memory.
        if start is None or len(goal) > _MAX_GOAL_CHARS or _has_begun(situation):
            return ""
        if situation.conversation.past_tasks and refers_to_the_past(goal):
            return ""
        shelf = self._library.shelf(situation.catalog)
        self._try = attempt = _Try(shelf, situation, start, shelf.names.read(goal))
        topic = self._library.topic(shelf, attempt.order.wording)
        routines = topic.routines() if topic else []
        if not (topic and routines):
            return "no plan has been learned for these words"
        case, needed = _case(attempt, attempt.order), topic.cases_needed(self._library.checks)
        judges = [RoutineJudge(each, attempt.order, shelf) for each in routines]
        objections = [judge.objection(case, needed) for judge in judges]
        fitting = [judge for judge, why in zip(judges, objections, strict=True) if not why]
        plans = [judge.routine.template.filled(case.values) for judge in fitting]
        if not plans:
            return printable(objections[0])
        if plans.count(plans[0]) < len(plans):
            return "the brain has made different plans for tasks like this one"
        attempt.judge, attempt.expected = fitting[0], plans[0]
        times = len(fitting[0].routine.agreeing)
        return printable(
            f'a learned routine: the brain made it {times} times for "{topic.subject.goal}"'
        )

    def _answer(self, attempt: _Try, facts: Values | None) -> str | None:
        topic = self._library.topic(attempt.shelf, attempt.order.wording)
        if topic is None or attempt.judge is None:
            return None
        return attempt.judge.answer(topic.endings, topic.cases_needed(self._library.checks), facts)

    def _moment(self, situation: Situation) -> _Moment | None:
        """None if memory cannot describe it."""
        if situation.pictures or situation.missing_pictures:
            return None
        with suppress(DataError):
            # Its history and the task before it are judged apart from its state.
            state = self._features.snapshot(replace(situation, history=(), is_task=False)).values
            findings = [
                dump([each.intent.name, each.value, each.message])
                for each in situation.history
                if isinstance(each, Result) and each.intent.target_body
                if each.value is not None or each.message
            ]
            return _Moment(state, findings)
        return None

    def _record(self, attempt: _Try, steps: Steps, is_reported: bool = False) -> None:
        if self._is_void:
            return
        counts, order, goal = self._library.counts, attempt.order, attempt.situation.goal
        is_audit = bool(attempt.expected) and not attempt.was_reused
        differed = is_audit and attempt.steps != attempt.expected
        if not is_reported:
            counts.update(audits=is_audit, audits_differed=differed)
        counts.update(learned=bool(steps) and not attempt.was_reused, failures=attempt.failed)
        if steps and attempt.was_reused and attempt.answer is None:
            return  # memory would only be agreeing with itself
        if new := [
            (each, role)
            for role, each in arguments_in(steps)
            if isinstance(each, str) and has_words(goal, each) and not attempt.expected
        ]:
            for name, role in new:
                attempt.shelf.names.add(name, role)
            order = attempt.shelf.names.read(goal)
        case = replace(
            _case(attempt, order),
            steps=steps,
            was_reused=attempt.was_reused,
            refutes=differed or is_reported,
            echoes=_echoes(Template(steps, order.values), attempt),
        )
        if steps and attempt.answer is not None:
            answer = attempt.answer
            said = slot_marker(order.values, with_numbers=True)(answer)
            end = _facts(attempt.end, order, attempt.shelf) if attempt.end else None
            # A number is never said again, so a long answer only needs to count as one.
            said = said if len(answer) <= _MAX_ANSWER_CHARS else "0"
            case = replace(case, answer=said, end_facts=end)
        self._library.add(attempt.shelf, order.wording, case)


@dataclass(frozen=True, slots=True)
class _TaskLookup:
    """Tells both the episode and the memory of single decisions what came of a decision."""

    episode: Episode
    inner: Lookup
    why: str
    decision: Decision | None
    is_first: bool = False  # the decision that may be the task's plan
    end: _Moment | None = None

    def answered(self, decision: Decision) -> None:
        self.inner.answered(decision)
        self.episode.answered(decision, self.is_first, self.end)

    def saved_nothing(self) -> None:
        self.inner.saved_nothing()

    def worked(self) -> None:
        self.inner.worked()
        if self.is_first:
            self.episode.plan_worked()

    def failed(self) -> None:
        self.inner.failed()
        self.episode.went_wrong(self.is_first)


def _has_begun(situation: Situation) -> bool:
    return any(isinstance(each, Result) and each.intent.is_automatic for each in situation.history)


def _facts(moment: _Moment, order: TaskWords, shelf: RoutineShelf) -> Values:
    facts = facts_of(moment.state, order.values, shelf.names)
    if moment.findings:
        facts["findings"] = digest(sorted(map(slot_marker(order.values), moment.findings)))
    return facts


def _case(attempt: _Try, order: TaskWords) -> TaskCase:
    preceding = Preceding()
    if past := attempt.situation.conversation.past_tasks:
        wording = attempt.shelf.names.read(past[-1].goal).wording
        preceding = Preceding(digest(wording), digest([past[-1].goal, past[-1].answer]))
    return TaskCase(order.values, _facts(attempt.start, order, attempt.shelf), preceding)


def _echoes(template: Template, attempt: _Try) -> bool:
    past = attempt.situation.conversation.past_tasks
    said = " ".join(f"{task.goal} {task.answer}" for task in past)
    return any(has_words(said, str(each)) for each in template.constants(attempt.shelf.catalog))
