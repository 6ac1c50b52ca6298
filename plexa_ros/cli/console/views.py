"""The board as lines. All text goes through `text`, which makes markup and escapes harmless."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from functools import partial
from typing import Any

from rich.text import Text

from plexa_ros.cli.console.board import PLOT_POINTS, Board, DecisionRow, Happening
from plexa_ros.cli.console.lines import Line
from plexa_ros.cli.plan_lines import whole_call
from plexa_ros.client.call_follower import intent_of
from plexa_ros.core.describe import describe_call
from plexa_ros.core.events import Priority
from plexa_ros.core.plans.steps import PLAN, CallStep
from plexa_ros.core.text import printable

ALARM = "bold white on red"
_BARS = "▁▂▃▄▅▆▇█"
_FIELD_CHARS, _VALUE_CHARS, _ID_CHARS = 16, 9, 12
_STEP_MARK = "· "
_PRIORITY_STYLES = dict(zip(Priority, (ALARM, "bold yellow", "cyan", "dim"), strict=True))
_OUTCOME_STYLES = {
    **dict.fromkeys(("succeeded", "finished"), "green"),
    **dict.fromkeys(("rejected", "failed", "vetoed", "gave_up"), "bold red"),
    **dict.fromkeys(("awaiting_approval", "cancelled", "cancelling"), "yellow"),
    "unknown": ALARM,
    "wait": "dim",
}
Part = str | tuple[str, str]


def text(*parts: Part, limit: int = 500) -> Text:
    """A part is a string, or a string and its style."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((printable(words, limit), style) for words, style in styled))


def headline(board: Board) -> Text:
    status = board.space.status
    if board.absence or not board.space.is_beating:
        return text((" NO SPACE ", ALARM), f" {board.absence or 'its heartbeat has stopped'}")
    parts: list[Part] = [(status.name, "bold"), " "]
    if status.stopped:
        parts += [(" STOPPED ", ALARM), f" {status.stop_reason}; `plexa resume` ends it"]
    else:
        uptime = timedelta(seconds=round(status.uptime_s))
        parts += [(" RUNNING ", "bold black on green"), (f" up {uptime}", "dim")]
        parts += ["  goal: ", " ".join(status.goal.split()) or "none"]
    return text(*parts)


def spending(board: Board) -> Text:
    if not board.stats:
        return Text()
    brain, decisions = board.stats["brain"], board.stats["decisions"]
    problem = brain["last_error"] and f"  {brain['errors']} errors, the last: {brain['last_error']}"
    return text(
        ("cost ", "dim"),
        f"{brain['cost']:.4f}",
        ("  tokens ", "dim"),
        f"{brain['input_tokens']} in, {brain['output_tokens']} out",
        ("  decided by ", "dim"),
        f"brain {decisions['brain']}, memory {decisions['memory']}",
        (problem, "red"),
    )


def bodies(board: Board, is_folded: bool) -> list[Line]:
    """Those in trouble come first, so that they are never out of view."""
    lines: list[Line] = []
    status, running = board.space.status, {call["body"]: call for call in board.world["running"]}
    unconfirmed = set(status.unconfirmed) if status else set()
    known = board.world["bodies"]
    for name in sorted(known, key=lambda name: known[name]["available"] - (name in unconfirmed)):
        head = _body_head(board, name, name in unconfirmed, running.get(name))
        if is_folded:
            lines.append(partial(_folded_body, board, name, head))
        else:
            lines.append(partial(_fixed, head))
            lines += [partial(_field, board, name, field) for field in known[name]["state"]]
    return lines


def events(board: Board) -> list[Line]:
    return [
        partial(_event, priority, happening)
        for priority, kinds in board.events.items()
        for happening in reversed(kinds.values())
    ]


def decisions(board: Board) -> list[Line]:
    """Newest first, but the steps of a plan or routine stand below it, in their order."""
    by_plan: defaultdict[str, list[DecisionRow]] = defaultdict(list)
    for intent_id, row in board.decisions.items():
        plan_id = intent_id.rpartition(".")[0]
        by_plan[plan_id if plan_id in board.decisions else ""].append(row)
    return [line for row in reversed(by_plan[""]) for line in _with_steps(row, by_plan)]


def approvals(board: Board) -> list[Line]:
    return [partial(_approval, approval) for approval in board.approvals]


def queue(board: Board) -> list[Line]:
    waiting = board.world.get("queue", ()) if board.space.is_beating else ()
    return [partial(_queued_task, task) for task in waiting]


def sparkline(points: Iterable[float | None], width: int) -> str:
    """The newest points, scaled to their own range. A gap is a stale or missing value."""
    shown = list(points)[-width:] if width > 0 else []
    known = [point for point in shown if point is not None] or [0]
    low, span = min(known), (max(known) - min(known)) or 1
    top = len(_BARS) - 1
    return "".join(" " if p is None else _BARS[round((p - low) / span * top)] for p in shown)


