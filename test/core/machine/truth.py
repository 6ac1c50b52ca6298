"""What the scene's rules mean, in plain Python that shares no code with the gate."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

REACHED = Counter()  # over all sequences, to show that they go deep
_NO_PARAMETER = None
_ARM = dict.fromkeys(["home", "selftest", "look"], _NO_PARAMETER)
_TOOLS = {
    "arm": _ARM | {"move": ("x", -1, 1), "grip": ("force", 0, 9)},
    "short arm": _ARM | {"move": ("x", -0.5, 0.5)},
    "base": {"drive": ("speed", 0, 1), "horn": _NO_PARAMETER},
    "lamp": {"glow": _NO_PARAMETER, "blink": _NO_PARAMETER},
}
CONCURRENT = ("arm.look", "base.horn")
_MAX_AGE_S = {"arm": 1, "base": 0.5}


class Command(NamedTuple):
    body: str
    tool: str
    parameters: dict

    @classmethod
    def of(cls, name, parameters):
        """A number in quotes counts as that number."""
        read = {k: float(v) if isinstance(v, str) else v for k, v in parameters.items()}
        return cls(*name.split("."), read)

    @property
    def name(self):
        return f"{self.body}.{self.tool}"


@dataclass
class Node:
    instance: str
    tools: str
    is_available: bool = True
    is_doubted: bool = False


@dataclass
class SentCall:
    command: Command
    at: float
    result: str = ""
    holds_body: bool = True
    was_told_to_stop: bool = False
    reported: set = field(default_factory=set)


class Truth:
    def __init__(self, has_hook):
        self.has_hook = has_hook
        self.now = 0.0
        self.has_second_file = False
        self.goal = "work"
        self.task = None
        self.is_stopped = False
        self.nodes = {}
        self.measurements = {}  # by body: its one field's value, and when that was measured
        self.calls = {}

    def sensed(self, body):
        """NaN, which fails every comparison, if it is missing or stale."""
        value, at = self.measurements.get(body, (None, 0))
        is_known = body in self.nodes and value is not None and self.now - at <= _MAX_AGE_S[body]
        return value if is_known else math.nan

    def running_on(self, body):
        return [c.command for c in self.calls.values() if c.holds_body and c.command.body == body]

    def objection(self, command):
        """Why this may not be sent now, whoever approved it, or ""."""
        node = self.nodes.get(command.body)
        if self.is_stopped:
            return "stopped"
        if node is None or not node.is_available or node.is_doubted:
            return "unavailable"
        if command.tool not in _TOOLS[node.tools]:
            return "no such tool"
        if command.name == "arm.selftest" and not self.has_second_file:
            return "not allowed"
        if not _fits(_TOOLS[node.tools][command.tool], command.parameters):
            return "schema"
        if not self._obeys_rules(command):
            return "rule"
        most, per_s = (3, 6) if self.has_second_file else (2, 4)
        ages = [self.now - c.at for c in self.calls.values() if c.command.body == "base"]
        if command.body == "base" and sum(age < per_s for age in ages) >= most:
            return "rate"
        return "busy" if self._is_busy(command) else ""

    def could_pass(self, command):
        """In some state."""
        node = self.nodes.get(command.body)
        tools = _TOOLS[node.tools] if node and node.is_available else {}
        is_allowed = self.has_second_file or command.name not in ("arm.selftest", "lamp.blink")
        fits = command.tool in tools and _fits(tools[command.tool], command.parameters)
        return is_allowed and fits and self._has_harmless_arguments(command)

    def approvers(self, command):
        arguments, is_second = command.parameters, self.has_second_file
        needs_operator = (
            command.name == ("arm.selftest" if is_second else "arm.home")
            or (command.name == "arm.grip" and arguments["force"] > (1 if is_second else 5))
            or (command.name == "arm.move" and not self.sensed("arm") <= 5)
            or (command.name == "base.drive" and arguments["speed"] > 0.5)
        )
        return ["hook"] * self.has_hook + ["operator"] * needs_operator

    def may_go_on(self, command):
        return command.name != "base.drive" or self._obeys_rules(command)

    def _has_harmless_arguments(self, command):
        x, speed = command.parameters.get("x"), command.parameters.get("speed", 0)
        return speed <= 0.8 and not (self.has_second_file and (x == -1 or speed == 0.5))

    def _obeys_rules(self, command):
        if not self._has_harmless_arguments(command):
            return False
        match command.name:
            case "base.drive":
                return self.sensed("base") > 0.5
            case "arm.grip":
                return self.sensed("arm") < 8
            case "arm.home":
                return self.sensed("base") > 0.5
            case "arm.move":
                return command.parameters["x"] not in (0.25, -0.25, 0.125)
            case "lamp.glow":
                return self.goal != "sleep"
            case "lamp.blink":
                return self.has_second_file and self.goal != "sleep"
        return True

    def _is_busy(self, command):
        held = [c for c in self.calls.values() if c.holds_body and c.command.body == command.body]
        return len(held) >= 16 or any(
            call.result == "unknown"
            or (command.name not in CONCURRENT and call.command.name not in CONCURRENT)
            for call in held
        )


def _fits(declared, parameters):
    if declared is _NO_PARAMETER:
        return not parameters
    name, low, high = declared
    kinds = (int,) if name == "force" else (int, float)
    value = parameters.get(name)
    return len(parameters) == 1 and type(value) in kinds and low <= value <= high
