"""The core's values as ROS messages."""

from typing import Any

from rclpy.node import Node
from std_msgs.msg import Header

import plexa_ros.msg as msg
from plexa_ros.action import RunGoal, RunTask
from plexa_ros.core.deciding.dialogue import OpenQuestion
from plexa_ros.core.describe import describe_progress
from plexa_ros.core.effects import TaskQueued, TaskStarted, TaskStep
from plexa_ros.core.intents import Intent, Result, Ruling
from plexa_ros.core.jsontext import dump
from plexa_ros.core.settings import Link
from plexa_ros.core.view import ReactorView


def header(node: Node) -> Any:
    return Header(stamp=node.get_clock().now().to_msg())


def intent(node: Node, ruling: Ruling) -> Any:
    return msg.Intent(
        header=header(node),
        verdict=ruling.verdict,
        reason=ruling.reason,
        detail=text(ruling.detail),
        **_proposal(ruling.intent),
    )


def result(node: Node, ended: Result) -> Any:
    return msg.ToolResult(
        header=header(node),
        call_id=ended.intent.id,
        body=ended.intent.target_body,
        tool=ended.intent.tool,
        status=ended.status,
        result_json=_value_json(ended),
        message=text(ended.message),
    )


def approvals(view: ReactorView, now: float) -> list[Any]:
    waiting = [(pending.finding.intent, pending.expires_at) for pending in view.approvals]
    if held := view.held_plan:
        waiting.append((held.intent, held.expires_at))
    return [
        msg.Approval(expires_in_s=max(expires_at - now, 0.0), **_proposal(proposed))
        for proposed, expires_at in waiting
    ]


def question(node: Node, asked: OpenQuestion | None, now: float) -> Any:
    if asked is None:
        return msg.UserQuestion(header=header(node))
    left_s = max(asked.expires_at - now, 0.0)
    return msg.UserQuestion(
        header=header(node), id=asked.intent.id, text=text(asked.text), timeout_s=left_s
    )


def goal_feedback(news: TaskQueued | TaskStarted | TaskStep) -> Any:
    feedback = RunGoal.Feedback(text=describe_progress(news))
    if isinstance(news, TaskStep):
        feedback.step, feedback.intent_id = news.step, news.outcome.intent.id
    return feedback


def task_feedback(news: TaskQueued | TaskStarted | TaskStep) -> Any:
    kind, line = RunTask.Feedback, describe_progress(news)
    if not isinstance(news, TaskStep):
        status = kind.QUEUED if isinstance(news, TaskQueued) else kind.STARTED
        return kind(task_id=news.task_id, text=line, status=status)
    outcome, proposed = news.outcome, news.outcome.intent
    feedback = kind(
        task_id=news.task_id,
        step=news.step,
        text=line,
        intent_id=proposed.id,
        target_body=text(proposed.target_body),
        tool=text(proposed.tool),
        parameters_json=dump(proposed.parameters),
    )
    if isinstance(outcome, Result):
        feedback.status, feedback.message = outcome.status, text(outcome.message)
        feedback.result_json = _value_json(outcome)
    else:
        feedback.status, feedback.message = outcome.verdict, text(outcome.detail)
        feedback.reason = outcome.reason
    return feedback


def link(route: Link) -> Any:
    return msg.Link(from_body=route.from_body, to_body=route.to_body, events=list(route.events))


def text(value: str) -> str:
    """A ROS string ends at a NUL, and cannot hold half of a surrogate pair."""
    return value.encode(errors="replace").decode().replace("\0", "\\0")


def _value_json(ended: Result) -> str:
    return "" if ended.value is None else dump(ended.value)


def _proposal(proposed: Intent) -> dict[str, str]:
    return {
        "id": proposed.id,
        "source": proposed.source,
        "target_body": text(proposed.target_body),
        "tool": text(proposed.tool),
        "parameters_json": dump(proposed.parameters),
        "rationale": text(proposed.rationale),
    }
