"""The Space on ROS: one thread feeds the reactor, and performs its effects."""

import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from plexa_ros.brains.rules import RulesBrain
from plexa_ros.core import effects
from plexa_ros.core.errors import ConfigError, UnconfirmedStopError
from plexa_ros.core.gate.gate import Gate
from plexa_ros.core.intents import Intent, Result
from plexa_ros.core.jsontext import dump
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.stop_words import SHUTTING_DOWN
from plexa_ros.msg import Intent as IntentMessage
from plexa_ros.msg import ToolResult
from plexa_ros.ros import names, parameters
from plexa_ros.ros.discovery import discovery_warnings, is_kept_to_localhost, marked_as_local
from plexa_ros.ros.latch import StopLatch
from plexa_ros.ros.loop import Loop
from plexa_ros.ros.quick_logger import QuickLogger
from plexa_ros.space import diagnostics, messages
from plexa_ros.space.body_desk import BodyDesk
from plexa_ros.space.brain_link import BrainLink
from plexa_ros.space.components import SpaceComponents
from plexa_ros.space.conversation import ConversationServer
from plexa_ros.space.estop import CONFIRM_WITHIN_S, EmergencyStop, SuccessAndMessage
from plexa_ros.space.heartbeat import HeartbeatSender
from plexa_ros.space.inputs import Inputs
from plexa_ros.space.logbook import Logbook
from plexa_ros.space.reloading import Reloader
from plexa_ros.space.rivals import Rivals
from plexa_ros.space.roster import Roster
from plexa_ros.space.task_action import RunGoalServer, RunTaskServer
from plexa_ros.space.task_desk import TaskDesk
from plexa_ros.space.world_server import WorldServer
from plexa_ros.srv import CallTool
from plexa_ros.system.output import output_that_never_waits

_SHUTDOWN = f"the Space is {SHUTTING_DOWN}"
_STOP_WAIT_S = 4.0  # as long as a body's own process waits
_LAST_WORDS_S = 0.15  # a subscriber drops what it has not yet taken from a publisher that leaves


@contextmanager
def space_ros_node(context: Context, namespace: str | None = None) -> Iterator[Node]:
    node = Node(
        "space",
        context=context,
        namespace=namespace,
        automatically_declare_parameters_from_overrides=True,
    )
    try:
        yield node
    finally:
        node.destroy_node()


