"""What makes a question void while a model thinks, or its reply when it comes.

Each check gives the reason, or "" if the question or the reply stands.
"""

from collections.abc import Callable, Iterable

from plexa_ros.core.deciding.flight import Flight, call_ended_on
from plexa_ros.core.deciding.schedule import Kind
from plexa_ros.core.deciding.task import Task
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.intents import Decision
from plexa_ros.core.plans.runner import PlanRunner
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import RunningCall, Situation
from plexa_ros.core.world import World

_MAX_VOIDS_IN_A_ROW = 2
_WARN_AFTER_MISFITS = 6


class Validity:
    def __init__(self, world: World, plans: PlanRunner, effects: EffectQueue) -> None:
        self._world = world
        self._plans = plans
        self._effects = effects
        self._voids_in_a_row = self._misfits_in_a_row = 0
        self.was_too_slow = False  # the last reply

    def longest_wait_s(self, is_pressed: bool) -> float:
        """For the reply to a question that is asked now."""
        settings = self._world.settings
        at_rest_s = 0 if is_pressed or self.was_too_slow else settings.max_decision_age_at_rest_s
        return max(settings.max_decision_age_s, at_rest_s)

    # While the model thinks.

    def after_alarm(self, flight: Flight, kind: Kind) -> str:
        is_news = kind not in flight.critical_kinds
        if is_news and self._voids_in_a_row < _MAX_VOIDS_IN_A_ROW:
            self._voids_in_a_row += 1
            return f"the CRITICAL event {'.'.join(kind)} came while the brain decided"
        return ""

    def after_call_on(self, flight: Flight, body: str, now: float) -> str:
        flight.ended_on.add(body)
        # Bounded, or a stream of an operator's calls would become a stream of requests.
        if flight.can_command_nothing() and self._misfits_in_a_row < _MAX_VOIDS_IN_A_ROW:
            return self._count_misfit(call_ended_on(body), now)
        return ""

    # When it has answered.

    def answer_came(self) -> None:
        self._voids_in_a_row = 0

    def lateness(
        self, flight: Flight, decision: Decision, present: Callable[[float], Situation], now: float
    ) -> str:
        age, settings = now - flight.asked_at, self._world.settings
        self.was_too_slow = False
        if age <= settings.max_decision_age_s:
            return ""
        limit, unrest = max(settings.max_decision_age_s, settings.max_decision_age_at_rest_s), ""
        if age <= limit and (unrest := flight.unrest(decision, present(now))):
            limit = settings.max_decision_age_s
        if age > limit:
            self.was_too_slow = True
            return _too_slow(age, limit, unrest, settings)
        return ""

    def misfit(
        self,
        flight: Flight,
        decision: Decision,
        running: Iterable[RunningCall],
        task: Task | None,
        now: float,
    ) -> str:
        flight.note_silent_endings(running)
        commanded = self._plans.bodies_commanded_by(decision)
        if why := flight.misfit(decision, commanded, self._world.bodies, task):
            return self._count_misfit(why, now)
        self._misfits_in_a_row = 0
        return ""

    def _count_misfit(self, why: str, now: float) -> str:
        self._misfits_in_a_row += 1
        if self._misfits_in_a_row >= _WARN_AFTER_MISFITS:
            text = (
                f"{self._misfits_in_a_row} replies in a row were void, the last because {why}. "
                "The brain cannot command a body while something else keeps doing so."
            )
            self._effects.fault("replies_void", "", text, now)
        return why


def _too_slow(age: float, limit: float, unrest: str, settings: Settings) -> str:
    name = (
        "max_decision_age_s"
        if limit == settings.max_decision_age_s
        else "max_decision_age_at_rest_s"
    )
    return (
        f"the reply took {age:.1f} s and {name} is {limit:g}"
        f"{unrest and ', and meanwhile '}{unrest}: use a faster model or "
        "a smaller token_budget, or raise that limit"
    )
