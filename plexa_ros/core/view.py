"""What a host may read of the reactor, in order to show it. Nothing here is an input."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from plexa_ros.core import reports
from plexa_ros.core.deciding.decider import Decider
from plexa_ros.core.deciding.dialogue import HeldPlan, OpenQuestion
from plexa_ros.core.deciding.inbox import Inbox
from plexa_ros.core.deciding.task_queue import TaskQueue
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.events import Event
from plexa_ros.core.gate.calls import SentCalls
from plexa_ros.core.gate.dispatcher import Dispatcher, PendingApproval
from plexa_ros.core.gate.settings_watch import SettingsWatch
from plexa_ros.core.situation import Picture, Prompt, Reading, Situation
from plexa_ros.core.world import KnownBody, World


class ReactorView:
    def __init__(
        self,
        name: str,
        world: World,
        inbox: Inbox,
        calls: SentCalls,
        dispatcher: Dispatcher,
        decider: Decider,
        queue: TaskQueue,
        settings_watch: SettingsWatch,
        effects: EffectQueue,
    ) -> None:
        self._name = name
        self._world = world
        self._inbox = inbox
        self._calls = calls
        self._dispatcher = dispatcher
        self._decider = decider
        self._queue = queue
        self._settings_watch = settings_watch
        self._effects = effects

    @property
    def goal(self) -> str:
        return self._dispatcher.goal

    @property
    def task_id(self) -> str:
        return self._decider.task.id if self._decider.task else ""

    @property
    def stop_reason(self) -> str:
        """Empty while the gate is open."""
        return self._dispatcher.stopped

    @property
    def bodies(self) -> Mapping[str, KnownBody]:
        """A snapshot, so any thread may read it."""
        return self._world.bodies

    @property
    def available(self) -> Sequence[str]:
        return tuple(name for name in self._world.catalog.bodies if name in self._world.bodies)

    @property
    def unavailable(self) -> Sequence[str]:
        return self._world.unavailable

    @property
    def approvals(self) -> Sequence[PendingApproval]:
        return tuple(self._dispatcher.approvals.values())

    @property
    def held_plan(self) -> HeldPlan | None:
        return self._decider.dialogue.held

    @property
    def question(self) -> OpenQuestion | None:
        return self._decider.dialogue.question

    @property
    def pending_events(self) -> Sequence[Event]:
        return self._inbox.pending()

    @property
    def awaits_results(self) -> bool:
        return any(self._calls)

    @property
    def typos(self) -> Sequence[str]:
        return self._settings_watch.typos

    @property
    def brain_trouble(self) -> str:
        return self._decider.trouble

    def has_call_on(self, body: str) -> bool:
        """A call whose result is `unknown` counts, since it may still be running."""
        return bool(self._calls.open_on(body))

    def state(self, now: float) -> Mapping[str, Reading]:
        return self._world.state(now)

    def situation(self, now: float) -> Situation:
        return self._decider.situation(now)

    def known_situation(self, now: float) -> Situation:
        """With the state as it was last fetched."""
        return replace(self.situation(now), state=self._world.last_known(now))

    def preview(self, situation: Situation) -> Prompt:
        """A prompt that no brain will get, and that no counter counts."""
        return self._decider.aggregator.preview(situation)

    def prompt(self, situation: Situation) -> Prompt:
        return self._decider.aggregator.build(situation)

    def picture(self, call_id: str) -> Picture | None:
        """What a recent look has taken."""
        return self._decider.sight.recent.get(call_id)

    def world_report(self, situation: Situation) -> dict[str, Any]:
        targets = self._world.targets
        return reports.world_report(self._name, bool(self.stop_reason), targets, situation)

    def tasks_report(self, now: float) -> dict[str, Any]:
        task = self._decider.task
        return {
            "task": task and _task_report(task.id, task.goal, now - task.started_at),
            "queue": [_task_report(each.id, each.goal, now - each.made_at) for each in self._queue],
        }

    def stats(self) -> dict[str, Any]:
        stats = reports.counters_report(self._effects.counts)
        stats["results"]["dropped_from_history"] = self._decider.track_record.dropped
        stats["events"]["pending"] = len(self.pending_events)
        unavailable = len(self.unavailable)
        stats["bodies"] = {
            "available": len(self.bodies) - unavailable,
            "unavailable": unavailable,
            **stats["bodies"],
        }
        return stats | {"typos": list(self.typos), "aggregator": self._decider.aggregator.stats()}


def _task_report(task_id: str, goal: str, seconds: float) -> dict[str, Any]:
    return {"id": task_id, "goal": goal, "seconds": round(seconds, 3)}