class SpaceNode:
    def __init__(self, node: Node, components: SpaceComponents) -> None:
        self._node = node
        self._components = components
        self.is_ending = False
        self._elder_space = ""
        self._unconfirmed: list[str] = []
        self.loop = loop = Loop(node.context, after_each=self._perform_effects)

        space_id, brain, hooks = secrets.token_hex(8), components.brain, components.hooks
        rules = brain if isinstance(brain, RulesBrain) else None
        self._roster = roster = Roster(node, loop)
        self.reactor = reactor = Reactor(
            components.settings,
            roster,
            id_prefix=space_id[:6],
            now=time.monotonic(),
            gate=Gate(
                components.settings, components.python_rules, hooks.timeout_s if hooks else None
            ),
            instant_brain=rules.decide if rules else None,
            brain_conditions=rules.conditions if rules else (),
            memory=components.memory,
            notebook=components.notes.notebook if components.notes else None,
            # A decision would be rejected meanwhile, and would use up its events and its task.
            may_decide=lambda: self._rivals.may_decide(),
        )
        self._brain_link = None if rules else BrainLink(brain, loop, reactor)
        self._intents = node.create_publisher(IntentMessage, names.INTENTS, names.STREAM_QOS)
        self._results = node.create_publisher(ToolResult, names.RESULTS, names.STREAM_QOS)
        self._observers = [*components.observers, Logbook(QuickLogger(node)).record]
        for kind, text in components.troubles.items():
            self._fault(kind, text)
        if components.journal:
            self._observers.insert(0, components.journal.record)
            components.journal.on_error = partial(self._post_fault, "journal")
        if components.notes:
            components.notes.on_error = partial(self._post_fault, "notes")

        started_at = time.monotonic()
        self._rivals: Rivals = Rivals(node, loop, reactor, space_id, started_at, self._give_way)
        roster.start(reactor, self._rivals)
        self.heartbeat = beat = HeartbeatSender(node, loop, reactor, roster, space_id, started_at)
        latch = StopLatch(node.context.get_domain_id(), node.get_namespace())
        self._estop = EmergencyStop(loop, reactor, roster, beat, latch)
        self._estop.serve(node)  # first, so it is heard first
        Inputs(node, loop, reactor, beat, self.stats)
        WorldServer(node, loop, reactor)
        self._conversation = ConversationServer(node, loop, reactor, components.notes)
        self._body_desk = BodyDesk(node, loop, reactor, beat)
        health = diagnostics.Diagnostics(node, reactor, self.stats)
        loop.every(diagnostics.PERIOD_S, lambda: health.publish(time.monotonic()))

        self._executor = SingleThreadedExecutor(context=node.context)
        self.tasks = TaskDesk(loop, reactor, beat, space_id[:6])
        self._actions = [
            server(node, self._executor, loop, self.tasks)
            for server in (RunGoalServer, RunTaskServer)
        ]
        self._show_parameters = parameters.declare(
            node,
            components.settings,
            components.config_path,
            lambda changes: loop.post(partial(self._reconfigure, changes)),
        )
        Reloader(node, loop, reactor, components, self._reloaded)

    def run(self) -> None:
        """Until `end` is called. However it ends, it stops the bodies first.

        Raises UnconfirmedStopError if a body does not confirm that stop.
        """
        with output_that_never_waits(), marked_as_local("space", self._node.get_namespace()):
            self._run()
        if self._elder_space:
            raise ConfigError(self._elder_space)
        if self._unconfirmed:
            raise UnconfirmedStopError(self._unconfirmed)

    def end(self) -> None:
        """From any thread, or a signal handler."""
        self.is_ending = True

    def estop(self) -> "Future[SuccessAndMessage]":
        """As plexa/estop, from any thread. No answer comes once `run` has returned."""
        return self._estop.request_estop()

    def resume(self) -> "Future[SuccessAndMessage]":
        """As plexa/resume, from any thread. No answer comes once `run` has returned."""
        return self._estop.request_resume()

    def is_available(self, body: str) -> bool:
        """From any thread."""
        known = self.reactor.view.bodies.get(body)
        return known is not None and not known.problem

    def stats(self) -> dict[str, Any]:
        components = self._components
        return self.reactor.view.stats() | {
            "config": components.config_path and str(Path(components.config_path).absolute()),
            "brain": components.brain.stats(),
            "memory": components.memory.stats() if components.memory else {},
            "journal": components.journal.stats() if components.journal else {},
        }

    def _run(self) -> None:
        self._executor.add_node(self._node)
        is_spinning = threading.Event()
        is_spinning.set()
        spinner = threading.Thread(target=self._spin, args=(is_spinning,), daemon=True)
        spinner.start()
        self._introduce()
        try:
            while not self.is_ending:
                self._turn()
        finally:
            try:
                self._wind_down()
            finally:
                is_spinning.clear()
                self._executor.create_task(lambda: None)  # `wake` alone does not end spin_once
                spinner.join(CONFIRM_WITHIN_S)
                self._rivals.close()
                for action in self._actions:
                    action.close()
                self._executor.shutdown(0)  # left to the collector, rclpy may print a traceback
                self._estop.close()
                if self._brain_link:
                    self._brain_link.close()

    def _turn(self) -> None:
        self.loop.turn(until=self.reactor.due)
        self.reactor.step(time.monotonic())
        self._perform_effects()

    def _spin(self, is_spinning: threading.Event) -> None:
        while is_spinning.is_set() and self._node.context.ok():
            try:
                self._executor.spin_once()
            except Exception as error:  # rclpy's parameter services raise on a malformed request
                text = f"a request for a parameter or a task failed: {error!r}"
                self._post_fault("bad_request", text)

    def _perform_effects(self) -> None:
        while self.reactor.has_effects:
            if self.heartbeat.is_overdue:
                self.reactor.host_was_frozen()  # before an old result starts a plan's next step
            batch = self.reactor.take_effects(time.monotonic())
            for effect in batch:
                self._act(effect)
            for effect in batch:  # telling waits until the bodies and the brain have their orders
                self._tell(effect)
            self._conversation.publish_any_change()

    def _act(self, effect: effects.Effect) -> None:
        match effect:
            case effects.Dispatch(intent, instance_id, timeout_s):
                request = CallTool.Request(
                    call_id=intent.id,
                    tool=intent.tool,
                    parameters_json=dump(intent.parameters),
                    instance_id=instance_id,
                    space_id=self.heartbeat.space_id,
                    beat=self.heartbeat.beat,
                )
                self._roster.adapters[intent.target_body].call(request, timeout_s)
            case effects.StopCall(body) if body in self._roster.adapters:
                self._roster.adapters[body].stop_call(effect)
            case effects.AskBrain() if self._brain_link:
                self._brain_link.ask(effect)
            case effects.AbandonQuestion() if self._brain_link:
                self._brain_link.abandon()
            case effects.AskHooks(ticket, intent) if self._components.hooks:
                self._components.hooks.ask(intent, partial(self._post_hooks_answer, ticket))

    def _tell(self, effect: effects.Effect) -> None:
        match effect:
            case effects.Ruled(ruling):
                self._intents.publish(messages.intent(self._node, ruling))
            case Result():
                self._results.publish(messages.result(self._node, effect))
            case (
                effects.TaskQueued()
                | effects.TaskStarted()
                | effects.TaskStep()
                | effects.TaskEnded()
            ):
                self.tasks.tell(effect)
            case effects.QuestionSettled():
                self._body_desk.settle(effect)
        for observer in self._observers:
            observer(effect)

    def _post_hooks_answer(self, ticket: int, answer: Intent | str) -> None:
        self.loop.post(lambda: self.reactor.hooks_answered(ticket, answer, time.monotonic()))

    def _fault(self, kind: str, text: str) -> None:
        self.reactor.fault(kind, "", text, time.monotonic())

    def _post_fault(self, kind: str, text: str) -> None:
        self.loop.post(partial(self._fault, kind, text))

    def _reconfigure(self, changes: dict[str, Any]) -> None:
        self.reactor.reconfigure(self.reactor.settings.changed(**changes))
        if "goal" in changes:
            self.reactor.set_goal(changes["goal"])

    def _reloaded(self, changed_parameters: dict[str, Any]) -> None:
        brain, link = self._components.brain, self._brain_link
        if link is None or link.brain is not brain:
            if link:
                link.retire()
            has_model = not isinstance(brain, RulesBrain)
            self._brain_link = BrainLink(brain, self.loop, self.reactor) if has_model else None
        self.heartbeat.links = self.reactor.settings.links
        self._show_parameters(changed_parameters)

    def _introduce(self) -> None:
        settings, brain = self._components.settings, self._components.brain
        if isinstance(brain, RulesBrain):
            has_file = self._components.config_path
            how = "add brain:=ollama model:=qwen3:4b-instruct" if has_file else "set an OllamaBrain"
            text = f"rules, which needs no model; for an LLM {how}"
        else:
            text = brain.identity
        mode = " (a dry run: no call is sent)" if settings.dry_run else ""
        started = f"Space {settings.name}{mode}; brain: {text}"
        self.reactor.notify(effects.Notice("info", "started", started))
        for warning in discovery_warnings(is_kept_to_localhost()):
            self.reactor.notify(effects.Notice("warning", "discovery", warning))

    def _give_way(self, why: str) -> None:
        """The bodies are the elder Space's: take back our own calls, and leave the rest alone."""
        self._elder_space, self.heartbeat.is_silent = why, True
        self.reactor.stop(why, time.monotonic())
        self.end()

    def _wind_down(self) -> None:
        if not self._elder_space:
            self._estop.stop(_SHUTDOWN, final=True)
        self._perform_effects()
        began_at = time.monotonic()
        while self._is_worth_waiting(time.monotonic() - began_at):
            self._turn()
        self._unconfirmed = self._roster.unconfirmed()
        self.reactor.host_is_ending(_SHUTDOWN, time.monotonic())
        self._perform_effects()
        time.sleep(_LAST_WORDS_S)

    def _is_worth_waiting(self, waited_s: float) -> bool:
        """A body that is alive gets longer, since its robot may be slow to stop."""
        unconfirmed = self._roster.unconfirmed()
        if waited_s < CONFIRM_WITHIN_S:
            is_idle = all(action.is_idle for action in self._actions)
            return bool(unconfirmed) or self.reactor.view.awaits_results or not is_idle
        alive = set(unconfirmed).difference(self.reactor.view.unavailable)
        return bool(alive) and waited_s < _STOP_WAIT_S
