import pytest

from plexa_ros.bodies.http import replies
from plexa_ros.bodies.outcomes import OutcomeUnknown, ToolError, Veto
from plexa_ros.core.errors import DataError
from plexa_ros.core.events import Priority
from plexa_ros.system.endpoint import Response


def said(text, status=200):
    return Response(status, {}, text)


@pytest.mark.parametrize("text", ['{"ok": true}', '{"status": "OK"}', '{"uptime": 3}', "OK", ""])
def test_healthy(text):
    assert replies.check_health(said(text)) is None


@pytest.mark.parametrize("text", ['{"ok": false}', '{"status": "down"}', "false", '{"ok": tr'])
def test_not_healthy(text):
    with pytest.raises(DataError):
        replies.check_health(said(text))


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ('{"ok": true, "result": 3}', 3),
        ('{"x": 1, "error": 0.02}', {"x": 1, "error": 0.02}),
        ("done", "done"),
        ("", None),
    ],
)
def test_a_call_that_succeeded(text, result):
    assert replies.read_result(said(text)) == result


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        (said('{"ok": false}'), ToolError),
        (said('{"ok": true, "result": {"success": false}}'), ToolError),
        (said('{"error": "jammed"}'), ToolError),
        (said('{"status": "failed"}'), ToolError),
        (said("Traceback", 500), ToolError),
        (said("", 307), ToolError),
        (said('{"status": "vetoed", "message": "too steep"}', 409), Veto),
        (said("", 504), OutcomeUnknown),
        (said('{"status": "running"}'), OutcomeUnknown),
    ],
)
def test_a_call_that_did_not(response, outcome):
    with pytest.raises(outcome):
        replies.read_result(response)


def test_a_flawed_event_is_kept_and_spoils_no_other():
    text = '{"events": [{"type": "a", "priority": 9, "payload": 1}, {"x": 1}, "b"]}'
    assert list(replies.read_events(said(text))) == [
        ("a", {"value": 1}, Priority.HIGH, "9 is not a priority"),
        ("unnamed", {"x": 1}, Priority.NORMAL, "an event has no type"),
        ("b", {}, Priority.NORMAL, ""),
    ]


def test_state_may_come_without_its_wrapper():
    assert replies.read_state(said('{"x": 1}')) == ({"x": 1}, {})
