"""plexa status"""

import argparse
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from plexa_ros.cli.output import DONE, show
from plexa_ros.cli.plan_lines import plan_lines, whole_call
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import SpaceClient, status_report
from plexa_ros.core.plans.steps import PLAN

_FROM_THE_WORLD = ("running", "question", "task", "queue")
_GROUPS = {
    "unavailable": "unavailable",
    "unstoppable": "no way to stop",
    "unconfirmed": "did not confirm the stop",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "status", "status --namespace robot1 --json")


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    world = await space.world()
    report = status_report(space.status) | {key: world.get(key) for key in _FROM_THE_WORLD}
    show(args.json, report, _lines(report))
    return DONE


def _lines(report: dict[str, Any]) -> Iterator[str]:
    state = f"STOPPED ({report['stop_reason']})" if report["stopped"] else "running"
    yield f"{report['name']}: {state}, up {timedelta(seconds=round(report['uptime_s']))}"
    yield f"goal: {report['goal'] or 'none'}"
    if task := report["task"]:
        yield f"task: {task['id']} for {task['seconds']:.0f} s"
    for place, task in enumerate(report["queue"] or (), 1):
        yield f"queued {place}: {task['id']} for {task['seconds']:.0f} s: {task['goal']}"
    yield f"bodies: {', '.join(report['bodies']) or 'none'}"
    yield from (f"{label}: {', '.join(report[k])}" for k, label in _GROUPS.items() if report[k])
    for call in report["running"]:
        progress = call["progress"] and f": {call['progress']}"
        yield f"running: {call['call_id']} {_call(call)} for {call['seconds']:.0f} s{progress}"
    if question := report["question"]:
        yield f"asks the user: {question['id']} {question['text']}"
    for asked in report["approvals"]:
        why = asked["rationale"] and f": {asked['rationale']}"
        yield (
            f"awaits approval: {asked['id']} {_call(asked)} from {asked['source']}, "
            f"{asked['expires_in_s']:.0f} s left{why}"
        )
        if _is_plan(asked):
            yield from plan_lines(asked["parameters"])


def _call(call: dict[str, Any]) -> str:
    return PLAN if _is_plan(call) else whole_call(call["body"], call["tool"], call["parameters"])


def _is_plan(call: dict[str, Any]) -> bool:
    return (call["body"], call["tool"]) == ("", PLAN)