def _with_steps(row: DecisionRow, by_plan: Mapping[str, list[DecisionRow]]) -> Iterator[Line]:
    yield partial(_decision, row)
    steps = by_plan.get(row.ruling.id, [])
    for step in steps:
        yield from _with_steps(step, by_plan)
    if len(steps) < len(row.planned):
        to_come = list(row.planned)
        for ruling in (step.ruling for step in steps):
            tools = [(call.target_body, call.tool) for call in to_come]
            if (ruling.target_body, ruling.tool) in tools:
                del to_come[tools.index((ruling.target_body, ruling.tool))]
        is_open = row.result is None and row.ruling.verdict in ("dispatched", "awaiting_approval")
        yield from (partial(_unproposed, call, is_open) for call in to_come)


def _queued_task(task: Mapping[str, Any], _: int) -> Text:
    return text(
        (f"{task['id']:<{_ID_CHARS}} {task['seconds']:3.0f} s ", "dim"),
        " ".join(task["goal"].split()),
    )


def _unproposed(call: CallStep, is_to_come: bool, width: int) -> Text:
    indent = " " * (len(_time_of_day(0, width)) + _ID_CHARS + 10)
    return text(
        (f"{indent}{'to come' if is_to_come else 'not run':<18} ", "dim"),
        (f"{_STEP_MARK}{whole_call(call.target_body, call.tool, call.parameters)}", "dim"),
        (call.repair and f" (added by the check: {call.repair})", "dim"),
    )


def _time_of_day(at: float, width: int) -> str:
    return time.strftime("%H:%M:%S ", time.localtime(at)) if width > 90 else ""


def _fixed(parts: list[Part], _: int) -> Text:
    return text(*parts)


def _body_head(board: Board, name: str, is_unconfirmed: bool, call: Any) -> list[Part]:
    body = _body(board, name)
    parts: list[Part] = [("● ", "green" if body["available"] else "red"), (name, "bold")]
    if is_unconfirmed:
        parts += [" ", ("stop not confirmed", ALARM)]
    if not body["available"]:
        parts.append((f" {body['problem']}", "red"))
    elif board.space.cannot_stop(name, body):
        parts.append((" no way to stop", "yellow"))
    if call:
        parts.append((f" {call['tool']} {call['seconds']:.0f} s {call['progress']}", "cyan"))
    return parts


def _folded_body(board: Board, name: str, head: list[Part], width: int) -> Text:
    body = _body(board, name)
    parts = list(head)
    for field, value in list(body["state"].items())[: width // 4]:
        is_stale = field in body["stale"]
        parts += [(f" {field} ", "dim"), ("stale", "yellow") if is_stale else _value(value)]
        if not is_stale and (points := board.plots.get((name, field))):
            parts.append((f" {sparkline(points, 6):<6}", "cyan"))
    return text(*parts)


def _field(board: Board, name: str, field: str, width: int) -> Text:
    body, points = _body(board, name), board.plots.get((name, field), ())
    value = _value(body["state"].get(field))
    line = text((f"  {field:<{_FIELD_CHARS}}", "dim"), f"{value:>{_VALUE_CHARS}} ")
    if field in body["stale"]:
        line.append("stale ", "yellow")
    return line.append(sparkline(points, min(width - line.cell_len, PLOT_POINTS)), "cyan")


def _body(board: Board, name: str) -> Any:
    return board.world["bodies"].get(name, {"state": {}, "stale": ()})


def _value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 1e5 else f"{value:.3g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _event(priority: Priority, happening: Happening, _: int) -> Text:
    event, age_s = happening.event, max(time.time() - happening.at, 0)
    age = f"{age_s:.0f}s" if age_s < 100 else f"{age_s / 60:.0f}m"
    return text(
        (priority.value[:4].ljust(4), _PRIORITY_STYLES[priority]),
        (f" {age:>3} ", "dim"),
        f"{event.body}.{event.type}",
        (f" x{happening.count}" if happening.count > 1 else "", "bold"),
        (f" {event.payload_json}" if event.payload_json != "{}" else "", "dim"),
    )


def _decision(decision: DecisionRow, width: int) -> Text:
    """The outcome stands before the call, so that a long call never pushes it out of view."""
    ruling, result = decision.ruling, decision.result
    outcome = result.status if result else ruling.verdict
    words, intent = ruling.reason or outcome, intent_of(ruling)
    call = _STEP_MARK * intent.id.count(".") + (PLAN if decision.planned else describe_call(intent))
    why = (result.message or result.result_json) if result else ruling.detail
    return text(
        (_time_of_day(decision.at, width), "dim"),
        (f"{ruling.id:<{_ID_CHARS}} ", "dim"),
        f"{ruling.source:<8} ",
        (f"{words:<18} ", _OUTCOME_STYLES.get(outcome, "cyan")),
        call and f"{call} ",
        f"x{decision.repeats} " if decision.repeats > 1 else "",
        (why and f"{why} ", _OUTCOME_STYLES.get(outcome, "").removeprefix("bold ")),
        (ruling.rationale and f"({ruling.rationale})", "dim"),
    )


def _approval(approval: Any, _: int) -> Text:
    return text(
        (f"{approval.id:<10} ", "dim"),
        f"{approval.source:<8} ",
        (f"{approval.expires_in_s:3.0f} s left ", "yellow"),
        (describe_call(intent_of(approval)), "bold"),
        (approval.rationale and f" ({approval.rationale})", "dim"),
    )
