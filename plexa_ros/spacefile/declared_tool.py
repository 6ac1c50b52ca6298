"""A declared tool: its parameters, and the topic, service or action behind it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from plexa_ros.core.conditions.condition import Condition, ResultCondition
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.settings import Section
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.tools.model import ToolModel, model_keys, read_model
from plexa_ros.core.tools.schemas import normalized
from plexa_ros.core.tools.tool import MAX_TIMEOUT_S
from plexa_ros.core.tools.validation import spelt_truth
from plexa_ros.spacefile.value_types import (
    ActionType,
    Description,
    FieldName,
    Location,
    MessageType,
    MisplacedError,
    OneOrMore,
    OrEmpty,
    RosName,
    ServiceType,
    placeholder,
)

MAX_PUBLISH_S = 3600
VELOCITIES = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
_DEFAULT_MAX_LENGTH = 200

Template = Annotated[dict[str, Any], OrEmpty]


def _seconds(given: Any) -> float | str:
    if placeholder(given):
        return str(given)
    try:
        if 0 <= float(given) <= MAX_PUBLISH_S:
            return float(given)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ConfigError(f"must be $name, or a number of seconds up to {MAX_PUBLISH_S}")


class Publish(Section):
    topic: RosName
    type: MessageType
    message: Template = {}


class TimedPublish(Publish):
    for_s: Annotated[float | str, PlainValidator(_seconds)] | None = None
    rate_hz: float = Field(10, ge=0.1, le=200)

    @model_validator(mode="after")
    def _ends(self) -> "TimedPublish":
        if self.for_s is None and "rate_hz" in self.model_fields_set:
            raise ConfigError("`rate_hz` needs `for_s`, so that the publishing ends")
        return self


class ServiceCall(Section):
    name: RosName
    type: ServiceType
    request: Template = {}


class ActionCall(Section):
    name: RosName
    type: ActionType
    goal: Template = {}


class StopStep(Section):
    publish: Publish | None = None
    service: ServiceCall | None = None
    success_when: ResultCondition | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> "StopStep":
        if (self.publish is None) == (self.service is None):
            raise ConfigError(
                "a stop needs either `publish` or `service`. For several steps, write a list."
            )
        if self.success_when and (self.publish or self.success_when.args):
            raise MisplacedError(
                ("success_when",), "in a stop, this condition can read only a service's `result`"
            )
        sent = {key: dict(value) for key, value in self if isinstance(value, Section)}
        for location, name in placeholders_in(sent, ()):
            if name != "now":
                raise MisplacedError(
                    location, f"a stop has no parameters, so it cannot use ${name}"
                )
        return self


def _listed(given: Any) -> Any:
    """A single step is checked here, so that the place of its fault has no list index."""
    return [StopStep.model_validate(given)] if isinstance(given, dict) else given or ()


Stop = Annotated[tuple[StopStep, ...], BeforeValidator(_listed)]


class ToolSpec(Section):
    description: Description = ""
    parameters: Annotated[dict[FieldName, dict[str, Any]], OrEmpty] = {}
    publish: TimedPublish | None = None
    service: ServiceCall | None = None
    action: ActionCall | None = None
    require: Condition | None = None
    success_when: ResultCondition | None = None
    abort_is_success_when: ResultCondition | None = None
    result_fields: Annotated[tuple[str, ...], OneOrMore] = ()
    despite: tuple[str, ...] = ()
    stop: Stop = ()  # an empty list says that it needs none
    timeout_s: float | None = Field(None, gt=0, le=MAX_TIMEOUT_S / 2)
    needs: Any = None
    changes: Any = None
    reveals: Any = None

    @cached_property
    def model(self) -> ToolModel | None:
        return read_model(model_keys(self), self.parameter_schema)

    @cached_property
    def parameter_schema(self) -> dict[str, Any]:
        """As JSON Schema: what the model sees."""
        return parameters_schema(self.parameters)

    @property
    def named_values(self) -> dict[str, dict[str, Any]]:
        return {name: p["values"] for name, p in self.parameters.items() if "values" in p}

    @property
    def needs_stop(self) -> bool:
        """It leaves the robot moving unless something else is sent."""
        publish = self.publish
        return publish is not None and (publish.for_s is not None or publish.type in VELOCITIES)

    @property
    def is_long(self) -> bool:
        return bool(self.action or (self.publish and self.publish.for_s is not None))

    @property
    def moves(self) -> bool:
        return self.is_long or self.needs_stop or bool(self.stop)

    @property
    def may_move(self) -> bool:
        """Only `stop: []` says that it does not."""
        return bool(self.stop) or "stop" not in self.model_fields_set

    @property
    def result_conditions(self) -> dict[str, ResultCondition]:
        return {key: value for key, value in self if isinstance(value, ResultCondition)}

    def placeholders(self) -> Iterator[tuple[Location, str]]:
        for key in ("publish", "service", "action"):
            if call := getattr(self, key):
                yield from placeholders_in(dict(call), (key,))

    @model_validator(mode="before")
    @classmethod
    def _skips_an_emptied_stop(cls, given: Any) -> Any:
        """A `stop` whose steps are commented out reads as null, and counts as not given."""
        if isinstance(given, dict) and given.get("stop") is None:
            return {key: value for key, value in given.items() if key != "stop"}
        return given

    @model_validator(mode="after")
    def _is_whole(self) -> "ToolSpec":
        if [self.publish, self.service, self.action].count(None) != 2:
            raise ConfigError("a tool needs exactly one of `publish`, `service` and `action`")
        for key in ("success_when", "result_fields"):
            if getattr(self, key) and self.publish:
                raise MisplacedError((key,), "only a service or an action has a result")
        if self.abort_is_success_when and not self.action:
            raise MisplacedError(("abort_is_success_when",), "only an action can be aborted")
        properties = self.parameter_schema["properties"]
        used = list(self.placeholders())
        used += [
            ((key,), n) for key, each in self if isinstance(each, Condition) for n in each.args
        ]
        for location, name in used:
            if name not in properties and name != "now":
                cause = f"there is no parameter {name!r}{did_you_mean(name, properties)}"
                raise MisplacedError(location, cause)
        for name, schema in properties.items():
            if self.needs_stop and not _is_bounded(schema):
                raise MisplacedError(
                    ("parameters", name),
                    "this tool moves the robot, so give `min` and `max` here",
                )
        if self.publish and (seconds := placeholder(self.publish.for_s)):
            schema = properties.get(seconds.name, {})
            if not self._is_always_given(seconds.name) or not (
                seconds.name in self.named_values or schema["type"] in ("number", "integer")
            ):
                cause = "must name a number that is required or has a default"
                raise MisplacedError(("publish", "for_s"), cause)
        return self

    @model_validator(mode="after")
    def _has_sound_model(self) -> "ToolSpec":
        for key, given in model_keys(self).items():
            try:
                read_model({key: given}, self.parameter_schema)
            except ConfigError as error:
                raise MisplacedError((key,), str(error).removeprefix(f"in {key}, ")) from None
        return self

    def _is_always_given(self, name: str) -> bool:
        schema = self.parameter_schema
        return name in schema.get("required", ()) or "default" in schema["properties"].get(name, ())


def parameters_schema(parameters: dict[str, dict[str, Any]]) -> dict[str, Any]:
    parts = {name: _parameter(name, given) for name, given in parameters.items()}
    return normalized({"type": "object", "properties": parts})


def _parameter(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Required unless it has a default, so that no field is left at zero by accident."""
    part = dict(given)
    try:
        if name == "now":
            raise ConfigError("$now is the current time: give the parameter another name")
        if "values" in part:
            values = part.pop("values")
            if not isinstance(values, dict) or not values or "enum" in part:
                raise ConfigError(
                    "`values` must map each name to its value, and cannot be used with `enum`"
                )
            part |= {"type": "string", "enum": list(values)}
        required = spelt_truth(part.get("required", "default" not in part))
        if not isinstance(required, bool):
            raise ConfigError("`required` must be true or false")
        part["required"] = required and "default" not in part
        schema = normalized({"type": "object", "properties": {name: part}})["properties"][name]
        if schema.get("type") not in ("number", "integer", "string", "boolean", "array"):
            raise ConfigError("give a `type`: number, integer, string, boolean or array")
    except ConfigError as error:
        cause = str(error).replace(f"parameters.{name} ", "it ")
        raise MisplacedError(("parameters", name), cause) from None
    if schema["type"] in ("string", "array") and "enum" not in schema:
        part.setdefault(
            "maxLength" if schema["type"] == "string" else "maxItems", _DEFAULT_MAX_LENGTH
        )
    return part


def _is_bounded(schema: dict[str, Any]) -> bool:
    if schema.get("type") == "array":
        return isinstance(schema.get("items"), dict) and _is_bounded(schema["items"])
    if schema.get("type") in ("string", "boolean") or schema.keys() & {"enum", "const"}:
        return True
    return all(schema.keys() & {end.lower(), f"exclusive{end}"} for end in ("Minimum", "Maximum"))


def placeholders_in(template: Any, location: Location) -> Iterator[tuple[Location, str]]:
    if isinstance(template, (dict, list)):
        for key, inner in template.items() if isinstance(template, dict) else enumerate(template):
            yield from placeholders_in(inner, (*location, key))
        return
    try:
        found = placeholder(template)
    except ConfigError as error:
        raise MisplacedError(location, str(error)) from None
    if found:
        yield location, found.name
