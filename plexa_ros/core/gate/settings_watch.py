"""Checks a running Space's settings against its bodies, and tells the operator what is wrong."""

import math
from collections.abc import Sequence

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.effects import Notice
from plexa_ros.core.gate.settings_faults import find_faults
from plexa_ros.core.world import World

_CHECK_AFTER_S = 3  # bodies that start together have joined by then
_CHECK_WITH_NO_BODY_S = 10
_AWAIT_LISTED_BODIES_S = 30


class SettingsWatch:
    def __init__(
        self,
        brain_conditions: Sequence[Condition],
        world: World,
        effects: EffectQueue,
        now: float,
    ) -> None:
        self._brain_conditions = brain_conditions
        self._world = world
        self._effects = effects
        self._started_at = now
        self._check_at = now + _CHECK_WITH_NO_BODY_S
        self.typos: tuple[str, ...] = ()

    def bodies_changed(self, now: float) -> None:
        self._check_at = min(self._check_at, now + _CHECK_AFTER_S)

    def reloaded(self, brain_conditions: Sequence[Condition], now: float) -> None:
        self._brain_conditions, self._check_at = brain_conditions, now

    def check(self, now: float) -> None:
        if now < self._check_at or self._awaits_listed_bodies(now):
            return
        world = self._world
        faults = find_faults(world.settings, world.bodies, world.state(now), self._brain_conditions)
        typos = tuple(fault.text for fault in faults)
        for typo in typos:
            if typo not in self.typos:
                self._effects.add(Notice("error", "typo", f"check the settings: {typo}"))
        if self.typos and not typos:
            self._effects.inform("typo", "every name in the settings exists now")
        self.typos = typos
        self._check_at = now + _CHECK_AFTER_S if typos else math.inf

    def _awaits_listed_bodies(self, now: float) -> bool:
        is_early = now - self._started_at < _AWAIT_LISTED_BODIES_S
        return is_early and not self._world.settings.listed_bodies <= self._world.bodies.keys()
