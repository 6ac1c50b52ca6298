"""What happened, as one entry for each task, call, other decision and notice.

An entry comes out when it ends, so only what is still under way is kept in memory.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from plexa_ros.core.spending import Spending
from plexa_ros.journal.files import Record

UNFINISHED = "unfinished"  # it is still under way, or its Space was killed
UNDER_WAY = ("dispatched", "awaiting_approval")


@dataclass(slots=True)
class Happened:
    kind: Literal["task", "call", "decision", "notice", "usage"]
    time: float  # of its end, or of the last news of it
    outcome: str = ""
    id: str = ""
    task: str = ""
    source: str = ""
    goal: str = ""
    body: str = ""
    tool: str = ""
    parameters: Any = None
    rationale: str = ""
    reason: str = ""
    message: str = ""
    result: Any = None
    steps: int | None = None
    seconds: float | None = None
    spending: Spending | None = None


class History:
    def __init__(self) -> None:
        self._open: dict[str, Happened] = {}  # tasks and calls, by id
        self._task = ""  # the one that runs
        self._paid: tuple[str, Spending | None] = "", None  # for a question, and then its intent
        self._dropped: int | None = None  # in this run, as of the last header
        self.lost_records = 0

    def entries(self, records: Iterable[Record]) -> Iterator[Happened]:
        for record in records:
            match record["type"]:
                case "header":
                    yield from self._header(record)
                case "usage":
                    yield self._usage(record)
                case "answer" if record.get("question") == self._paid[0]:
                    self._paid = record["id"], self._paid[1]
                case "ruling":
                    yield from self._ruling(record)
                case "result":
                    yield self._result(record)
                case "task":
                    yield from self._task_news(record)
                case "notice":
                    yield Happened("notice", record["time"], record["kind"], message=record["text"])
        yield from self._end_of_run()

    def _header(self, record: Record) -> Iterator[Happened]:
        if not record["continued"]:
            self._dropped = 0
            yield from self._end_of_run()
        if self._dropped is not None:
            self.lost_records += record["dropped"] - self._dropped
        self._dropped = record["dropped"]

    def _end_of_run(self) -> Iterator[Happened]:
        left, self._open, self._task = self._open, {}, ""
        for entry in sorted(left.values(), key=lambda entry: entry.kind == "task"):
            entry.outcome, entry.message = UNFINISHED, f"{entry.outcome}, with no end on record"
            yield entry

    def _usage(self, record: Record) -> Happened:
        spending = _spending(record)
        if record["question"]:
            self._paid = record["question"], spending
        if task := self._open.get(record["task"]):  # for want of an end, which has the sum
            task.spending = spending.plus(task.spending) if task.spending else spending
        return Happened("usage", record["time"], task=record["task"], spending=spending)

    def _ruling(self, record: Record) -> Iterator[Happened]:
        intent_id, verdict = record["id"], record["verdict"]
        entry = self._open.pop(intent_id, None)
        if entry is None:
            is_call = (record["tool"] and verdict != "wait") or verdict == "cancelling"
            entry = Happened("call" if is_call else "decision", 0, id=intent_id)
            entry.task = self._task if record["source"] in ("brain", "memory") else ""
            entry.spending = self._paid[1] if self._paid[0] == intent_id else None
        entry.time, entry.outcome, entry.source = record["time"], verdict, record["source"]
        entry.body, entry.tool = record["target_body"], record["tool"]
        entry.parameters, entry.rationale = record["parameters"], record["rationale"]
        entry.reason, entry.message = record["reason"], record["detail"]
        if verdict in UNDER_WAY:
            self._open[intent_id] = entry
        else:
            yield entry

    def _result(self, record: Record) -> Happened:
        if entry := self._open.pop(record["id"], None):
            entry.seconds = round(max(record["time"] - entry.time, 0), 3)
        else:  # its verdict has left the journal
            entry = Happened("call", 0, id=record["id"])
        entry.time, entry.outcome = record["time"], record["status"]
        entry.message, entry.result = record["message"], record["value"]
        return entry

    def _task_news(self, record: Record) -> Iterator[Happened]:
        task_id, status = record["task"], record["status"]
        entry = Happened("task", record["time"], status, task_id, task_id, goal=record["goal"])
        if status == "started":
            self._task = task_id
        if status in ("queued", "started"):
            self._open[task_id] = entry
            return
        self._open.pop(task_id, None)
        if self._task == task_id:
            self._task = ""
        entry.message, entry.spending = record["summary"], _spending(record)
        entry.steps, entry.seconds = record["steps"], record["seconds"]
        yield entry


def _spending(record: Record) -> Spending:
    return Spending(*(record[key] for key in Spending._fields))
