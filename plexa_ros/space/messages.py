"""The core's values as ROS messages."""

from typing import Any

from rclpy.node import Node
from std_msgs.msg import Header

import plexa_ros.msg as msg
from plexa_ros.core.gate.dispatcher import PendingApproval
from plexa_ros.core.intents import Intent, Result, Ruling
from plexa_ros.core.jsontext import dump
from plexa_ros.core.settings import Link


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
        result_json="" if ended.value is None else dump(ended.value),
        message=text(ended.message),
    )


def approval(pending: PendingApproval, now: float) -> Any:
    left_s = max(pending.expires_at - now, 0.0)
    return msg.Approval(expires_in_s=left_s, **_proposal(pending.finding.intent))


def link(route: Link) -> Any:
    return msg.Link(from_body=route.from_body, to_body=route.to_body, events=list(route.events))


def text(value: str) -> str:
    """A ROS string ends at a NUL, and cannot hold half of a surrogate pair."""
    return value.encode(errors="replace").decode().replace("\0", "\\0")


def _proposal(proposed: Intent) -> dict[str, str]:
    return {
        "id": proposed.id,
        "source": proposed.source,
        "target_body": text(proposed.target_body),
        "tool": text(proposed.tool),
        "parameters_json": dump(proposed.parameters),
        "rationale": text(proposed.rationale),
    }
