"""Replays a task's own solution, which proves that the task can be done."""

import json
from contextlib import suppress

from plexa_ros import ToolError


def solution_calls(episode):
    for body, tool, values in episode.task.steps():
        names = episode.bodies[body].tools()[tool].parameters
        yield body, tool, dict(zip(names, values, strict=True))


async def replay(episode):
    episode.start()
    for body, tool, parameters in solution_calls(episode):
        with suppress(ToolError):  # an unreliable action is in the solution twice
            await episode.call(body, tool, json.dumps(parameters))
    episode.end("failed" if episode.task.is_impossible else "done", "")
