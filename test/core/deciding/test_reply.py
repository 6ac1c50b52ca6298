import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plexa_ros.core.deciding.reply import read_reply
from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Decision
from plexa_ros.core.jsontext import dump
from plexa_ros.core.plans.steps import CallStep, Plan, Together
from plexa_ros.core.situation import Catalog
from test.core.prompt.worlds import offer

PARAMETERS = {"speed": {"type": "number", "min": 0, "max": 1}, "label": {"type": "string"}}
CATALOG = Catalog({"fan": offer(spin={"parameters": PARAMETERS}, wait={})})
SPIN = '{"target_body": "fan", "tool": "spin", "parameters": {"speed": 0.5}}'
OTHER = '{"tool": "fan.spin", "parameters": {"speed": 1}}'
SPINNING = Decision("call", "fan", "spin", {"speed": 0.5})


def read(text, *tool_calls):
    return read_reply(text, CATALOG, tool_calls)


def refusal(text, *tool_calls):
    with pytest.raises(Rejection) as raised:
        read(text, *tool_calls)
    return raised.value


@pytest.mark.parametrize(
    "text",
    [
        SPIN,
        '{"call": {"fan.spin": {"speed": 0.5}}}',
        '{"call": {"spin": {"speed": 0.5}}}',
        '{"tool": "spin", "parameters": {"speed": 0.5}}',
        '{"plan": [{"spin": {"speed": 0.5}}]}',
        '{"tool": "fan.spin", "parameters": {"speed": 0.5}, "target_body": null}',
        '{"target_body": "fan", "tool": "fan.spin", "parameters": {"speed": 0.5}}',
        '{"name": "fan.spin", "arguments": "{\\"speed\\": 0.5}"}',
        f"\n```json\r\n{SPIN}\r\n```\n",
        f"```\n{SPIN}\n```",
        f"<tool_call>\n{SPIN}\n</tool_call>",
        f"<think>maybe {OTHER}</think>{SPIN}",
        f"<think>a</think>\n<thinking>{OTHER}</thinking>\n```json\n{SPIN}\n```",
        f"maybe {OTHER}\n</think>\n\n{SPIN}",
    ],
)
def test_every_usual_spelling_of_a_call_is_read(text):
    assert read(text) == SPINNING


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        (
            '{"call": {"wait": {}}, "reason": " all is well "}',
            Decision("wait", rationale="all is well"),
        ),
        ('{"call": "finish"}', Decision("finish")),
        ('{"tool": "give_up", "parameters": {}}', Decision("give_up")),
        ('{"call": {"cancel": {"body": "fan"}}}', Decision("cancel", "fan")),
        ('{"target_body": "fan", "tool": "wait"}', Decision("call", "fan", "wait")),
        ('{"call": {"look_up": {"query": "a"}}}', Decision("call", "", "look_up", {"query": "a"})),
        (
            '{"call": {"finish": {"answer": "It is\\nred."}}}',
            Decision("finish", rationale="It is red."),
        ),
        (
            '{"call": {"ask": {"question": "Which?"}}}',
            Decision("call", "", "ask", {"question": "Which?"}),
        ),
        ('{"call": {"note": {"text": "Keys"}}}', Decision("call", "", "note", {"text": "Keys"})),
        ('{"tool": "oven.heat"}', Decision("call", "oven", "heat")),
    ],
)
def test_the_brains_own_actions_are_told_from_tools(text, decision):
    assert read(text) == decision


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("<think>hm</think> ", "empty"),
        ("I have put the block in the box. Task finished!", "prose"),
        (f"I must not send {SPIN}", "prose"),
        (f"Never this:\n```json\n{SPIN}\n```", "prose"),
        (f"{SPIN} would be unsafe", "goes on"),
        (f"{SPIN}\n{OTHER}", "goes on"),
        (f"```json\n{SPIN}\n```\n```json\n{OTHER}\n```", "goes on"),
        (f"[{SPIN}]", "array"),
        (f"[{SPIN}, {OTHER}]", "array"),
        (f"<think>{SPIN}", "still thinking"),
        (SPIN[:-3], "cut short"),
        ('{"tool": "wait", "tool": "fan.spin"}', "twice"),
        ('{"tool": "wait", "name": "fan.spin"}', "twice"),
        ('{"tool": "fan.spin", "parameters": {"speed": 0, "speed": 1}}', "twice"),
        ('{"tool": "fan.spin", "speed": 1}', "'speed' is not understood"),
        ('{"call": {"fan.spin": {}, "wait": {}}}', "exactly one"),
        ('{"call": {"wait": {}}, "tool": "fan.spin"}', "exactly one"),
        ('{"tool": ["fan.spin"]}', "strings"),
        ('{"tool": "fan.spin", "parameters": [1]}', "object"),
        ('{"tool": "finish", "parameters": {"success": false}}', "finish takes"),
        pytest.param("[" * 100_000, "cannot be read", id="deep"),
        pytest.param('{"tool": ' + "9" * 5000 + "}", "cannot be read", id="long number"),
        pytest.param(" " * 300_000 + SPIN, "limit", id="large"),
        ('{"tool": "fan.spin", "parameters": {"label": "\\ud800"}}', "cannot be read"),
    ],
)
def test_what_is_ambiguous_is_refused_with_how_to_mend_it(text, cause):
    rejection = refusal(text)
    assert rejection.reason == "invalid_intent"
    assert cause in rejection.detail
    assert "one JSON object" in rejection.detail


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{}", "missing_target_body"),
        ('{"tool": "cancel"}', "missing_target_body"),
        ('{"tool": ".spin"}', "missing_target_body"),
        ('{"target_body": "fan"}', "missing_tool"),
        ('{"tool": "fan"}', "missing_tool"),
    ],
)
def test_a_missing_name_has_its_own_reason(text, reason):
    assert refusal(text).reason == reason


