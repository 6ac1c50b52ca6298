"""The reactor's world and counters as plain data, for people and their programs."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, get_args

from plexa_ros.core.events import Event, Priority
from plexa_ros.core.intents import Reason, Source, Status, Verdict
from plexa_ros.core.situation import Reading, RunningCall, Situation
from plexa_ros.core.world import KnownBody

_DECISIONS = (
    *("brain", "memory", "skipped_unchanged", "skipped_no_goal", "skipped_waiting"),
    *("voided", "unreadable", "errors"),
)


def world_report(
    space: str, is_stopped: bool, known: Mapping[str, KnownBody], situation: Situation
) -> dict[str, Any]:
    offers = situation.catalog.bodies
    bodies = {}
    for name, body in sorted(known.items()):
        tools = offers[name].tools if name in offers else {}
        bodies[name] = _body(body, situation.state.get(name, Reading())) | {
            "tools": {
                key: {"description": tool.description, "parameters": tool.schema}
                | ({"cameras": list(tool.cameras)} if tool.cameras else {})
                for key, tool in tools.items()
            }
        }
    return {
        "name": space,
        "goal": situation.goal,
        "stopped": is_stopped,
        "bodies": bodies,
        "events": [event_report(event) for event in situation.events],
        "running": [_running(call) for call in situation.running],
    }


def counters_report(counts: Mapping[str, Counter[str]]) -> dict[str, Any]:
    def table(group: str, keys: tuple[str, ...]) -> dict[str, int]:
        return {key: counts[group][key] for key in keys}

    priorities = tuple(priority.value for priority in Priority)
    return {
        "translator": {
            "rejected": counts["verdicts"]["rejected"],
            "by_reason": table("reasons", get_args(Reason)),
        },
        "intents": {
            "by_verdict": table("verdicts", get_args(Verdict)),
            "by_source": table("sources", get_args(Source)),
        },
        "results": {"by_status": table("statuses", get_args(Status)[1:])},
        "decisions": table("decisions", _DECISIONS),
        "events": {
            "received": table("events", priorities),
            "missed": table("events_missed", priorities),
        },
        "bodies": table("bodies", ("joined", "restarted", "changed", "lost", "back")),
        "faults": dict(counts["faults"]),
    }


def event_report(event: Event) -> dict[str, Any]:
    return {
        "body": event.body,
        "type": event.type,
        "priority": event.priority.value,
        "payload": event.payload,
        "count": event.count,
    }


def _body(body: KnownBody, reading: Reading) -> dict[str, Any]:
    return {
        "available": not body.problem,
        "problem": body.problem,
        "description": body.description,
        "stoppable": body.stoppable,
        "unavailable_tools": body.unavailable_tools,
        "state": reading.values,
        "stale": sorted(reading.stale),
    }


def _running(call: RunningCall) -> dict[str, Any]:
    intent = call.intent
    return {
        "call_id": intent.id,
        "body": intent.target_body,
        "tool": intent.tool,
        "parameters": intent.parameters,
        "seconds": round(call.seconds, 3),
        "progress": call.progress,
    }
