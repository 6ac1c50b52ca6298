"""plexa/get_world and plexa/peek_world. Being watched must not hold up the gate."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.node import Node

from plexa_ros.core.jsontext import dump
from plexa_ros.core.reactor import Reactor
from plexa_ros.core.situation import Situation
from plexa_ros.ros import names
from plexa_ros.ros.loop import Loop, Reply
from plexa_ros.space import messages
from plexa_ros.srv import GetWorld

_BODIES_IN_A_TURN = 4


class WorldServer:
    def __init__(self, node: Node, loop: Loop, reactor: Reactor) -> None:
        self._loop = loop
        self._reactor = reactor
        loop.serve(node, GetWorld, names.GET_WORLD, partial(self._asked, self._with_prompt))
        loop.serve(node, GetWorld, names.PEEK_WORLD, partial(self._asked, self._without_prompt))

    def _asked(self, respond: Callable[[Situation], Any], _: Any, reply: Reply) -> None:
        view = self._reactor.view
        self._refresh(
            list(view.bodies), lambda: reply(respond(view.known_situation(time.monotonic())))
        )

    def _refresh(self, bodies: Sequence[str], then: Callable[[], None]) -> None:
        """A few in each turn of the loop, so that events and stops get in between."""
        for body in bodies[:_BODIES_IN_A_TURN]:
            if body in self._reactor.view.bodies:
                self._reactor.refresh_state(body, time.monotonic())
        if rest := bodies[_BODIES_IN_A_TURN:]:
            self._loop.post(partial(self._refresh, rest, then))
        else:
            then()

    def _without_prompt(self, situation: Situation) -> Any:
        view = self._reactor.view
        asked = view.question and {"id": view.question.intent.id, "text": view.question.text}
        world = view.world_report(situation) | view.tasks_report(time.monotonic())
        return GetWorld.Response(world_json=dump(world | {"question": asked}))

    def _with_prompt(self, situation: Situation) -> Any:
        response, prompt = self._without_prompt(situation), self._reactor.view.preview(situation)
        turns = [prompt.system, *(turn for pair in prompt.examples for turn in pair), prompt.user]
        response.prompt, response.prompt_tokens = messages.text("\n\n".join(turns)), prompt.tokens
        return response
