"""The bodies and rules that the machine's reactor is given. Times are exact in binary."""

import json

from plexa_ros.core.settings import Settings, checked
from plexa_ros.spacefile.routines import with_routines


def _takes(name, low, high, kind="number", **more):
    return {"parameters": {name: {"type": kind, "min": low, "max": high, "required": True}}, **more}


_ARM = {"home": {}, "selftest": {}, "look": {"concurrent": True}}
TOOLS_JSON = {
    "arm": json.dumps(
        _ARM | {"move": _takes("x", -1, 1), "grip": _takes("force", 0, 9, "integer")}
    ),
    "short arm": json.dumps(_ARM | {"move": _takes("x", -0.5, 0.5)}),
    "base": json.dumps({"drive": _takes("speed", 0, 1, timeout_s=3), "horn": {"concurrent": True}}),
    "lamp": json.dumps({"glow": {}, "blink": {}}),
    "broken": "[",
}
BODIES = ("arm", "base", "lamp")  # the lamp has no stop service
FIELDS = {"arm": "load", "base": "front_m"}
HOOK_TIMEOUT_S = 3


def _file(is_second):
    """The second differs in each part, and is neither stricter nor looser than the first."""
    allowed = ["arm.move", "arm.grip", "arm.home", "arm.look", "base.*", "lamp.*", "routine.*"]
    rate = {"calls": 3, "per_s": 6} if is_second else {"calls": 2, "per_s": 4}
    force = f"args.force > {1 if is_second else 5}"
    moves = {"repeat": {"tool": "arm.move", "parameters": {"x": "$x"}}, "times": 2 + is_second}
    grip = {"tool": "arm.grip", "parameters": {"force": 7}, "retries": 1, "retry_after_s": 0.125}
    branches = [[{"tool": "base.horn"}], [{"tool": "arm.look"}, {"tool": "lamp.glow"}]]
    return {
        "goal": "work",
        "brain_interval_ms": 125,
        "wake_gap_ms": 0,
        "max_decision_age_s": 2,
        "max_decision_age_at_rest_s": 3,
        "token_budget": 900,
        "state_max_age_s": 1,
        "field_max_age_s": {"base.front_m": 0.5},
        "call_timeout_s": 2,
        "long_call_timeout_s": 4,
        "task_timeout_s": 6,
        "answer_timeout_s": 2,
        "allowed_tools": allowed + ["arm.selftest"] * is_second,
        "places": {"pit": {"x": -1 if is_second else 0.75, "y": 0}},
        "safety": [
            {"tool": "base.drive", "require": "args.speed <= 0.8"},
            {"tool": "base.drive", "require": "state.base.front_m > 0.5", "during": True},
            {"tool": "base.*", "rate_limit": rate},
            {"tool": "arm.grip", "require": "state.arm.load < 8", "if_present": True},
            {"tool": "arm.move", "require": "args.x != places.pit.x"},
            {"tool": "*.home", "require": "state.base.front_m > 0.5"},
            {"tool": "lamp.*", "require": "goal != 'sleep'"},
            {"tool": "base.drive", "require": "args.speed != 0.5", "during": True}
            if is_second
            else {"tool": "lamp.blnik", "require": "goal == 'party'"},
        ],
        "approval": [
            {"tool": "arm.selftest" if is_second else "arm.home", "timeout_s": 2},
            {"tool": "arm.grip", "when": force, "timeout_s": 2, "if_present": True},
            {"tool": "arm.move", "when": "state.arm.load > 5", "timeout_s": 2},
            {"tool": "base.drive", "when": "args.speed > 0.5", "timeout_s": 2},
        ],
        "routines": {
            "signal": {"steps": {"together": branches}},
            "sweep": {
                "parameters": {"x": {"type": "number"}},
                "steps": [
                    moves,
                    {"wait_until": "state.base.front_m > 0.5", "timeout_s": 1},
                    {"tool": "lamp.glow"},
                ],
            },
            "hold": {
                "steps": [grip, {"tool": "routine.signal"}],
                "on_failure": {"tool": "arm.move", "parameters": {"x": 0}},
            },
        },
    }


def _settings(routines, **keys):
    return with_routines(checked(Settings, keys), routines)


FILES = (_file(False), _file(True))
SETTINGS = [_settings(**file) for file in FILES]


def python_rule(intent, state):
    x = intent.parameters.get("x")
    if x == 0.25:
        raise ZeroDivisionError
    return {-0.25: 1, 0.125: "not there"}.get(x, True)


PLAIN_CALLS = [
    ("arm.move", {"x": 0.5}),
    ("arm.move", {"x": -1}),
    ("arm.grip", {"force": 2}),
    ("arm.look", {}),
    ("base.drive", {"speed": 0.5}),
    ("base.drive", {"speed": "0.25"}),
    ("base.horn", {}),
    ("lamp.glow", {}),
]
CALLS_TO_APPROVE = [("arm.home", {}), ("arm.grip", {"force": 7}), ("base.drive", {"speed": 0.75})]
BAD_CALLS = [
    ("arm.move", {"x": 999}),
    ("arm.move", {"x": True}),
    ("arm.move", {"x": 0, "extra": 1}),
    ("arm.move", {}),
    ("arm.move", {"x": 0.25}),
    ("arm.move", {"x": -0.25}),
    ("arm.move", {"x": 0.125}),
    ("arm.grip", {"force": 2.5}),
    ("arm.selftest", {}),
    ("arm.fly", {}),
    ("base.drive", {"speed": 1}),
    ("lamp.blink", {}),
    ("ghost.move", {"x": 0}),
]
CALLS = 3 * PLAIN_CALLS + 4 * CALLS_TO_APPROVE + BAD_CALLS
ROUTINES = [("routine.signal", {}), ("routine.hold", {})]
ROUTINES += [("routine.sweep", {"x": x}) for x in (0.5, -0.5, 999)]
_MOVE, _BACK, _GRIP, _LOOK, _DRIVE, _, _HORN, _GLOW = PLAIN_CALLS
# A list among a plan's steps holds branches that run together.
PLANS = [
    (_MOVE, _GRIP, _MOVE),
    (_GLOW, _BACK),
    (_DRIVE, _MOVE),
    (_MOVE, CALLS_TO_APPROVE[0], _GLOW),
    ([(_MOVE, _BACK), (_DRIVE,), (_GLOW, _GLOW)], _LOOK),
    ([(CALLS_TO_APPROVE[1],), (_GLOW, _HORN)], _MOVE),
    ([(BAD_CALLS[6],), (_GLOW,)],),
    (_GLOW, ROUTINES[1]),
    ([(ROUTINES[2],), (_DRIVE,)], _GLOW),
    (_MOVE, BAD_CALLS[10]),
]
# For whichever parameter the call has: harmless, needing approval, against a rule, out of range.
EDITS = {"x": (0, -0.5, 0.25, 999), "force": (1, 8, 6, 10), "speed": (0.125, 0.625, 1, -1)}
