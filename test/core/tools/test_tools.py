import json
from typing import Literal

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from plexa_ros.core.errors import ConfigError, DataError, Rejection
from plexa_ros.core.tools import schemas
from plexa_ros.core.tools.tool import parse_tools, read_tool

PUSH = {
    "direction": {"type": "string", "enum": ["left", "right"], "required": True},
    "magnitude": {"type": "number", "min": 0, "max": 1, "default": 0.5},
    "gear": {"type": "integer", "enum": [1, 2]},
    "label": {"type": "string"},
    "gently": {"type": "boolean"},
    "any": {"type": "number"},
    "joints": {"type": "array", "items": {"type": "number", "minimum": -3}, "maxItems": 2},
}


def tool(parameters):
    return read_tool("act", {"parameters": parameters})


def refusal(parameters, arguments):
    with pytest.raises(Rejection) as caught:
        tool(parameters).check(arguments)
    assert caught.value.reason == "invalid_parameters"
    return caught.value.detail


@pytest.mark.parametrize(
    ("arguments", "detail"),
    [
        ({"magnitud": 1}, "magnitud is not a parameter; did you mean 'magnitude'"),
        ({"any": json.loads("1e999")}, "finite"),
        ({"any": float("nan")}, "finite"),
        ({"any": 10**400}, "finite"),
        ({"any": "1e999"}, "finite"),
        ({"any": "nan"}, "type number"),
        ({"any": "1,5"}, "type number"),
        ({"magnitude": True}, "type number"),
        ({"magnitude": "1.3"}, "magnitude must be at most 1, not 1.3"),
        ({"gear": 3}, "one of [1, 2]"),
        ({"gear": True}, "type integer"),
        ({"gear": 1.5}, "type integer"),
        ({"label": 7}, "type string"),
        ({"gently": 1}, "type boolean"),
        ({"direction": None}, "type string"),
        ({"joints": [0, -4]}, "joints[1] must be at least -3"),
        ({"joints": [0, 0, 0]}, "at most 2 items"),
    ],
)
def test_a_wrong_parameter_is_named(arguments, detail):
    assert detail in refusal(PUSH, {"direction": "left", **arguments})


def test_text_is_read_as_its_type_and_defaults_are_filled_in():
    arguments = {"direction": "left", "any": "0.3", "label": "007", "gear": 2.0, "gently": None}

    assert json.dumps(tool(PUSH).check(arguments)) == json.dumps(
        {"direction": "left", "any": 0.3, "label": "007", "gear": 2, "magnitude": 0.5}
    )
    assert arguments["any"] == "0.3"
    assert refusal(PUSH, {}) == "direction is required"


class Point(BaseModel):
    x: float = Field(gt=0)
    frame: Literal["map", "odom"] = "map"


class Route(BaseModel):
    points: list[Point]
    home: Point | None = None
    tag: float | str = 0
    span: tuple[int, bool] = (0, False)


def test_a_schema_from_pydantic_is_enforced_at_every_depth():
    schema = Route.model_json_schema()

    assert tool(schema).check({"points": [{"x": "1"}], "tag": "007"}) == {
        "points": [{"x": 1, "frame": "map"}],
        "tag": "007",
        "home": None,
        "span": [0, False],
    }
    assert "points[0].y is not a parameter" in refusal(schema, {"points": [{"x": 1, "y": 2}]})
    assert "home.x must be above 0" in refusal(schema, {"points": [], "home": {"x": 0}})
    assert "$ref" not in json.dumps(tool(schema).schema)


@pytest.mark.parametrize("name", ["type", "properties", "required", "items"])
def test_a_short_form_parameter_may_be_named_like_a_keyword(name):
    assert tool({name: {"type": "number"}}).check({name: "1"}) == {name: 1}


def doubling(levels):
    def pair(n):
        return {"properties": dict.fromkeys("ab", {"$ref": f"#/$defs/{n + 1}"})}  # noqa: RUF024

    definitions = {str(n): pair(n) for n in range(levels)} | {str(levels): {}}
    return {"$defs": definitions, "$ref": "#/$defs/0"}


