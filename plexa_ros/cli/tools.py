"""plexa tools"""

import argparse
from collections.abc import Iterator
from typing import Any

from plexa_ros.cli.output import DONE, compact, show
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import SpaceClient

_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "bodies", nargs="*", metavar="BODY", help="show only the tools of these bodies"
    )
    add_options(
        parser,
        "tools",
        "tools cartpole --json",
        note="With --json, each tool has its whole JSON Schema.",
    )


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    tools: dict[str, Any] = {}
    unavailable: dict[str, str] = {}
    for name, body in (await space.bodies(args.bodies)).items():
        tools |= {f"{name}.{tool}": offer for tool, offer in body["tools"].items()}
        unavailable |= {f"{name}.{tool}": why for tool, why in body["unavailable_tools"].items()}
        if not body["available"]:
            unavailable[f"{name}.*"] = body["problem"]
    lines = [line for name, tool in tools.items() for line in _lines(name, tool)]
    lines += [f"{name}: UNAVAILABLE ({why})" for name, why in unavailable.items()]
    show(args.json, {"tools": tools, "unavailable": unavailable}, lines or ["no tools"])
    return DONE


def _lines(name: str, tool: dict[str, Any]) -> Iterator[str]:
    yield f"{name}: {' '.join(tool['description'].split())}".removesuffix(": ")
    schema = tool["parameters"]
    for parameter, part in schema.get("properties", {}).items():
        facts = [_kind(part), *(f"{sign} {part[k]}" for k, sign in _BOUNDS.items() if k in part)]
        if "default" in part:
            facts.append(f"default {compact(part['default'])}")
        elif parameter not in schema.get("required", ()):
            facts.append("optional")
        note = " ".join(str(part.get("description", "")).split())
        yield f"  {parameter}: {', '.join(facts)}{note and f'. {note}'}"


def _kind(part: dict[str, Any]) -> str:
    if "enum" in part or "const" in part:
        return " | ".join(map(compact, part.get("enum") or [part["const"]]))
    if options := part.get("anyOf") or part.get("oneOf"):
        return " | ".join(map(_kind, options))
    if isinstance(part.get("items"), dict):
        return f"[{_kind(part['items'])}, ...]"
    if fields := part.get("properties"):
        return f"{{{', '.join(f'{name}: {_kind(field)}' for name, field in fields.items())}}}"
    kind = part.get("type", "any")
    return kind if isinstance(kind, str) else " | ".join(kind)
