"""Runs a journal's intents through the gate again, under other settings."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from plexa_ros.core.effects import RELOAD_NOTICE
from plexa_ros.core.gate.gate import PYTHON_RULE, Facts, Finding, Gate
from plexa_ros.core.intents import Intent
from plexa_ros.core.settings import Settings
from plexa_ros.journal.records import Record, RecordedScene, intent_of

_PASSES = "dispatched"


@dataclass(frozen=True, slots=True)
class Change:
    intent: Intent
    time: float
    before: str
    after: str
    detail: str
    plan: Intent | None = None  # or the routine, if the intent is one of its steps


class Replay:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._longest_window_s = max(
            (rule.rate_limit.per_s for rule in settings.safety if rule.rate_limit), default=0
        )
        self._scene = RecordedScene()
        self._gate = Gate(settings)
        self._blind_until: float | None = None  # rate limits may count calls that are not on file
        self._dropped = -1
        self._settled: set[str] = set()  # changed at their first check, so the next is moot
        self._running: dict[str, Record] = {}  # the rulings of what has no result yet
        self.checked = self.reloads = 0

    def changes(self, records: Iterable[Record]) -> Iterator[Change]:
        for record in records:
            self._scene.follow(record)
            if record["type"] == "header":
                self._start(record)
            elif record.get("kind") == RELOAD_NOTICE:
                self.reloads += 1
            elif record["type"] == "result":
                self._running.pop(record["id"], None)
            elif record["type"] == "ruling":
                if record["verdict"] == _PASSES:
                    self._running[record["id"]] = record
                if change := self._recheck(record):
                    yield change

    def _start(self, header: Record) -> None:
        if not header["continued"]:
            self._gate, self._blind_until = Gate(self._settings), -math.inf
        elif header["dropped"] != self._dropped:
            self._blind_until = None
        self._dropped = header["dropped"]

    def _recheck(self, record: Record) -> Change | None:
        was_settled = record["id"] in self._settled
        self._settled.discard(record["id"])
        if "gate" not in record:
            return None
        if was_settled:
            if record["verdict"] == "awaiting_approval":
                self._settled.add(record["id"])
            return None

        self.checked += 1
        gate, scene = record["gate"], self._scene
        facts = Facts(gate["now"], scene.bodies, scene.state, gate["goal"], gate["stopped"])
        facts.busy, facts.approved = gate["busy"], frozenset(gate["approved"])
        if self._blind_until is None:
            self._blind_until = facts.now + self._longest_window_s
        finding = self._gate.check(intent_of(record).with_parameters(gate["proposed"]), facts)

        before, after = _recorded(record), _verdict(finding)
        if self._is_beyond_replay(record, finding, self._blind_until):
            return None
        if after == _PASSES:
            self._gate.count_call(finding)
        if before == after:
            return None
        if record["verdict"] == "awaiting_approval":
            self._settled.add(record["id"])
        detail = finding.rejection.detail if finding.rejection else record["detail"]
        plan = self._running.get(finding.intent.plan_id)
        return Change(
            finding.intent, record["time"], before, after, detail, intent_of(plan) if plan else None
        )

    @staticmethod
    def _is_beyond_replay(record: Record, finding: Finding, blind_until: float) -> bool:
        """The verdict came from Python code, or from calls that have left the journal."""
        if finding.rejection and finding.rejection.reason != "body_busy":
            return False
        return (
            record["detail"].startswith(PYTHON_RULE)
            or record["gate"]["approver"] == "hook"
            or (record["reason"] == "rate_limited" and finding.facts.now < blind_until)
        )


def _recorded(record: Record) -> str:
    verdict = _PASSES if record["verdict"] == "dry_run" else record["verdict"]
    return f"{verdict} {record['reason']}".rstrip()


def _verdict(finding: Finding) -> str:
    if finding.rejection:
        return f"rejected {finding.rejection.reason}"
    return "awaiting_approval" if finding.approver else _PASSES
