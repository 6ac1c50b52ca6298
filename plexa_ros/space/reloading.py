"""plexa/reload: the Space reads its own file again, and takes all of it or none.

The file is read and checked on a thread of its own, since that can outlast the bodies' deadman.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from plexa_ros.brains.base import Brain
from plexa_ros.brains.build import build_brain
from plexa_ros.brains.rules import RulesBrain
from plexa_ros.brains.usage import Usage
from plexa_ros.core.effects import Notice
from plexa_ros.core.errors import ConfigError, PlexaError
from plexa_ros.core.gate.settings_faults import Fault, find_faults
from plexa_ros.core.plans.routines import ROUTINE
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.situation import Reading
from plexa_ros.core.world import KnownBody
from plexa_ros.ros import names
from plexa_ros.ros.loop import Loop, Reply
from plexa_ros.ros.parameters import LIVE
from plexa_ros.space import messages
from plexa_ros.space.components import SpaceComponents
from plexa_ros.spacefile import SpaceFile
from plexa_ros.spacefile.difference import differences
from plexa_ros.spacefile.revision import Revision, revision_of
from plexa_ros.system.threads import in_daemon_thread

_MAX_LINES = 200  # of the difference
_NO_FILE = "this Space was made in Python, so it has no space file to reload"


@dataclass(frozen=True)
class _Checked:
    revision: Revision
    brain: Brain


class Reloader:
    def __init__(
        self,
        node: Node,
        loop: Loop,
        reactor: Reactor,
        components: SpaceComponents,
        on_reload: Callable[[dict[str, Any]], None],
    ) -> None:
        """`on_reload` gets the ROS parameters that have changed. `components` are new by then."""
        self._loop = loop
        self._reactor = reactor
        self._components = components
        self._on_reload = on_reload
        self._first = components.settings
        self._spent = [model.usage for model in _models(components.brain)]
        self._reading: Future[_Checked] | None = None
        for name, is_forced in (names.RELOAD, False), (names.FORCE_RELOAD, True):
            loop.serve(node, Trigger, name, partial(self._asked, is_forced))

    def _asked(self, is_forced: bool, _: Any, reply: Reply) -> None:
        if self._reading:
            self._refuse(reply, "another reload is under way; try again")
            return
        view = self._reactor.view
        check = partial(self._checked, is_forced, view.bodies, dict(view.state(time.monotonic())))
        self._reading = reading = in_daemon_thread(check, "reload")
        finish = partial(self._finish, reading, reply)
        reading.add_done_callback(lambda _: self._loop.post(finish))
        self._loop.after(names.RELOAD_WITHIN_S, finish)

    def _checked(
        self, is_forced: bool, bodies: Mapping[str, KnownBody], state: Mapping[str, Reading]
    ) -> _Checked:
        """On its own thread, so it changes nothing. Raises ConfigError."""
        running, brain = self._components.settings, self._components.brain
        if not (isinstance(running, SpaceFile) and isinstance(self._first, SpaceFile)):
            raise ConfigError(_NO_FILE)
        revision = revision_of(running, self._first)
        new, needs_restart = revision.file, revision.needs_restart
        old_faults = _faults(running, brain, bodies, state)
        if any(differences("brain", running.brain, new.brain)):
            brain = build_brain(new.brain, new.folder)
        wants_memory = new.memory and replace(self._components, brain=brain).wants(new.memory)
        if "memory" not in needs_restart and bool(wants_memory) != bool(self._components.memory):
            needs_restart.append("this brain, because of memory.with_rules_brain")
        if needs_restart:
            raise ConfigError(f"only a restart can change {'; '.join(needs_restart)}")
        for fault in _faults(new, brain, bodies, state):
            if fault not in old_faults:
                (revision.notes if fault.awaits else revision.doubts).append(fault.text)
        if revision.doubts and not is_forced:
            doubts = "; ".join(revision.doubts[:_MAX_LINES])
            raise ConfigError(f"{doubts} (plexa reload --force takes the file as it is)")
        return _Checked(revision, brain)

    def _finish(self, reading: Future[_Checked], reply: Reply) -> None:
        if reading is not self._reading:
            return
        self._reading = None
        if not reading.done():
            self._refuse(reply, f"the file was not read within {names.RELOAD_WITHIN_S} s")
        elif error := reading.exception():
            self._refuse(reply, str(error) if isinstance(error, PlexaError) else repr(error))
        else:
            lines = self._take(reading.result())
            reply(Trigger.Response(success=True, message=messages.text("\n".join(lines))))

    def _refuse(self, reply: Reply, why: str) -> None:
        text = f"Not reloaded, so nothing has changed: {why}"
        self._reactor.notify(Notice("warning", "reload_refused", text))
        reply(Trigger.Response(success=False, message=messages.text(text)))

    def _take(self, checked: _Checked) -> list[str]:
        components, revision, brain = self._components, checked.revision, checked.brain
        old, new = components.settings, revision.file
        notes = _shortened([f"note: {note}" for note in (*revision.notes, *revision.doubts)])
        components.settings = new
        if not revision.changes:
            return [f"Nothing has changed in {new.path}.", *notes]

        if brain is not components.brain:
            components.brain = brain
            _hand_over(self._spent, brain)
        if components.memory:
            components.memory.reload(*components.memory_setup)
        # What was set while the Space ran stays, unless the file has changed it too.
        live = {key: getattr(new, key) for key in LIVE if getattr(new, key) != getattr(old, key)}
        kept = {key: getattr(self._reactor.settings, key) for key in LIVE.keys() - live.keys()}
        version, changes = sha256(new.content).hexdigest()[:12], _shortened(revision.changes)
        news = f"Reloaded {new.path} (SHA-256 {version})"
        rules = brain if isinstance(brain, RulesBrain) else None
        ended = self._reactor.reload(
            new.model_copy(update=kept),
            f"{news}: {'; '.join(changes)}",
            time.monotonic(),
            goal=live.get("goal"),
            instant_brain=rules.decide if rules else None,
            brain_conditions=rules.conditions if rules else (),
        )
        self._on_reload(live)
        if self._reactor.view.stop_reason:
            notes.append("note: the Space is still stopped; `plexa resume` ends the stop")
        return [f"{news}:", *changes, *_shortened(ended), *notes]


def _faults(
    file: SpaceFile, brain: Brain, bodies: Mapping[str, KnownBody], state: Mapping[str, Reading]
) -> list[Fault]:
    conditions = brain.conditions if isinstance(brain, RulesBrain) else ()
    faults = find_faults(file, bodies, state, conditions)
    if file.routines and ROUTINE in bodies:
        faults.append(Fault(f"routines would take the name of the body {ROUTINE}"))
    return faults


def _models(brain: Brain | None) -> Iterator[Brain]:
    """The brain and its fallbacks, but for rules, which spend nothing."""
    while brain:
        if not isinstance(brain, RulesBrain):
            yield brain
        brain = brain.fallback


def _hand_over(spent: list[Usage], brain: Brain) -> None:
    """`spent` also keeps what no present model takes over, for a later one."""
    for position, model in enumerate(_models(brain)):
        if position < len(spent):
            model.take_over(spent[position])
        else:
            spent.append(model.usage)


def _shortened(lines: Sequence[str]) -> list[str]:
    more = len(lines) - _MAX_LINES
    return [*lines[:_MAX_LINES], f"and {more} more"] if more > 0 else list(lines)