def test_a_native_call_by_the_short_name_that_the_prompt_shows_is_read():
    assert read("", ("spin", {"speed": 0.5})) == SPINNING


def test_a_short_name_that_two_bodies_share_is_refused():
    catalog = Catalog({"left": offer(grasp={}), "right": offer(grasp={})})
    with pytest.raises(Rejection, match=r"left\.grasp or right\.grasp"):
        read_reply('{"call": {"grasp": {}}}', catalog)


def test_thinking_tags_inside_a_string_are_text():
    label = f"</think>\n{OTHER} <think>"
    reply = json.dumps({"tool": "fan.spin", "parameters": {"label": label}})
    assert read(reply).parameters == {"label": label}


def test_numbers_as_strings_follow_the_tools_types():
    tool = CATALOG.bodies["fan"].tools["spin"]
    decision = read('{"call": {"fan.spin": {"speed": "0.3", "label": "007"}}}')
    assert tool.check(decision.parameters) == {"speed": 0.3, "label": "007"}
    with pytest.raises(Rejection, match="speed"):
        tool.check(read('{"call": {"fan.spin": {"speed": "3"}}}').parameters)


@pytest.mark.parametrize("arguments", [{"speed": 0.5}, '{"speed": 0.5}'])
def test_a_native_tool_call_is_read(arguments):
    assert read("", ("fan.spin", arguments)) == SPINNING
    assert read(SPIN, ("fan.spin", arguments)) == SPINNING
    assert read("It is hot.", ("fan.spin", arguments)).rationale == "It is hot."


def test_native_calls_that_are_several_or_disagree_with_the_text_are_refused():
    call = ("fan.spin", {"speed": 0.5})
    assert "2 calls" in refusal("", call, call).detail
    assert "two different calls" in refusal(OTHER, call).detail
    assert "twice" in refusal("", ("fan.spin", '{"speed": 0, "speed": 1}')).detail


def test_a_reason_is_one_short_printable_line():
    rationale = read(json.dumps({"tool": "wait", "reason": "\x1b[2J\n" + "a" * 9000})).rationale
    assert rationale.isprintable()
    assert len(rationale) < 400