@pytest.mark.parametrize(
    ("parameters", "why"),
    [
        ({"x": {"type": "number", "maximun": 1}}, "did you mean 'maximum'"),
        ({"x": {"type": "float"}}, "type: 'float', which cannot be enforced; the types are"),
        ({"x": {"type": "string", "max": 1}}, "cannot be enforced on the type string"),
        ({"x": {"type": "number", "max": "1"}}, "cannot be enforced"),
        ({"x": {"min": 2, "max": 1}}, "above its maximum"),
        ({"x": {"max": 1, "default": 2}}, "the default of"),
        ({"x": {"type": "string", "enum": [True]}}, "not of the type"),
        ({"x": {"not": {"const": 1}}}, "'not'"),
        ({"x": {"format": "email"}}, "format"),
        ({"x": {"pattern": "(?=a)"}}, "look-around"),
        ({"x": {"pattern": "((a{99}){99}){99}"}}, "repeats more"),
        ({f"x{n}": {"pattern": f"a{n}"} for n in range(17)}, "16 patterns"),
        ({"x": {"$ref": "other.json"}}, "only a $ref that starts with #/"),
        ({"type": "object", "properties": {"x": {"$ref": "#"}}}, "recursive"),
        ({"type": "object", "required": ["x"]}, "not among its properties"),
        ({"type": "array"}, "type object"),
        (doubling(11), "more parts"),
        (doubling(40), "deeper"),
    ],
)
def test_what_cannot_be_enforced_makes_only_that_tool_unavailable(parameters, why):
    tools, unavailable = parse_tools(json.dumps({"bad": {"parameters": parameters}, "good": {}}))

    assert list(tools) == ["good"]
    assert why in unavailable["bad"]


@pytest.mark.parametrize(
    "declared",
    [{"a.b": {}}, {"a*": {}}, {"a": {"params": {}}}, {"a": {"timeout_s": 0}}, {"a": 1}],
)
def test_a_badly_declared_tool_is_unavailable(declared):
    tools, unavailable = parse_tools(json.dumps(declared))
    assert not tools
    assert unavailable.keys() == declared.keys()


@pytest.mark.parametrize("text", ["[]", "{", json.dumps({f"t{n}": {} for n in range(257)})])
def test_a_bad_list_of_tools_is_an_error(text):
    with pytest.raises(DataError):
        parse_tools(text)


def test_hostile_input_is_refused_and_does_not_hang():
    assert "pattern" in refusal({"x": {"pattern": "^(a+)+$"}}, {"x": "a" * 9000 + "!"})
    options = [{"const": n} for n in range(500)]
    assert "too large" in refusal({"x": {"items": {"anyOf": options}}}, {"x": [499] * 50_000})


SCALARS = st.sampled_from([None, True, False, 0, 1, 2.0, -1.5, "1", "a", "true"])
KEYS = st.sampled_from("ab")
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=2) | st.dictionaries(KEYS, v), max_leaves=4
)
LEAVES = st.sampled_from(
    [
        *({"type": name} for name in ("number", "integer", "string", "boolean", "null")),
        {"min": 0, "default": 1},
        {"type": ["integer", "null"], "exclusiveMaximum": 2},
        {"enum": [1, "a"]},
        {"const": True},
        {"multipleOf": 2},
        {"maxLength": 1},
    ]
)
SCHEMAS = st.recursive(
    LEAVES,
    lambda s: (
        st.fixed_dictionaries({"items": s}, optional={"uniqueItems": st.just(True)})
        | st.dictionaries(st.sampled_from(["anyOf", "oneOf"]), st.lists(s, min_size=1), max_size=1)
        | st.fixed_dictionaries(
            {"properties": st.dictionaries(KEYS, s)}, optional={"required": st.just(["a"])}
        )
    ),
    max_leaves=4,
)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(SCHEMAS, VALUES)
def test_what_passes_is_valid_to_jsonschema_and_passes_again_unchanged(schema, value):
    try:
        checker = tool({"type": "object", "properties": {"x": schema}})
        checked = checker.check({"x": value})
    except (ConfigError, Rejection):
        return

    assert jsonschema.Draft202012Validator(checker.schema).is_valid(checked)
    assert json.dumps(checker.check(checked)) == json.dumps(checked)
    assert tool(checker.schema) == checker


KEYWORDS = st.sampled_from([*sorted(schemas._KEYWORDS), "$ref", "allOf", "min"])
JUNK = st.recursive(
    SCALARS | st.sampled_from(["object", "number", "#/type", float("nan")]),
    lambda j: st.lists(j, max_size=2) | st.dictionaries(KEYWORDS, j, max_size=3),
    max_leaves=6,
)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(JUNK)
def test_any_declaration_gives_a_tool_or_a_reason(junk):
    declared = {"top": {"parameters": junk}, "inner": {"parameters": {"x": junk}}}
    tools, unavailable = parse_tools(json.dumps(declared))

    assert {*tools, *unavailable} == declared.keys()
