"""What an HTTP body's replies mean."""

from collections.abc import Iterator
from typing import Any

from plexa_ros.bodies.outcomes import OutcomeUnknown, ToolError, Veto
from plexa_ros.core import jsontext
from plexa_ros.core.errors import DataError
from plexa_ros.core.events import Priority
from plexa_ros.system.endpoint import Response

_HEALTHY = ("ok", "healthy", "up", "pass", "ready", "running", "alive", "true", "200")
_FAILED = ("failed", "error")
_UNFINISHED = ("running", "unknown")
_LOST_ON_THE_WAY = (408, 502, 504)  # a gateway's word says nothing of what the body did


def check_health(response: Response) -> None:
    said = _json_or_text(response, "/health")
    if isinstance(said, dict):
        said = next((said[key] for key in ("ok", "healthy", "status") if key in said), True)
        is_healthy = str(said).lower() in _HEALTHY
    else:
        is_healthy = said is not False
    if not is_healthy:
        raise DataError(f"/health says {response.complaint}")


def read_discovery(response: Response) -> tuple[dict[str, Any], str]:
    """The tools' declarations, and the body's description."""
    said = jsontext.load_object(response.text, "/discover")
    if not isinstance(said.get("tools"), dict):
        raise DataError('/discover must give {"tools": {"name": {...}}}')
    return said["tools"], str(said.get("description") or "")


def read_state(response: Response) -> tuple[dict[str, Any], dict[str, float]]:
    """The fields, and the ages of those that the server gives one for."""
    said = jsontext.load_object(response.text, "/state")
    if not isinstance(said.get("data"), dict):
        return said, {}
    ages = said.get("ages") or {}
    if not isinstance(ages, dict) or any(type(age) not in (int, float) for age in ages.values()):
        raise DataError('/state must give "ages" as seconds by field')
    return said["data"], ages


def read_events(response: Response) -> Iterator[tuple[str, dict[str, Any], Priority, str]]:
    """Type, payload, priority and what was wrong. A flawed event is kept, as it may be urgent."""
    said = jsontext.load(response.text, "/events") or []
    events = said.get("events", said) if isinstance(said, dict) else said
    if not isinstance(events, list | None):
        raise DataError('/events must give {"events": [...]}')
    for event in events or ():
        fields = event if isinstance(event, dict) else {"type": event}
        kind, payload, flaw = fields.get("type"), fields.get("payload", fields.get("data")), ""
        if not isinstance(kind, str) or not kind:
            kind, payload, flaw = "unnamed", event, "an event has no type"
        try:
            priority = Priority(fields.get("priority") or Priority.NORMAL)
        except ValueError:
            priority, flaw = Priority.HIGH, f"{fields['priority']!r} is not a priority"
        if not isinstance(payload, dict):
            payload = {} if payload is None else {"value": payload}
        yield kind, payload, priority, flaw


def read_result(response: Response) -> Any:
    """What a tool gave. Raises unless the server says that it succeeded."""
    if response.status in _LOST_ON_THE_WAY:
        raise OutcomeUnknown(f"/tool answered {response.status}, and the call may have run")
    try:
        said = _json_or_text(response, "the answer of /tool")
    except DataError as error:
        raise OutcomeUnknown(f"{error}; the call may have run") from None
    fields = said if isinstance(said, dict) else {}
    status = fields.get("status")
    if status == "vetoed":
        raise Veto(response.complaint)
    if not response.is_ok:
        raise ToolError(f"/tool answered {response.status}: {response.complaint}")
    is_denied = _says_no(fields)
    # A number under "error" is a measurement, such as a tracking error.
    has_error = isinstance(fields.get("error"), str | dict) and fields["error"]
    if is_denied or status in _FAILED or has_error:
        raise ToolError(response.complaint)
    if status in _UNFINISHED or response.status == 202:
        raise OutcomeUnknown("/tool answered before the call had ended, so its result is unknown")
    result = fields.get("result", said)
    if _says_no(result):
        raise ToolError(f"/tool reports failure: {result.get('message') or jsontext.dump(result)}")
    return result


def _says_no(data: Any) -> bool:
    flags = ("ok", "success", "successful")
    return isinstance(data, dict) and any(data.get(flag) is False for flag in flags)


def _json_or_text(response: Response, what: str) -> Any:
    """Text that starts as JSON must be whole: a reply with no length can be cut unnoticed."""
    try:
        return jsontext.load(response.text, what)
    except DataError:
        if response.text.lstrip().startswith(("{", "[")):
            raise
        return response.text.strip()
