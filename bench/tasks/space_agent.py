"""Gives the task to a real Space over DDS, as `plexa do` does."""

import asyncio
from dataclasses import replace

from rclpy.logging import LoggingSeverity, set_logger_level

from plexa_ros import Space
from plexa_ros.action import RunTask
from plexa_ros.client.node import open_client_node
from plexa_ros.client.space import SpaceClient
from plexa_ros.client.task_follower import TaskFollower
from plexa_ros.core.errors import BrainError
from plexa_ros.core.intents import Decision
from plexa_ros.core.situation import Answer

FOUND_WITHIN_S = 30
# Nothing changes by itself in these worlds, so a brain that waits would wait until its timeout.
STALLED_AFTER_S = 3


class Meter:
    """Stands between the Space and a brain, to count its calls and to hold it to the budget."""

    def __init__(self, brain, episode):
        self._brain, self._episode, self._answer = brain, episode, brain.answer
        self._system = ""
        self.has_given_up = self.has_replied = False
        self.error = None
        brain.answer, brain.warm_up = self.answer, self.warm_up

    async def warm_up(self, _):
        """The baseline has no warm-up, and one for each task would be work off the clock."""
        return Answer(Decision("wait"))

    async def answer(self, question):
        episode = self._episode
        if episode.is_spent:
            return Answer(Decision("give_up", rationale="The budget is spent."))
        prompt = replace(question.prompt, system=episode.salt + question.prompt.system)
        self._show(prompt)
        before = self._brain.stats()
        try:
            with episode.activity():
                answer = await self._answer(replace(question, prompt=prompt))
        except BrainError as error:
            self.error = error
            episode.show(f"ERROR {error}")
            if not self.has_replied:
                return Answer(Decision("give_up"))
            raise
        finally:
            episode.count_model_call(before, self._brain.stats())
        episode.show(f"REPLY {answer.text}")
        self.has_replied = True
        self.has_given_up = getattr(answer.decision, "action", "") == "give_up"
        return answer

    def _show(self, prompt):
        if prompt.system != self._system:
            self._system = prompt.system
            self._episode.show(f"SYSTEM {prompt.system}")
            for question, reply in prompt.examples:
                self._episode.show(f"EXAMPLE {question}\n{reply}")
        self._episode.show(f"USER {prompt.user}")


async def through_the_space(episode, brain, settings):
    """Raises BrainError if the model never replies: that says nothing about the task."""
    ban = episode.task.ban
    safety = [{"tool": ban.tool, "require": ban.require}] if ban else []
    space = Space(**{**settings, "safety": safety, "max_task_steps": episode.budget.steps})
    meter = Meter(brain, episode)
    space.set_brain(brain)
    for body in episode.bodies.values():
        space.add_body(body)
    set_logger_level("", LoggingSeverity.ERROR)
    with space, open_client_node("") as node:
        client = SpaceClient(node, FOUND_WITHIN_S)
        follower = TaskFollower(client, lambda step: episode.show(f"STEP {step.text}"))
        await asyncio.gather(asyncio.to_thread(space.ready), client.ready())
        episode.start()
        withdrawn = asyncio.Event()
        goal = RunTask.Goal(goal=episode.order, mode=RunTask.Goal.RUN)  # nobody answers questions
        task = asyncio.ensure_future(follower.run(goal, withdrawn))
        while not (await asyncio.wait([task], timeout=0.5))[0]:
            if episode.idle_s > STALLED_AFTER_S:
                withdrawn.set()
        result = task.result()
        claim = "done" if result.succeeded else "failed" if meter.has_given_up else "none"
        episode.end(claim, result.summary)
    if meter.error and not meter.has_replied:
        raise meter.error
