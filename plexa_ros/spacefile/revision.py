"""Reads a running Space's file again, and finds what a reload would change, and what it cannot."""

import ast
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from plexa_ros.core.conditions.parser import ZoneNames
from plexa_ros.core.conditions.points import SPATIAL
from plexa_ros.core.errors import ConfigError
from plexa_ros.spacefile.declared_body import DeclaredBodySpec
from plexa_ros.spacefile.difference import differences
from plexa_ros.spacefile.space_file import SpaceFile, load_space_file
from plexa_ros.spacefile.yaml_document import file_content

# Every other key needs a restart.
RELOADED = (
    "allowed_tools",
    "safety",
    "approval",
    "places",
    "zones",
    "routines",
    "links",
    "brain",
    "goal",
    "brain_interval_ms",
    "wake_gap_ms",
    "token_budget",
    "max_decision_age_at_rest_s",
    "max_task_steps",
    "task_timeout_s",
    "ask_user",
    "answer_timeout_s",
)
_AT_REST_S = 0.1  # for so long, the file must not change


@dataclass(frozen=True)
class Revision:
    file: SpaceFile
    changes: list[str]
    notes: list[str]  # on what the file says, and the Space will not do
    needs_restart: list[str]
    doubts: list[str]  # why the file may not be what its author meant


def revision_of(running: SpaceFile, first: SpaceFile) -> Revision:
    """`first` is the file with which the bodies were started. Raises ConfigError."""
    new = _read_at_rest(running)
    changes = [
        line
        for key in RELOADED
        for line in differences(key, getattr(running, key), getattr(new, key))
    ]
    notes = [
        f"{name}:= was given at the start, and still stands over the file"
        for name in running.overrides
        if running.written(name) != new.written(name)
    ]
    needs_restart = list(_keys_for_a_restart(first, new))
    for name, spec in first.bodies.items():
        later = new.bodies.get(name)
        if isinstance(spec, DeclaredBodySpec) and isinstance(later, DeclaredBodySpec):
            had, wants = _site_of(spec, first), _site_of(later, new)
            for key in sorted(k for k in had | wants if had.get(k) != wants.get(k)):
                if key.startswith("places.") and key not in had:  # the body refuses that name
                    notes.append(f"the body {name} will know {key} only after a restart")
                else:
                    needs_restart.append(f"{key}, which the body {name} uses")
    doubts = list(_signs_of_a_slip(running, new)) if changes else []
    return Revision(new, changes, notes, needs_restart, doubts)


def _read_at_rest(running: SpaceFile) -> SpaceFile:
    """An editor may write a file in several parts, and the first part may be valid by itself."""
    content = file_content(running.path)
    time.sleep(_AT_REST_S)
    if content != file_content(running.path):
        raise ConfigError(f"{running.path} is still being written; try again")
    if not content.strip():
        raise ConfigError(f"{running.path} is empty")
    return load_space_file(running.path, running.overrides, content=content)


def _keys_for_a_restart(first: SpaceFile, new: SpaceFile) -> Iterator[str]:
    for key in SpaceFile.model_fields:
        if key not in (*RELOADED, "bodies") and getattr(first, key) != getattr(new, key):
            yield key
    # As written, since a loaded body holds the places that it offers.
    had, has = first.written("bodies") or {}, new.written("bodies") or {}
    yield from (f"bodies.{name}" for name in had | has if had.get(name) != has.get(name))


def _site_of(spec: DeclaredBodySpec, file: SpaceFile) -> dict[str, Any]:
    """The places and zones of which the body keeps its own copy, by their key."""
    places = file.site.places
    used: dict[str, Any] = {}
    for tool in spec.tools.values():
        for values in tool.named_values.values():
            used |= {f"places.{n}": v for n, v in values.items() if places.get(n, ()) == v}
    for _, condition in spec.conditions():
        nodes = list(ast.walk(condition.tree))
        reads_points = any(isinstance(n, ast.Name) and n.id in SPATIAL for n in nodes)
        if reads_points or any(path[0] == "places" for path in condition.paths):
            # Any text in a point may name a place.
            used |= {f"places.{name}": place for name, place in places.items()}
        for node in nodes:
            for name in node.names or file.zones if isinstance(node, ZoneNames) else ():
                members = file.zones[name].group or ()
                used |= {f"zones.{each}": file.zones[each] for each in (name, *members)}
    return used


def _signs_of_a_slip(running: SpaceFile, new: SpaceFile) -> Iterator[str]:
    if running.content != new.content and running.content.startswith(new.content):
        yield "the file is the old one without its end, so it may have been saved only in part"
    for key in ("safety", "approval"):
        if getattr(running, key) and not getattr(new, key):
            yield f"the file has no {key} rule any more"
