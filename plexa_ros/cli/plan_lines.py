"""Calls and plans in full, since an operator may approve them from these lines."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from plexa_ros.cli.output import compact


def whole_call(body: str, tool: str, parameters: Mapping[str, Any]) -> str:
    arguments = ", ".join(f"{name}={compact(value)}" for name, value in parameters.items())
    return f"{body}{body and '.'}{tool}({arguments})"


def plan_lines(parameters: Mapping[str, Any]) -> list[str]:
    """From the parameters of a plan's intent."""
    lines = list(_step_lines(parameters["steps"], count(1), "   "))
    return lines if parameters["finishes"] else [*lines, "   then the brain decides again"]


def _step_lines(steps: Sequence[Any], numbers: Iterator[int], indent: str) -> Iterator[str]:
    for step in steps:
        if "together" in step:
            for index, branch in enumerate(step["together"]):
                yield f"{indent}{'and' if index else 'at the same time'}:"
                yield from _step_lines(branch, numbers, f"{indent}   ")
        else:
            call = whole_call(step["target_body"], step["tool"], step["parameters"])
            repair = f"  [added by the check: {step['repair']}]" if "repair" in step else ""
            yield f"{indent}{next(numbers)}. {call}{repair}"
