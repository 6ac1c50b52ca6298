"""A Space made in Python."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plexa_ros.bodies.body import Body, internals_of
from plexa_ros.brains.base import Brain
from plexa_ros.core.deciding.manner import Manner, Mode
from plexa_ros.core.deciding.notebook import Note, NotesSettings, checked_note
from plexa_ros.core.errors import (
    ConfigError,
    NoAnswerError,
    PlexaError,
    StorageError,
)
from plexa_ros.core.intents import Intent
from plexa_ros.core.settings import Link, Settings, checked
from plexa_ros.journal.settings import JournalSettings
from plexa_ros.ros.names import checked_namespace
from plexa_ros.space.components import SpaceComponents
from plexa_ros.space.node import SpaceNode, space_ros_node
from plexa_ros.space.note_file import NoteFile
from plexa_ros.space.python_bodies import PythonBodies
from plexa_ros.space.python_tasks import PythonTask, TaskOutcome
from plexa_ros.space.space_thread import PATIENCE_S, SpaceThread
from plexa_ros.space.task_desk import TaskOrder
from plexa_ros.space.user_callbacks import ApprovalHooks, Hook, Listeners, SafetyFunction, TimedRule
from plexa_ros.spacefile.routines import with_routines
from plexa_ros.system.signals import never_suspended, on_termination

if TYPE_CHECKING:
    from plexa_ros.memory.memory import Memory

_END_WITHIN_S = 20


class Space:
    """The keywords are the top-level keys of a space file. A Space can run only once.

    Bodies added here die with this process: on hardware, use a file or `Body.run`.
    """

    def __init__(
        self,
        name: str = "space",
        *,
        memory: "Memory | str | Path | None" = None,
        journal: str | Path | None = None,
        notes: str | Path | None = None,
        namespace: str | None = None,
        localhost_only: bool = True,
        routines: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        self._settings = checked(Settings, {"name": name, **settings})
        if routines is not None:
            self._settings = with_routines(self._settings, routines)
        if not isinstance(localhost_only, bool):
            raise ConfigError("localhost_only must be True or False")
        self._memory = memory
        self._journal = None if journal is None else checked(JournalSettings, {"path": journal})
        self._notes_at = None if notes is None else checked(NotesSettings, {"path": notes}).path
        self._notes: NoteFile | None = None
        self._namespace = None if namespace is None else checked_namespace(namespace)
        self._brain: Brain | None = None
        self._resources = ExitStack()
        self._bodies = PythonBodies(self._namespace, localhost_only, self._resources)
        self._rules: dict[str, TimedRule] = {}
        self._hooks: list[Hook] = []
        self._hook_timeout_s = float("inf")
        self._listeners = Listeners()
        self._thread: SpaceThread | None = None

    def __enter__(self) -> "Space":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def add_body(self, body: Body) -> None:
        self._bodies.add(body)
        if self._thread:
            self._bodies.host(self._settings.tick_hz)

    def set_brain(self, brain: Brain) -> None:
        self._require_unstarted("set_brain")
        if not isinstance(brain, Brain):
            raise ConfigError(f"{brain!r} is not a Brain: pass one, such as OllamaBrain(model=...)")
        self._brain = brain

    def set_goal(self, goal: str) -> None:
        self._settings = self._settings.changed(goal=goal)
        if self._thread:
            self._thread.inside(lambda node: node.reactor.set_goal(self._settings.goal))

    def add_safety_rule(self, rule: SafetyFunction, name: str = "") -> None:
        """`rule(intent, state)` returns True to allow. Anything else blocks; a string says why."""
        self._require_unstarted("add_safety_rule")
        if not callable(rule):
            raise ConfigError(
                f"{rule!r} is not a function. To use a condition, write Space(safety=[...])"
            )
        name = name or getattr(rule, "__name__", type(rule).__name__)
        self._rules[f"{len(self._rules) + 1} ({name})"] = TimedRule(rule)

    def add_approval_hook(self, hook: Hook, timeout_s: float = 60) -> None:
        """`hook(intent)` returns True, or a dict of new `parameters`, `tool` or `target_body`."""
        self._require_unstarted("add_approval_hook")
        if not 0 < timeout_s < float("inf"):
            raise ConfigError("timeout_s must be a number above 0")
        self._hooks.append(hook)
        self._hook_timeout_s = min(self._hook_timeout_s, timeout_s)

    def link(self, from_body: str, to_body: str, events: Iterable[str] = ()) -> None:
        """Passes on these `events`, or all if none is given. It replaces an earlier link."""
        kinds = [events] if isinstance(events, str) else list(events)
        new = checked(Link, {"from": from_body, "to": to_body, "events": kinds})
        self._relink(from_body, to_body, new)

    def unlink(self, from_body: str, to_body: str) -> None:
        self._relink(from_body, to_body)

    def on(self, topic: str, listener: Callable[[Any], object]) -> None:
        """Listeners run in order, on one thread of their own."""
        self._listeners.add(topic, listener)

    def ready(self, timeout_s: float = 30) -> None:
        """Waits until every added body is available. Before `start`, it starts only the bodies."""
        self._bodies.host(self._settings.tick_hz)
        deadline = time.monotonic() + timeout_s
        while missing := [body.name for body in self._bodies if not self._is_ready(body)]:
            if has_ended := self._thread is not None and self._thread.ended.done():
                self._started().ended.result()
            if has_ended or time.monotonic() > deadline:
                late = ", ".join(missing)
                raise PlexaError(f"these bodies were not available within {timeout_s:g} s: {late}")
            time.sleep(0.02)

    def start(self) -> None:
        """Runs in the background, until `stop`."""
        self._require_unstarted("start")
        if self._brain is None:
            raise ConfigError("a Space needs a brain: call set_brain first")
        try:
            components = self._open_components(self._brain)
            context = self._bodies.host(self._settings.tick_hz)
            ros_node = self._resources.enter_context(space_ros_node(context, self._namespace))
            node = SpaceNode(ros_node, components)
        except BaseException:
            self._resources.close()
            raise
        self._thread = SpaceThread(node)
        self._thread.start(partial(self._serve, node))

    def run(self) -> None:
        """Runs until `stop` or Ctrl-C, and stops the bodies."""
        if self._thread is None:
            self.start()
        thread = self._started()
        with on_termination(thread.node.end), never_suspended():
            while not wait([thread.ended], 0.2).done:  # a wait with no end would hold up signals
                pass
        thread.ended.result()

    def stop(self) -> None:
        """Stops the bodies and ends the Space, from any thread.

        Like `run`, it raises a PlexaError if a body does not confirm the stop.
        """
        if self._thread is None:
            self._resources.close()
            self._bodies.require_stopped()
            return
        self._thread.node.end()
        if wait([self._thread.ended], _END_WITHIN_S).done:
            self._thread.ended.result()

    def estop(self) -> str:
        """The emergency stop, as plexa/estop. It lasts until `resume`, even across a restart.

        Gives the Space's report. Raises PlexaError if a body does not confirm the stop, or if the
        stop cannot be stored. The gate is closed in either case.
        """
        return self._started().request(SpaceNode.estop)

    def resume(self) -> str:
        """Ends an emergency stop, as plexa/resume. Raises PlexaError if the Space refuses."""
        return self._started().request(SpaceNode.resume)

    def do(
        self,
        task: str,
        *,
        until: str = "",
        max_steps: int = 0,
        timeout_s: float = 0,
        on_question: Callable[[str], str] | None = None,
        confirm: Callable[[Intent], object] | None = None,
        preview: bool = False,
        queue: bool = False,
    ) -> TaskOutcome:
        """Gives the brain a task, as `plexa do`, and waits for its end.

        `on_question(text)` returns the user's reply, and `confirm(plan)` returns True to let that
        plan run. Both are called on this thread. With `queue`, it replaces no running task.
        """
        for name, function in {"on_question": on_question, "confirm": confirm}.items():
            if function is not None and not callable(function):
                raise ConfigError(f"{name} must be a function, not {function!r:.40}")
        mode: Mode = "preview" if preview else "run" if confirm is None else "confirm"
        given = {
            "goal": task,
            "max_steps": max_steps,
            "timeout_s": timeout_s,
            "success_when": until,
        }
        order = checked(TaskOrder, given | {"manner": Manner(mode, on_question is not None, queue)})
        return PythonTask(self._started()).run(order, on_question, confirm)

    def get_notes(self) -> list[Note]:
        """Oldest first."""
        return list(self._note_file().notebook.notes.entries)

    def add_note(self, text: str) -> None:
        """Returns once the note is on disk."""
        self._edit_notes(add=checked_note(text))

    def delete_note(self, note_id: int) -> None:
        self._edit_notes(remove=[note_id])

    def get_stats(self) -> dict[str, Any]:
        """The counters, as plexa/get_stats gives them. They stay readable after `stop`."""
        stats = self._started().inside(SpaceNode.stats)
        return stats | {"listeners": {"dropped": self._listeners.dropped}}

    def _open_components(self, brain: Brain) -> SpaceComponents:
        self._listeners.start()
        self._resources.callback(self._listeners.close)
        settings = self._settings.listing(body.name for body in self._bodies)
        components = SpaceComponents(settings, brain, python_rules=self._rules)
        components.observers = [self._listeners.record]
        if self._hooks:
            components.hooks = ApprovalHooks(self._hooks, self._hook_timeout_s)
        if self._memory is not None:
            from plexa_ros.memory.memory import Memory

            memory = self._memory if isinstance(self._memory, Memory) else Memory(self._memory)
            if components.wants(memory.settings):
                components.open_memory(memory, self._resources)
        if self._journal is not None:
            components.open_journal(self._journal, self._resources)
        if self._notes_at is not None:
            components.open_notes(self._notes_at, self._resources)
            self._notes = components.notes
        return components

    def _serve(self, node: SpaceNode) -> None:
        with self._resources:
            node.run()
        self._bodies.require_stopped()

    def _is_ready(self, body: Body) -> bool:
        if self._thread is None:
            return internals_of(body).problem is None
        return self._thread.node.is_available(body.name)

    def _relink(self, from_body: str, to_body: str, *new: Link) -> None:
        pair = (from_body, to_body)
        kept = [link for link in self._settings.links if (link.from_body, link.to_body) != pair]
        self._settings = self._settings.changed(links=[*kept, *new])
        if self._thread:
            self._thread.node.heartbeat.links = self._settings.links

    def _note_file(self) -> NoteFile:
        self._started()
        if self._notes is None:
            raise ConfigError('notes are off: write Space(notes="notes.json")')
        return self._notes

    def _edit_notes(self, add: str = "", remove: Collection[int] = ()) -> None:
        file = self._note_file()
        if self._started().node.is_ending:
            raise NoAnswerError("the Space has ended")
        self._started().inside(lambda _: file.notebook.edit("operator", add, remove))
        if not wait([saved := file.save()], PATIENCE_S).done:
            raise StorageError(f"the notes were not saved within {PATIENCE_S} s")
        if trouble := saved.result():
            raise StorageError(trouble)

    def _started(self) -> SpaceThread:
        if self._thread is None:
            raise PlexaError("the Space has not started: call start() or run() first")
        return self._thread

    def _require_unstarted(self, method: str) -> None:
        if self._thread is not None:
            raise ConfigError(f"{method} must be called before the Space starts")
