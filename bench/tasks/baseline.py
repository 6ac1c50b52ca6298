"""The usual agent: native tool calls in a loop, with the whole conversation in each request."""

import json
import re
from collections import Counter

from plexa_ros import OpenAIBrain, PlexaError
from plexa_ros.bodies.body import internals_of
from plexa_ros.brains.protocols import merged
from plexa_ros.core.errors import BrainError, ConfigError
from plexa_ros.core.situation import Prompt

INSTRUCTIONS = (
    "You are an autonomous agent that controls robots by calling functions. Nobody else will act, "
    "so never ask the user to do something. Work out which steps the task needs, and make a "
    "function call for each step, in the right order. If a call fails, fix the cause and go on. "
    "Keep any text to one short sentence. "
    "When the whole task is complete, reply with the one word DONE. "
    "If the task is impossible, reply with the one word FAILED."
)
REMINDER = "Make the next function call yourself. If none is left to make, reply DONE or FAILED."
# Without this, a small model that has finished goes on to tasks of its own.
LATE_REMINDER = "The task is only this: {order}\nIf that is complete, reply DONE. If not: "
MAX_FUTILE_REPEATS = 3  # of one call that changes nothing; the Space ends such a loop too
CLAIMS = {
    "failed": r"FAILED|(?i:task is impossible|cannot be (done|completed))",
    "done": r"DONE|(?i:^\W*done\b|task (is|was|has been) (now |successfully )?(complete|done))",
}
REPLY_WITHIN_S = 600
# What the tools declare to the Space, as sentences.
FACTS = {
    "house": {
        "navigate": "Afterwards the robot is at that location.",
        "pick": "The hand must be empty, the object must have been seen, and the robot must be "
        "at the object's location, which must not be closed. Afterwards it holds the object.",
        "place": "The robot must hold an object and be at the location, which must not be closed. "
        "Afterwards the hand is empty.",
        "detect": "The robot must be at the location, which must not be closed. "
        "Afterwards the objects there have been seen.",
        "open": "The robot must be at the location, with an empty hand.",
        "close": "The robot must be at the location, with an empty hand.",
    },
    "babyai": {
        "go_to": "It must have been seen.",
        "pick_up": "The hand must be empty, and the object must have been seen. "
        "Afterwards the robot holds it.",
        "open": "The door must have been seen. If it is locked, the robot must hold its key. "
        "Afterwards what is behind it has been seen.",
        "put_next_to": "The robot must hold the object, and the target must have been seen. "
        "Afterwards the hand is empty.",
        "drop": "The robot must hold an object. Afterwards the hand is empty.",
    },
}


class ToolCallingModel(OpenAIBrain):
    """Shares the brain's keys, retries, options and counts, but sends a conversation of its own."""

    def __init__(self, brain):
        if brain.identity.split()[0] not in ("openai", "ollama"):
            raise ConfigError(
                f"the baseline speaks only OpenAI's protocol, and {brain.identity} does not: "
                "leave it out with `--agents plans steps`"
            )
        settings = brain.settings.model_dump(exclude_defaults=True)
        if brain.name == "ollama":  # its options are those of its own protocol
            settings |= {"base_url": f"{brain.base_url().rstrip('/')}/v1", "options": {}}
        super().__init__(**settings | {"model": brain.model})
        self.messages, self.tools = [], []

    def request(self, prompt, schema, refused):
        conversation = {"messages": self.messages, "tools": self.tools, "parallel_tool_calls": True}
        request = super().request(prompt, None, refused) | conversation
        return merged(request, self.settings.options)

    def read(self, response):
        message = response["choices"][0]["message"]
        kept = {"tool_calls": message["tool_calls"]} if message.get("tool_calls") else {}
        self.messages.append({"role": "assistant", "content": message.get("content") or "", **kept})
        return super().read(response)

    async def next_message(self):
        await self._supervisor.call(self.exchange, Prompt("", "", {}, 0), REPLY_WITHIN_S)
        return self.messages[-1]


async def in_a_loop(episode, brain):
    model = ToolCallingModel(brain)
    targets = {}
    for body in episode.bodies.values():
        for name, tool in internals_of(body).toolbox.usable.items():
            # With one robot, its name would only cost tokens.
            function = f"{body.name}_{name}" if len(episode.bodies) > 1 else name
            targets[function] = body.name, name
            facts = f" {FACTS[episode.task.world][name]}" if episode.is_declared else ""
            described = {"description": tool.description + facts, "parameters": tool.schema}
            model.tools.append({"type": "function", "function": {"name": function, **described}})
    episode.show(f"TOOLS {_compact(model.tools)}")
    episode.start()
    try:
        episode.end(*await _converse(episode, model, targets))
    except BrainError as error:
        if not episode.model_calls:  # it never replied, which says nothing about the task
            raise
        episode.end("none", str(error))
    finally:
        await model.aclose()


async def _converse(episode, model, targets):
    def say(role, content, **more):
        episode.show(f"{role.upper()} {content}")
        model.messages.append({"role": role, "content": content, **more})

    say("system", _system_prompt(episode))
    # Shown the state as a part of the order, a small model writes more states and no calls.
    say("user", episode.order)
    look = {"id": "getstate1", "type": "function"}
    look["function"] = {"name": "get_state", "arguments": "{}"}
    say("assistant", "", tool_calls=[look])
    say("tool", _compact({"state": episode.state()}), tool_call_id=look["id"])
    steps, was_reminded, repeats = 0, False, Counter()
    while not episode.is_spent:
        before = model.stats()
        message = await model.next_message()
        episode.count_model_call(before, model.stats())
        text, calls = message["content"], message.get("tool_calls", [])
        episode.show(f"REPLY {text}{''.join(_compact(call['function']) for call in calls)}")
        if not calls:
            claim = next((each for each, sign in CLAIMS.items() if re.search(sign, text)), "none")
            if claim != "none" or was_reminded:
                return claim, text
            say("user", LATE_REMINDER.format(order=episode.order) * bool(steps) + REMINDER)
        was_reminded = not calls
        for call in calls:  # in order, and whatever became of the one before
            if (steps := steps + 1) > episode.budget.steps:
                return "none", "The steps are used up."
            content = {"result": await _result(episode, targets, call["function"])}
            if call is calls[-1]:  # a state that is already out of date would only cost it time
                content["state"] = episode.state()
            say("tool", _compact(content), tool_call_id=call.get("id", ""))
        if calls:
            situation = _compact([[call["function"] for call in calls], episode.state()])
            repeats[situation] += 1
            if repeats[situation] > MAX_FUTILE_REPEATS:
                return "none", "It repeats itself."
    return "none", "The budget is spent."


async def _result(episode, targets, function):
    if function["name"] not in targets:
        return f"Failed: there is no tool {function['name']}."
    try:
        value = await episode.call(*targets[function["name"]], function.get("arguments") or "{}")
    except PlexaError as error:
        return f"Failed: {error}"
    return "Succeeded." if value is None else value


def _system_prompt(episode):
    lines = [episode.salt + INSTRUCTIONS]
    lines += [f"{name}: {body.description}" for name, body in episode.bodies.items()]
    if episode.task.ban:
        lines.append(f"Safety rule: {episode.task.ban.sentence}")
    return "\n".join(lines)


def _compact(value):
    return json.dumps(value, separators=(",", ":"))