WORDS = st.sampled_from(
    [
        *("call", "tool", "name", "target_body", "parameters", "arguments", "reason", "body"),
        *("fan", "spin", "fan.spin", "wait", "cancel", "finish", "look_up", ".", "", "{}"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
PIECES = st.sampled_from(
    [
        SPIN,
        OTHER,
        "<think>",
        "</think>",
        "```json",
        "```",
        "<tool_call>",
        "</tool_call>",
        *'\n{}[",\\',
    ]
)
REPLIES = VALUES.map(json.dumps) | st.lists(PIECES | st.text(max_size=5), max_size=8).map("".join)


@settings(max_examples=1000, deadline=None)
@given(REPLIES, st.lists(st.tuples(WORDS, VALUES), max_size=1))
def test_any_reply_is_a_decision_that_can_be_sent_or_a_short_rejection(text, tool_calls):
    try:
        decision = read(text, *tool_calls)
    except Rejection as rejection:
        assert rejection.detail.isprintable()
        assert len(rejection.detail) < 600
    else:
        assert isinstance(decision.parameters, dict)
        assert bool(decision.tool) == (decision.action == "call")
        assert dump([decision.target_body, decision.tool, decision.parameters, decision.rationale])


@settings(max_examples=300, deadline=None)
@given(st.lists(PIECES, max_size=3), st.lists(PIECES, max_size=3), st.lists(PIECES, max_size=3))
def test_of_two_calls_the_first_never_runs_and_the_second_only_after_thinking(
    before, between, after
):
    pieces = [piece for piece in (*before, "FIRST", *between, "SECOND", *after) if piece != OTHER]
    text = "".join(pieces).replace("FIRST", OTHER).replace("SECOND", SPIN)
    with suppress(Rejection):
        assert read(text) == SPINNING
        assert "</think>" in text


def test_no_cut_of_a_reply_is_a_command():
    reply = f"<think>{OTHER}</think>```json\n{SPIN}\n```"
    assert all(refusal(reply[:length]) for length in range(len(reply)))


STEP = CallStep("fan", "spin", {"speed": 0.5})
KEYED = '{"spin": {"speed": 0.5}}'


@pytest.mark.parametrize(
    ("entries", "plan"),
    [
        (f"{SPIN}, {KEYED}", Plan((STEP, STEP))),
        (f'{KEYED}, {{"wait": {{}}}}', Plan((STEP,))),
        (f'{KEYED}, {{"wait": {{}}}}, {KEYED}, {{"finish": {{}}}}', Plan((STEP,))),
        (f'{KEYED}, {{"finish": {{"answer": "Done."}}}}', Plan((STEP,), True, "Done.")),
        (
            f'{{"together": [[{SPIN}, {KEYED}], [{{"target_body": "arm", "tool": "open"}}]]}}',
            Plan((Together(((STEP, STEP), (CallStep("arm", "open"),))),)),
        ),
    ],
)
def test_a_plan_is_read_with_its_branches_and_its_end(entries, plan):
    decision = read(f'{{"plan": [{entries}]}}')
    assert decision.action == "plan"
    assert (decision.plan.steps, decision.plan.finishes) == (plan.steps, plan.finishes)
    assert decision.plan.answer == plan.answer


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"plan": []}', "one or more calls"),
        (f'{{"plan": {KEYED}}}', "one or more calls"),
        ('{"plan": ["spin"]}', "must be one call"),
        (f'{{"plan": [{{"plan": [{KEYED}], "reason": ""}}]}}', "must be one call"),
        (f'{{"plan": [{KEYED}], "call": {KEYED}}}', "a plan and a call"),
        (f'{{"plan": [{{"finish": {{}}}}, {KEYED}]}}', "finish cannot be at that place"),
        (f'{{"plan": [{KEYED}, {{"give_up": {{}}}}]}}', "give_up cannot be at that place"),
        ('{"plan": [{"together": [[{"finish": {}}]]}]}', "finish cannot be at that place"),
        ('{"plan": [{"together": {}}]}', "a list of branches"),
        (f'{{"plan": [{{"together": [{KEYED}]}}]}}', "one or more calls"),
    ],
)
def test_an_unclear_plan_is_refused(text, cause):
    assert cause in refusal(text).detail
