"""The routines that were learned with the present tools, rules and brain."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from plexa_ros.core.situation import Catalog
from plexa_ros.core.tools.tool import Tool
from plexa_ros.memory.entries import Entry, Subject
from plexa_ros.memory.routines.wording import Coincidence, TaskCase, WordingTopic
from plexa_ros.memory.routines.words import Names
from plexa_ros.memory.settings import MemorySettings
from plexa_ros.memory.snapshot import digest

_WITNESSES = 2
_COUNTS = ("tasks", "reused", "finished", "learned", "failures", "audits", "audits_differed")


class RoutineShelf:
    """The part of the library for one catalog."""

    def __init__(self, catalog: Catalog, setting: str, topics: Mapping[str, object]) -> None:
        self.catalog = catalog
        self.setting = setting
        self._topics = topics
        self.names = Names.offered_by(catalog)
        for name, role in (each for topic in self._wordings() for each in topic.names):
            self.names.add(name, role)

    def is_harmless(self, coincidence: Coincidence) -> bool:
        """It is too rare for each routine to meet, so they share what they have seen of it."""
        verdicts = Counter(topic.verdicts().get(coincidence) for topic in self._wordings())
        return verdicts[True] >= _WITNESSES and not verdicts[False]

    def _wordings(self) -> list[WordingTopic]:
        topics = (each for each in self._topics.values() if isinstance(each, WordingTopic))
        return [topic for topic in topics if topic.setting == self.setting]


class RoutineLibrary:
    def __init__(
        self,
        subject: Callable[[str, str], Subject],
        setup: object,
        topics: Mapping[str, object],
        settings: MemorySettings,
        record: Callable[[Subject, Entry], None],
    ) -> None:
        """`topics` is memory's own table, which changes."""
        self._subject = subject
        self._setup = setup
        self._topics = topics
        self._record = record
        self._shelf: RoutineShelf | None = None
        self.checks = settings.routine_checks
        self.counts: Counter[str] = Counter()

    def shelf(self, catalog: Catalog) -> RoutineShelf:
        if self._shelf is None or self._shelf.catalog is not catalog:
            offers = [
                (body, offer.description, [_declared(tool) for tool in offer.tools.values()])
                for body, offer in catalog.bodies.items()
            ]
            setting = digest([self._setup, catalog.digest, offers])
            self._shelf = RoutineShelf(catalog, setting, self._topics)
        return self._shelf

    def forget_names(self) -> None:
        self._shelf = None

    def topic(self, shelf: RoutineShelf, wording: str) -> WordingTopic | None:
        topic = self._topics.get(digest([shelf.setting, wording]))
        return topic if isinstance(topic, WordingTopic) else None

    def add(self, shelf: RoutineShelf, wording: str, case: TaskCase) -> None:
        subject = self._subject(digest([shelf.setting, wording]), wording)
        self._record(subject, case.entry(shelf.setting))
        for name, role in case.names():
            shelf.names.add(name, role)

    def stats(self) -> dict[str, Any]:
        return {name: self.counts[name] for name in _COUNTS}


def _declared(tool: Tool) -> list[str]:
    model = tool.model
    return list(map(str, (*model.needs, *model.changes, *model.reveals))) if model else []
