"""Writes a journalled intent as a file with one case."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from plexa_ros.cli.survey.drafting.entries import flow
from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.cli.testing.case_file import MAX_EARLIER_CALLS, CaseFile, StandIn
from plexa_ros.cli.testing.rig import GateRig
from plexa_ros.cli.testing.suites import checked_rig
from plexa_ros.cli.testing.verdicts import fate_of
from plexa_ros.core.describe import describe_call
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.jsontext import load_object
from plexa_ros.core.plans.routine_book import RoutineBook
from plexa_ros.core.settings import checked
from plexa_ros.core.text import printable
from plexa_ros.core.world import KnownBody
from plexa_ros.journal.files import reading
from plexa_ros.journal.records import Record, RecordedScene, intent_of
from plexa_ros.spacefile import SpaceFile, load_space_file
from plexa_ros.spacefile.validation import checked_document
from plexa_ros.spacefile.yaml_document import Document

_Sent = deque[tuple[str, float]]  # the tool and the time of each call


def case_text(journal: Path, intent_id: str, config: Path) -> str:
    """It expects what the rules of `config` say today. A comment gives the journal's verdict."""
    space = load_space_file(config)
    with reading(journal) as records:
        record, scene, sent = _moment(records, intent_id)
        bodies = dict(_stand_ins(scene.bodies, space))
        rig = GateRig(space, {name: checked(StandIn, body) for name, body in bodies.items()})
        head, case = {"config": str(config), "bodies": bodies}, _case(record, scene, sent, rig)
        comment = printable(f"# In the journal: {_verdict(record)}")
    # Read back as `plexa test` will read it, so that what is printed is known to run.
    document = Document(Path("the new case"), _text(head, case | {"expect": "allowed"}).encode())
    file = checked_document(document, document.data, CaseFile, document.where)
    rig = checked_rig(document, file, space)
    fate = fate_of(file.cases[0], {}, rig)
    if fate.verdict != "allowed" and not fate.causes:
        raise ConfigError(f"{intent_id} is {fate.verdict}, but by no rule: {fate.detail}")
    case["expect"] = fate.verdict
    for cause in fate.causes[:1]:
        case |= {"by": cause.by, "unknown": cause.unknown}
    return f"{_text(head, case)}  {comment}"


def _moment(records: Iterable[Record], intent_id: str) -> tuple[Record, RecordedScene, _Sent]:
    """Its first pass through the gate, and what came before."""
    scene, sent = RecordedScene(), _Sent(maxlen=MAX_EARLIER_CALLS)
    for record in records:
        scene.follow(record)
        if record["type"] == "header" and not record["continued"]:
            sent.clear()
        elif record["type"] == "ruling" and record["id"] == intent_id:
            if "gate" not in record:
                raise ConfigError(f"the journal has no state for {intent_id}: {_verdict(record)}")
            return record, scene, sent
        elif "gate" in record and record["verdict"] in ("dispatched", "dry_run"):
            sent.append((intent_of(record).name, record["gate"]["now"]))
    raise ConfigError(f"the journal has no intent {intent_id}")


def _verdict(record: Record) -> str:
    return ": ".join(filter(None, (record["verdict"], record["reason"], record["detail"])))


def _stand_ins(bodies: Mapping[str, KnownBody], space: SpaceFile) -> Iterator[tuple[str, Any]]:
    """The tools that only the journal knows."""
    inspection = Inspection(space, with_types=False)
    inspection.inspect_bodies()
    own, book = inspection.tools, RoutineBook(space.named_routines)
    for name, body in bodies.items():
        declared = load_object(body.tools_json, "tools_json")
        tools = {key: declared[key] for key in body.tools if key not in own.get(name, ())}
        if tools and name not in space.state_shapes and not book.has_body(name):
            yield name, {"tools": tools, "stoppable": body.stoppable}


def _case(record: Record, scene: RecordedScene, sent: _Sent, rig: GateRig) -> dict[str, Any]:
    """With only what can bear on a verdict."""
    intent = intent_of(record).with_parameters(record["gate"]["proposed"])
    state = {
        body: {field: v for field, v in reading.values.items() if field in rig.read_state[body]}
        for body, reading in scene.state.items()
        if body in rig.read_state
    }
    now, goal = record["gate"]["now"], record["gate"]["goal"]
    tools = rig.tools_called(intent.name)
    rules = [rule for rule in rig.space.safety if any(map(rule.covers, tools))]
    earlier = [
        {"tool": tool, "seconds_ago": math.floor((now - at) * 1000) / 1000}
        for tool, at in sent
        if tool in rig.tools
        and any(r.rate_limit and r.covers(tool) and now - at < r.rate_limit.per_s for r in rules)
    ]
    return {
        "name": f"{intent.id} {describe_call(intent)}"[:200],
        "state": state,
        "stale": [f"{b}.{f}" for b in state for f in state[b] if f in scene.state[b].stale],
        "goal": None if goal == rig.space.goal else goal,
        "earlier": earlier,
        "tool": intent.name,
        "parameters": intent.parameters,
    }


def _text(head: Mapping[str, Any], case: Mapping[str, Any]) -> str:
    lines = [f"{key}: {flow(value)}" for key, value in head.items() if value]
    given = {k: v for k, v in case.items() if v or (k == "goal" and v is not None)}
    entries = "\n    ".join(f"{key}: {flow(value)}" for key, value in given.items())
    return "\n".join([*lines, "cases:", f"  - {entries}"])
