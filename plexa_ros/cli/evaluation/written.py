"""What the files of `plexa eval` and `plexa test` share: calls, tools and state, as written."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator

from plexa_ros.core.errors import ConfigError
from plexa_ros.core.intents import Intent
from plexa_ros.core.settings import Section
from plexa_ros.core.situation import Reading
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.tools.tool import Tool, read_tool
from plexa_ros.spacefile.value_types import OrEmpty

YAML_SUFFIXES = (".yaml", ".yml")
States = Mapping[str, Mapping[str, Any]]  # by body and field


class CallSpec(Section):
    tool: str
    parameters: Annotated[dict[str, Any], OrEmpty] = {}

    def intent(self) -> Intent:
        body, _, tool = self.tool.partition(".")
        return Intent("", "brain", body, tool, self.parameters)


def _read_tools(given: Any) -> dict[str, Tool]:
    if not isinstance(given, dict):
        raise ConfigError("write `tools` as a mapping from each tool's name to its declaration")
    tools = {}
    for name, declared in given.items():
        try:
            tools[name] = read_tool(str(name), declared or {})
        except ConfigError as error:
            raise ConfigError(f"{name}: {error}") from None
    return tools


WrittenTools = Annotated[dict[str, Any], PlainValidator(_read_tools)]


def require_known(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise ConfigError(f"there is no {what} {name!r}{did_you_mean(name, known)}")


def readings(usual: States, changed: States, stale: Collection[str]) -> dict[str, Reading]:
    """A changed field takes the place of the usual one as a whole. `stale` names body.field."""
    old = [name.partition(".") for name in stale]
    return {
        body: Reading(
            {**usual.get(body, {}), **changed.get(body, {})},
            frozenset(field for owner, _, field in old if owner == body),
        )
        for body in {**usual, **changed}
    }


def yaml_files(given: Path) -> list[Path]:
    """The file itself, or those in the folder that are not hidden."""
    if not given.is_dir():
        return [given]
    files = sorted(file for file in given.glob("[!.]*") if file.suffix.lower() in YAML_SUFFIXES)
    if not files:
        raise ConfigError(f"{given} holds no YAML file")
    return files
