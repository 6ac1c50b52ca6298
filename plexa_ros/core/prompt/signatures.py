"""A tool's JSON Schema, as a signature to read and as a shape to decode by."""

from typing import Any

from plexa_ros.core.prompt.values import ValueWriter

Schema = dict[str, Any]

_MAX_TEXT_CHARS = 1000
_SHORT_TYPE_CHARS = 24
_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
_OTHER_RULES = (
    *("minItems", "maxItems", "uniqueItems", "minLength", "maxLength"),
    *("minProperties", "maxProperties", "multipleOf", "pattern", "format", "default"),
)


def signature(
    schema: Schema, writer: ValueWriter, *, described: bool, said: dict[str, str] | None = None
) -> str:
    """An object's members, such as `x: number -1..1, mode?: "fast"|"slow"`.

    `said` holds each name's last type in a list of tools, so that a long one is not repeated.
    """
    required, parts = schema.get("required", ()), []
    for name, member in _members(schema):
        kind = _type(member, writer, described)
        is_repeat = said is not None and said.get(name) == kind and len(kind) > _SHORT_TYPE_CHARS
        if said is not None:
            said[name] = kind
        shown = "as above" if is_repeat else kind
        parts.append(f"{writer.name(name)}{'' if name in required else '?'}: {shown}")
    return ", ".join(parts)


def _members(schema: Schema) -> list[tuple[str, Any]]:
    """The required ones first: a decoder may skip an optional key that precedes a required one."""
    required = schema.get("required", ())
    return sorted(schema.get("properties", {}).items(), key=lambda item: item[0] not in required)


def _type(schema: Schema | bool, writer: ValueWriter, described: bool) -> str:
    if isinstance(schema, bool):
        return "any" if schema else "nothing"

    def inner(part: Schema | bool) -> str:
        return _type(part, writer, described)

    kind = schema.get("type", "any")
    if choices := _choices(schema):
        text = "|".join(_literal(choice, writer) for choice in choices)
    elif branches := _branches(schema):
        text = "|".join(map(inner, branches))
    elif "properties" in schema:
        text = f"{{{signature(schema, writer, described=described)}}}"
    elif isinstance(schema.get("additionalProperties"), dict):
        text = f"{{any key: {inner(schema['additionalProperties'])}}}"
    elif "prefixItems" in schema:
        text = f"[{', '.join(map(inner, schema['prefixItems']))}]"
    elif "items" in schema:
        text = f"[{inner(schema['items'])}, ...]"
    else:
        text = kind if isinstance(kind, str) else "|".join(kind)
    words = [text, *_bounds(schema)]
    words += [
        f"{rule}={_literal(schema[rule], writer)}"
        for rule in _OTHER_RULES
        if schema.get(rule) is not None
    ]
    if described and (description := schema.get("description")):
        words.append(f"({writer.text(one_line(description), _MAX_TEXT_CHARS)})")
    return " ".join(words)


def shape(schema: Schema | bool) -> Schema:
    """Without bounds: a decoder that enforces -90..90 turns -170 into -17."""
    if isinstance(schema, bool):
        return {}
    kept = {"type": schema["type"]} if "type" in schema else {}
    if choices := _choices(schema):
        kept["enum"] = choices
    elif branches := _branches(schema):
        return {"anyOf": [shape(branch) for branch in branches]}
    elif "properties" in schema:
        kept["properties"] = {name: shape(part) for name, part in _members(schema)}
        kept["required"] = list(schema.get("required", ()))
        kept["additionalProperties"] = schema.get("additionalProperties", False) is not False
    elif "prefixItems" in schema:
        parts = [*schema["prefixItems"], *filter(None, [schema.get("items")])]
        kept["items"] = {"anyOf": [shape(part) for part in parts]}
    elif isinstance(schema.get("items"), dict):
        kept["items"] = shape(schema["items"])
    return kept


def closed_object(properties: Schema, required: list[str] | None = None) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required is None else required,
        "additionalProperties": False,
    }


def one_line(description: object) -> str:
    return " ".join(str(description).split())


def _choices(schema: Schema) -> list[Any]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def _branches(schema: Schema) -> list[Any]:
    if "type" in schema:  # beside a type they only add conditions, which the gate enforces
        return []
    return list(schema.get("anyOf") or schema.get("oneOf") or ())


def _literal(value: Any, writer: ValueWriter) -> str:
    return _exact(value) if isinstance(value, float) else writer.value(value, _MAX_TEXT_CHARS)


def _exact(number: float) -> str:
    return repr(number).removesuffix(".0")


def _bounds(schema: Schema) -> list[str]:
    given = {key: _exact(schema[key]) for key in _BOUNDS if type(schema.get(key)) in (int, float)}
    if given.keys() == {"minimum", "maximum"}:
        return [f"{given['minimum']}..{given['maximum']}"]
    return [f"{_BOUNDS[key]}{bound}" for key, bound in given.items()]
