"""The state fields, cameras and tools of a draft, and how each is written as YAML."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from io import StringIO
from typing import Any

from ruamel.yaml import YAML

from plexa_ros.bodies.declared import interfaces
from plexa_ros.core.text import printable

NOT_INSTALLED = "its package is not installed here"
_LONGEST_NAME = 56  # with room for a number


@dataclass
class DraftEntry:
    name: str
    keys: dict[str, Any]
    note: str = ""
    is_enabled: bool = False

    def disable(self, cause: str) -> None:
        self.is_enabled, self.note = False, cause

    def as_line(self) -> list[str]:
        return self._marked([f"{self.name}: {flow(self.keys)}"])

    def as_block(self) -> list[str]:
        """Each parameter has a line, since the user must set its bounds."""
        lines = [f"{self.name}:"]
        for key, value in self.keys.items():
            if key == "parameters":
                lines += [f"  {key}:", *(f"    {n}: {flow(p)}" for n, p in value.items())]
            else:
                lines.append(f"  {key}: {flow(value)}")
        return self._marked(lines)

    def _marked(self, lines: list[str]) -> list[str]:
        if self.note:
            lines[0] += f"  # {printable(self.note)}"
        return lines if self.is_enabled else commented(lines)


def commented(lines: Iterable[str]) -> list[str]:
    return [f"# {line}" for line in lines]


def flow(value: Any) -> str:
    """As YAML on one line, with quotes wherever a robot's own text needs them."""
    text = StringIO()
    _writer().dump({"key": value}, text)
    return text.getvalue().strip().removeprefix("{key: ").removesuffix("}")


@cache
def _writer() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width, yaml.allow_unicode = True, 10**9, False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True
    return yaml


def unique_name(name: str, taken: set[str]) -> str:
    """A name that is not taken, and is valid for a body, a tool and a state field."""
    stem = re.sub(r"[^a-z0-9]+", "_", name.lower())[-_LONGEST_NAME:].strip("_")
    stem = re.sub(r"^(?![a-z])", "x", stem)
    name, number = stem, 1
    while name in taken:
        name = f"{stem}_{(number := number + 1)}"
    taken.add(name)
    return name


def uniquely_named(entries: Iterable[DraftEntry], *reserved: str) -> Iterator[DraftEntry]:
    taken = set(reserved)
    return (replace(entry, name=unique_name(entry.name, taken)) for entry in entries)


def installed(kind: str) -> Any:
    """The class of that type, or None."""
    try:
        return interfaces.interface(kind)
    except ValueError:
        return None
