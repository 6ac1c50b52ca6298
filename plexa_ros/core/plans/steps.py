"""What a plan is made of."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class CallStep:
    target_body: str
    tool: str
    parameters: dict[str, Any] = field(default_factory=dict)
    repair: str = ""  # why the check on paper added this step


@dataclass(frozen=True, slots=True)
class Together:
    """Branches that run at the same time, each on bodies of its own."""

    branches: "tuple[tuple[Step, ...], ...]"


Step = CallStep | Together


@dataclass(frozen=True, slots=True)
class Plan:
    steps: tuple[Step, ...]
    finishes: bool = False  # the task ends if every step succeeds; if not, the brain is asked again
    answer: str = ""  # for the user, when it finishes
