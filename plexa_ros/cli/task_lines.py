"""A task's steps and its ending, as `plexa do` and `plexa chat` show them."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

from plexa_ros.cli.output import compact
from plexa_ros.cli.plan_lines import plan_lines, whole_call
from plexa_ros.client.space import read_json
from plexa_ros.core.plans.steps import PLAN
from plexa_ros.core.text import printable

_SLOW_S = 1.0
_SAY_NOTHING_NEW = ("wait", "finished", "gave_up")


class StepPrinter:
    """One line for each step, when it ends. `show_progress` hears of a step that takes a
    while, and of the task's own turn.
    """

    def __init__(
        self, show: Callable[[list[str]], object], show_progress: Callable[[str], object]
    ) -> None:
        self._show = show
        self._show_progress = show_progress
        self._slow_notices: dict[str, asyncio.TimerHandle] = {}
        self.listed_plan = ""

    def add(self, step: Any) -> None:
        if notice := self._slow_notices.pop(step.intent_id, None):
            notice.cancel()
        if not step.intent_id:
            self._show_progress(step.text)
        elif step.target_body and step.status == "dispatched":
            self._slow_notices[step.intent_id] = asyncio.get_running_loop().call_later(
                _SLOW_S, self._show_progress, _step_line(step, "running")
            )
        elif lines := list(self._lines(step)):
            self._show(lines)

    def close(self) -> None:
        while self._slow_notices:
            self._slow_notices.popitem()[1].cancel()

    def _lines(self, step: Any) -> Iterator[str]:
        own_action = "" if step.target_body else step.tool
        if own_action == PLAN and step.status in ("dispatched", "awaiting_approval", "dry_run"):
            if self.listed_plan != step.intent_id:
                self.listed_plan = step.intent_id
                yield f"plan {step.intent_id}:"
                yield from plan_lines(read_json(step.parameters_json))
        elif own_action == "ask" and step.status == "dispatched":
            yield f"question: {read_json(step.parameters_json)['question']}"
        elif own_action in (PLAN, "ask") and step.status == "succeeded":
            return
        elif step.reason == "stale" and not step.tool:
            return  # the brain is asked again, and no step was taken
        elif step.status not in ("dispatched", *_SAY_NOTHING_NEW):
            yield _step_line(step, f"{step.status} {step.reason}".rstrip())


def step_report(step: Any) -> dict[str, Any]:
    return {
        "task": step.task_id,
        "step": step.step,
        "id": step.intent_id,
        "text": step.text,
        "body": step.target_body,
        "tool": step.tool,
        "parameters": read_json(step.parameters_json),
        "status": step.status,
        "reason": step.reason,
        "message": step.message,
        "result": read_json(step.result_json),
    }


def ending_line(ending: Any) -> str:
    return f"{'done' if ending.succeeded else 'not done'}: {ending.summary}"


def _step_line(step: Any, outcome: str) -> str:
    call = step.tool or step.target_body
    if step.tool and (step.target_body or step.tool not in (PLAN, "ask")):
        call = printable(whole_call(step.target_body, step.tool, read_json(step.parameters_json)))
    value = step.result_json and compact(read_json(step.result_json))
    details = " ".join(printable(text) for text in (step.message, value) if text)
    line = " -> ".join(filter(None, (call, outcome)))
    return f"{step.step:>2} {step.intent_id} {line}{details and ': '}{details}"
