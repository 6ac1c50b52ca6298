"""Whether a service's reply or an action's result says that the robot succeeded."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from plexa_ros.bodies.declared import interfaces
from plexa_ros.bodies.declared.acting.picking import Picks, picked
from plexa_ros.bodies.declared.summary import whole, whole_if_it_fits
from plexa_ros.bodies.outcomes import OutcomeUnknown, ToolError
from plexa_ros.core.conditions.condition import ResultCondition, Scope
from plexa_ros.core.jsontext import dump
from plexa_ros.core.places.site import NO_SITE, Site
from plexa_ros.spacefile import Location, MisplacedError

_FLAGS = ("success", "successful", "ok", "result")
_CODE = re.compile(r"(\w+_)?(status|code)|error(_id)?|result|val")  # `val` is MoveIt's
_SUCCESS = ("SUCCESS", "SUCCESSFUL", "NONE")
_EXPLANATION = re.compile(r"(\w+_)?(message|msg|reason)|error(_string)?")


class Judge:
    """Judges one call. Each method gives the call's result, or raises."""

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Any],
        success_when: ResultCondition | None = None,
        abort_is_success_when: ResultCondition | None = None,
        *,
        picks: Picks | None = None,
        site: Site = NO_SITE,
    ) -> None:
        self._name = name
        self._parameters = parameters
        self._picks = picks or {}
        self._site = site
        self._success_when = success_when
        self._abort_is_success_when = abort_is_success_when

    def accept(self, result: Any) -> Any:
        if condition := self._success_when:
            scope = self._scope(result)
            if why := condition.why_unmet(scope):
                if condition.evaluate(scope) is not False:
                    raise OutcomeUnknown(f"{self._name} ended, but its success_when {why}")
                raise ToolError(f"{self._name} reports failure: {self._account(result)} ({why})")
        elif failure := next(_failures(result, {}), None):
            raise ToolError(f"{self._name} reports failure: {failure}")
        return self.shown(result)

    def accept_abort(self, result: Any) -> Any:
        """It ignores `success_when`, since a server that crashed aborts with every code at zero."""
        condition = self._abort_is_success_when
        if not (condition and condition.evaluate(self._scope(result)) is True):
            raise ToolError(f"{self._name} aborted the goal: {self._account(result)}")
        return self.shown(result)

    def shown(self, result: Any) -> Any:
        return whole_if_it_fits(picked(result, self._picks))

    def _account(self, result: Any) -> str:
        return next(_failures(result, {}), None) or dump(self.shown(result))

    def _scope(self, result: Any) -> Scope:
        return Scope(args=self._parameters, result=whole(result), site=self._site)


def check_fields(condition: ResultCondition, kind: Any, where: Location) -> None:
    """Raises MisplacedError if it reads a field that a result of this type cannot have."""
    for root, *steps in condition.paths:
        if root != "result":
            continue
        field_type = ""
        for step in steps:
            inner = interfaces.message_class(field_type) if field_type else kind
            listed = interfaces.list_type(field_type)
            if listed and isinstance(step, int):
                field_type = listed.item
            elif inner and isinstance(step, str) and field_type not in interfaces.TIMES:
                field_type = interfaces.field_type(inner, step, where)
            else:
                raise MisplacedError(where, f"a {field_type} has no {step!r}")


def _failures(message: Any, outer_codes: Mapping[str, int]) -> Iterator[str]:
    """A nested code with no constant of its own follows the outer field of the same name."""
    kind: Any = type(message)
    fields = interfaces.fields_of(kind)
    codes = {**outer_codes, **_success_codes(kind)}
    signs = [f"{name} is false" for name in _FLAGS if getattr(message, name, None) is False]
    for name, success in codes.items():
        if type(code := getattr(message, name, None)) is int and code != success:
            signs.append(f"{name} is {_constant_name(kind, code) or code}")
    if signs:
        texts = (getattr(message, name) for name in fields if _EXPLANATION.fullmatch(name))
        said = next((text for text in texts if text and isinstance(text, str)), "")
        coded = ", ".join(sign for sign in signs if not (said and sign.endswith("false")))
        yield f"{said} ({coded})" if said and coded else said or coded
    for name, field_type in fields.items():
        if "/" in field_type:
            value = getattr(message, name)
            for inner in value if interfaces.list_type(field_type) else [value]:
                yield from _failures(inner, codes)


@cache
def _success_codes(kind: Any) -> dict[str, int]:
    constants, codes = _constants(kind), {}
    for field in filter(_CODE.fullmatch, interfaces.fields_of(kind)):
        prefixes = (f"{field.upper()}_", "ERROR_" if "code" in field else "", "")
        names = (prefix + word for prefix in prefixes for word in _SUCCESS)
        if name := next((name for name in names if name in constants), None):
            codes[field] = constants[name]
    return codes


@cache
def _constants(kind: Any) -> dict[str, int]:
    names = (name for name in vars(type(kind)) if name.isupper() and "__" not in name)
    return {name: value for name in names if type(value := getattr(kind, name)) is int}


def _constant_name(kind: Any, code: int) -> str:
    names = [name for name, value in _constants(kind).items() if value == code]
    return names[0] if len(names) == 1 else ""
