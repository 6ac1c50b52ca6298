"""What is proposed, what the gate says to it, and how it ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from plexa_ros.core.plans.steps import PLAN, Plan

Source = Literal["brain", "memory", "operator", "mcp", "body", "camera"]
Action = Literal["call", "plan", "cancel", "wait", "finish", "give_up"]
Verdict = Literal[
    "dispatched",
    "rejected",
    "awaiting_approval",
    "dry_run",
    "wait",
    "finished",
    "gave_up",
    "cancelling",
]
Reason = Literal[
    "invalid_intent",
    "missing_target_body",
    "missing_tool",
    "unknown_body",
    "unknown_tool",
    "tool_not_allowed",
    "invalid_parameters",
    "safety_blocked",
    "approval_rejected",
    "approval_expired",
    "rate_limited",
    "body_busy",
    "body_unavailable",
    "stale",
    "stopped",
]
Status = Literal["running", "succeeded", "failed", "vetoed", "cancelled", "unknown"]


@dataclass(frozen=True, slots=True)
class Reaction:
    """What a decision does about the pending events, each named by its body and type."""

    answers: frozenset[tuple[str, str]]
    defers: Mapping[tuple[str, str], str]  # to the busy body that each waits for, or ""


@dataclass(frozen=True, slots=True)
class Decision:
    """A brain's answer. "call" fills all three targets; "cancel" names the body alone."""

    action: Action
    target_body: str = ""
    tool: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    rationale: str = ""
    reaction: Reaction | None = field(default=None, compare=False)  # only rules can tell
    plan: Plan | None = None


@dataclass(frozen=True, slots=True)
class Intent:
    """A decision on its way through the gate."""

    id: str
    source: Source
    target_body: str = ""
    tool: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    rationale: str = ""

    @property
    def name(self) -> str:
        return f"{self.target_body}.{self.tool}" if self.target_body else self.tool

    @property
    def is_plan(self) -> bool:
        return self.tool == PLAN and not self.target_body

    @property
    def plan_id(self) -> str:
        """Of the plan or routine that this is a step of, or "". A step's id is PLAN_ID.NUMBER."""
        return self.id.rpartition(".")[0]

    def is_inside(self, plan_id: str) -> bool:
        """Whether it is a step of that plan, or of a routine that the plan has called."""
        return self.id.startswith(f"{plan_id}.")

    @property
    def is_automatic(self) -> bool:
        return self.source in ("brain", "memory")

    def does(self, name: str, parameters: Mapping[str, Any]) -> bool:
        """Whether it is that call, but for the defaults that the gate has filled in."""
        return self.name == name and parameters.items() <= self.parameters.items()

    def with_parameters(self, parameters: dict[str, Any]) -> "Intent":
        return Intent(self.id, self.source, self.target_body, self.tool, parameters, self.rationale)


@dataclass(frozen=True, slots=True)
class Ruling:
    """The verdict on an intent."""

    intent: Intent
    verdict: Verdict
    reason: Reason | Literal[""] = ""
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Result:
    """How a dispatched intent ended."""

    intent: Intent
    status: Status
    value: Any = None
    message: str = ""
