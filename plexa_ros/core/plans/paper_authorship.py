"""Which step set each value, so that a repair keeps the meaning of the steps that were written."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from plexa_ros.core.plans.paper_call import PaperCall
from plexa_ros.core.plans.paper_repair import Repair
from plexa_ros.core.plans.paper_state import PaperState, Place, Write, overlaps


@dataclass(frozen=True, slots=True, eq=False)
class Achievement:
    """What one written step changed."""

    call: PaperCall
    before: dict[Place, Any]
    after: dict[Place, Any]


@dataclass(frozen=True, slots=True)
class Displacement:
    """A value that a repair changed, and the written step that had set it, if one had."""

    place: Place
    before: Any
    author: PaperCall | None


class Authorship:
    def __init__(self) -> None:
        self._authors: dict[Place, Achievement] = {}
        self._displaced: dict[Place, Displacement] = {}
        self._used = frozenset[Achievement]()  # a later step has depended on each

    def copy(self) -> "Authorship":
        authorship = Authorship()
        authorship.adopt(self, Authorship())
        return authorship

    def adopt(self, branch: "Authorship", start: "Authorship") -> None:
        """Takes what the branch has changed since `start`, and so keeps what others have."""
        _merge(self._authors, branch._authors, start._authors)
        _merge(self._displaced, branch._displaced, start._displaced)
        self._used |= branch._used

    def note_written(self, call: PaperCall, before: PaperState, after: PaperState) -> None:
        sources = _sources(call, before)
        for place in {*sources, *_needed(call, before)} & self._authors.keys():
            author = self._authors[place]
            if place in sources or _pins(call, place, author.before[place], before):
                self._used |= {author}
        for write in after.writes[len(before.writes) :]:
            self._displaced.pop(write.place, None)
        old = _changed(before, after)
        new = {place: after.seen(place) for place in old}
        self._authors |= dict.fromkeys(old, Achievement(call, old, new))

    def note_repair(self, before: PaperState, after: PaperState) -> None:
        for place, old in _changed(before, after).items():
            author = self._authors.pop(place, None)
            first = self._displaced.setdefault(
                place, Displacement(place, old, author.call if author else None)
            )
            if first.before == after.seen(place):
                del self._displaced[place]

    def is_undone_by(self, repair: Repair, before: PaperState) -> bool:
        """Whether nothing would be left of an unused step. Its own tool may correct it."""
        state = before
        for call in repair.calls:
            state, earlier = call.played(state), state
            for author in map(self._authors.get, state.changed_since(earlier)):
                if not author or author in self._used or author.call.tool == call.tool:
                    continue
                if all(repair.state.seen(each) != new for each, new in author.after.items()):
                    return True
        return False

    def misleading(self, call: PaperCall, state: PaperState) -> Iterator[Displacement]:
        """The values that a repair changed, and that now give this step another effect."""
        for place in _sources(call, state) if self._displaced else ():
            displaced = self._displaced.get(place)
            if displaced and not _pins(call, place, displaced.before, state):
                yield displaced


def _merge(own: dict[Place, Any], branch: dict[Place, Any], start: dict[Place, Any]) -> None:
    for place in start.keys() - branch.keys():
        own.pop(place, None)
    own |= {place: each for place, each in branch.items() if start.get(place) is not each}


def _changed(before: PaperState, after: PaperState) -> dict[Place, Any]:
    """With the old values. What has only become unknown is no achievement."""
    return {p: before.seen(p) for p in after.changed_since(before) if after.foresees(p)}


def _needed(call: PaperCall, state: PaperState) -> list[Place]:
    return [read.place for read in call.reads((need.tree for need in call.model.needs), state)]


def _sources(call: PaperCall, state: PaperState) -> list[Place]:
    """What its changes read, but for a value that is computed from itself, as a count is."""
    sources = []
    for change in call.model.changes:
        own = call.write_of(change, state).place
        nodes = [*change.target.keys, *([change.value.tree] if change.value else [])]
        sources += [r.place for r in call.reads(nodes, state) if not overlaps(r.place, own)]
    return sources


def _pins(call: PaperCall, place: Place, other_value: Any, state: PaperState) -> bool:
    """Whether its needs rule the other value out."""
    return bool(call.false_facts(state.after([Write(place, other_value)])))
