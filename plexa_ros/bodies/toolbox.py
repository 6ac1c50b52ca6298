"""One body's tools and reflexes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from plexa_ros.bodies.decorators import ReflexMark, ToolMark, marks_of, overrides
from plexa_ros.bodies.outcomes import Veto
from plexa_ros.bodies.signature import Signature, summary
from plexa_ros.core.errors import ConfigError, DataError, Rejection
from plexa_ros.core.jsontext import dump, load_object
from plexa_ros.core.text import did_you_mean, printable
from plexa_ros.core.tools.model import model_keys
from plexa_ros.core.tools.tool import parse_tools

Reflex = Callable[[str, dict[str, Any]], Any]


@dataclass(frozen=True)
class BodyTool:
    """A tool for `Body.set_tools`. `run(parameters)` gets checked parameters, and may be async."""

    run: Callable[[dict[str, Any]], Any]
    description: str = ""
    parameters: Any = field(default_factory=dict)  # the short form, or a JSON Schema
    long: bool = False
    timeout_s: float | None = None
    concurrent: bool = False
    halts_itself: bool = False  # if not, the body's on_stop follows a call that is broken off
    stoppable: bool = True  # if not, nothing ends what it starts, so no `during` rule can guard it
    needs: Sequence[str] | None = None
    changes: Mapping[str, Any] | None = None
    reveals: Sequence[str] | None = None

    def declaration(self) -> dict[str, Any]:
        options = {"long": self.long, "timeout_s": self.timeout_s, "concurrent": self.concurrent}
        given = {
            key: value for key, value in options.items() if value is not None and value is not False
        }
        given |= {} if self.stoppable else {"stoppable": False}
        given |= model_keys(self)
        return {"description": self.description, "parameters": self.parameters, **given}


class Toolbox:
    """Never changed, only replaced, so that any thread may read it."""

    def __init__(self, tools: Mapping[str, BodyTool]) -> None:
        self.tools = dict(tools)
        self.json = dump({name: each.declaration() for name, each in self.tools.items()})
        self.usable, self.unusable = parse_tools(self.json)

    def checked(self, name: str, parameters_json: str) -> tuple[BodyTool, dict[str, Any]]:
        """The same check as the gate's, since a manual call has passed no gate."""
        if name in self.unusable:
            raise Veto(f"the tool {name} is unavailable: {self.unusable[name]}")
        if name not in self.usable:
            raise Veto(f"no tool is named {printable(name, 80)!r}{did_you_mean(name, self.tools)}")
        try:
            parameters = self.usable[name].check(load_object(parameters_json, "parameters_json"))
        except (DataError, Rejection) as error:
            raise Veto(f"invalid parameters: {error}") from None
        return self.tools[name], parameters


def marked_tools(body: object) -> Toolbox:
    tools = {}
    for attribute, mark in marks_of(type(body)).items():
        if isinstance(mark, ToolMark):
            method = _method(body, attribute)
            signature = Signature(method)
            tools[mark.name or attribute] = BodyTool(
                signature.call,
                summary(inspect.getdoc(method)),
                signature.schema,
                mark.long,
                mark.timeout_s,
                mark.concurrent,
                mark.halts_itself,
                stoppable=mark.long or overrides(body, "on_stop"),
                **model_keys(mark),
            )
    toolbox = Toolbox(tools)
    for name, why in toolbox.unusable.items():
        raise ConfigError(f"{type(body).__name__}.{name} cannot be a tool: {why}")
    return toolbox


def marked_reflexes(body: object, tools: Mapping[str, BodyTool]) -> list[tuple[ReflexMark, Reflex]]:
    reflexes = []
    for attribute, mark in marks_of(type(body)).items():
        if not isinstance(mark, ReflexMark):
            continue
        where, method = f"{type(body).__name__}.{attribute}", _method(body, attribute)
        try:
            inspect.signature(method).bind("tool", {})
        except TypeError:
            raise ConfigError(f"{where}: a reflex must take (self, tool, parameters)") from None
        for name in mark.tools:
            if tools and name not in tools:  # with none, they are still to come
                raise ConfigError(
                    f"{where} guards {name!r}, but the body has no such tool"
                    f"{did_you_mean(name, tools)}"
                )
        reflexes.append((mark, method))
    return reflexes


def _method(body: object, attribute: str) -> Callable[..., Any]:
    method: object = getattr(body, attribute)
    if not callable(method):
        raise ConfigError(
            f"{type(body).__name__}.{attribute} is hidden by a value with the same name: "
            "rename one of them"
        )
    return method
