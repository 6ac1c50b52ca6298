"""Memory, as the Space sees it."""

from collections import deque
from concurrent.futures import Future, wait
from pathlib import Path
from random import Random
from typing import Any

from plexa_ros.core.deciding.recall import Lookup
from plexa_ros.core.errors import DataError
from plexa_ros.core.settings import checked
from plexa_ros.core.situation import Situation
from plexa_ros.core.text import printable
from plexa_ros.memory.entries import Entry, Subject
from plexa_ros.memory.fitter import DEADLINE_S, Fitter
from plexa_ros.memory.lookup import MemoryLookup, Miss, Tally
from plexa_ros.memory.opening import open_for_space
from plexa_ros.memory.regions import Regions
from plexa_ros.memory.routines.episode import Episode
from plexa_ros.memory.routines.library import RoutineLibrary
from plexa_ros.memory.routines.wording import WordingTopic
from plexa_ros.memory.routines.words import refers_to_the_past
from plexa_ros.memory.settings import MemorySettings
from plexa_ros.memory.snapshot import Features, digest
from plexa_ros.memory.topic import Topic
from plexa_ros.memory.writer import MemoryWriter

_MAX_SUBJECT_CHARS = 200  # of a goal or a brain's identity, kept for `plexa memory list`


class Memory:
    """Reuses the brain's decisions while at most `max_error` of them differ from its own.

    Further keywords are the other keys of a space file's `memory` section. `seed` fixes which
    hits are audited. Between `open` and `close`, one thread uses it.
    """

    def __init__(
        self,
        path: str | Path | None = None,
        max_error: float = 0.01,
        *,
        seed: int | None = None,
        **more: Any,
    ) -> None:
        self.settings = checked(MemorySettings, {"path": path, "max_error": max_error, **more})
        self._features = Features(self.settings.features)
        self._random = Random(seed)
        self._writer: MemoryWriter | None = None
        self._episode: Episode | None = None
        self.troubles_at_start: list[str] = []
        self._start("", "", None)

    @classmethod
    def from_settings(cls, settings: MemorySettings) -> "Memory":
        return cls(**dict(settings))

    def open(self, space_name: str, brain_identity: str, rules: str | None = "") -> None:
        """Raises StorageError for a wrong path, or a file that is foreign or of a later format.

        With a full disk or a damaged file it works all the same, and fills `troubles_at_start`.
        A routine is reused only under the `rules` that it was learned under. None learns none.
        """
        self.close()
        self._start(space_name, brain_identity, rules)
        path = self.settings.file(space_name)
        opened = open_for_space(path, space_name)
        for stored, entry in opened.entries:
            subject = stored._replace(max_error=self.settings.max_error)
            self._learn(subject, entry)
        for topic in self._topics.values():
            _weigh_cases(topic)
        self.troubles_at_start, self._set_aside = opened.troubles, opened.set_aside
        max_bytes = self.settings.max_mb * 1e6
        self._writer = MemoryWriter(path, opened, space_name, max_bytes, set(self._topics))

    def close(self) -> None:
        """Raises StorageError if some entries could not be saved."""
        writer, self._writer = self._writer, None
        if writer is not None:
            self._fitter.close()
            writer.close()

    def reload(self, brain_identity: str, rules: str | None) -> None:
        """Goes on as if opened with these. What was learned with others stays, and is not used."""
        counts = self._library.counts
        self._choose_setup(brain_identity, rules)
        self._library.counts = counts
        if self._episode:
            self._episode.void()

    def look_up(self, situation: Situation) -> Lookup:
        self._tally.lookups += 1
        lookup = self._look_up(situation)
        self._last_why = lookup.why
        return lookup

    def task_ended(self, succeeded: bool) -> None:
        episode, self._episode = self._episode, None
        if episode:
            episode.end(succeeded)

    def settle(self) -> None:
        """Waits for fitting to catch up. For tests and benchmarks: a Space never waits."""
        self._keep_fitted()
        while self._fit is not None:
            wait([self._fit[0]], 2 * DEADLINE_S)
            self._keep_fitted()

    def stats(self) -> dict[str, Any]:
        tally, topic, writer = self._tally, self._current, self._writer
        weight = tally.audited_weight
        return {
            "lookups": tally.lookups,
            "hits": tally.hits,
            "calls_saved": tally.hits - tally.needless_hits,
            "hit_rate": tally.hits / max(tally.lookups, 1),
            "max_error": self.settings.max_error,
            "measured_error": tally.differed_weight / weight if weight else None,
            "audits": tally.audits,
            "audits_differed": tally.audits_differed,
            "learned": tally.learned,
            "failures": tally.failures,
            "last_lookup": self._last_why,
            **(topic.stats() if topic else {}),
            "routines": self._library.stats(),
            "size_mb": self._bytes / 1e6,
            "evicted": self._evicted,
            "unsaved": writer.unsaved if writer else 0,
            "dropped": writer.dropped if writer else 0,
            "problem": (writer and writer.problem) or self._fit_problem,
            "set_aside": self._set_aside,
        }

    def _start(self, space_name: str, brain_identity: str, rules: str | None) -> None:
        self._space = space_name
        self._topics: dict[str, Topic | WordingTopic] = {}
        self._choose_setup(brain_identity, rules)
        self._episode = None
        self._log: deque[tuple[Topic | WordingTopic, Entry]] = deque()
        self._bytes = self._evicted = 0
        self._tally: Tally = Tally()
        self._fitter = Fitter()
        self._fit: tuple[Future[Regions], Topic, int] | None = None
        self._last_why = self._fit_problem = self._set_aside = ""

    def _choose_setup(self, brain_identity: str, rules: str | None) -> None:
        self._brain = brain_identity
        self._current: Topic | None = None
        steps = sorted(self.settings.argument_steps.items())
        self._setup = digest([self._space, brain_identity, sorted(self.settings.features), steps])
        self._learns_routines = self.settings.learn_routines and rules is not None
        self._library = RoutineLibrary(
            self._subject, [self._setup, rules], self._topics, self.settings, self._record
        )

    def _look_up(self, situation: Situation) -> Lookup:
        if self._writer is None:
            return Miss("memory is not open")
        while self._writer.forgotten:
            self._drop(self._writer.forgotten.popleft())
        if not (situation.is_task and self._learns_routines):
            return self._look_up_decision(situation)
        if self._episode is None:
            is_audit = self._random.random() < self.settings.audit_rate
            self._episode = Episode(self._library, self._features, self._tally, is_audit)
        return self._episode.look_up(situation, self._look_up_decision)

    def _look_up_decision(self, situation: Situation) -> MemoryLookup | Miss:
        if situation.pictures or situation.missing_pictures:
            return Miss("the decision depends on a picture, which memory cannot compare")
        if situation.conversation.past_tasks and refers_to_the_past(situation.goal):
            return Miss("the goal may refer to an earlier task")
        try:
            snapshot = self._features.snapshot(situation)
        except DataError as error:
            return Miss(printable(str(error)))
        self._current = topic = self._topic_for(situation)
        self._keep_fitted()
        lookup = MemoryLookup(
            topic, snapshot, self.settings.argument_steps, self._record, self._tally
        )
        lookup.choose(self.settings.audit_rate, self._random.random())
        return lookup

    def _topic_for(self, situation: Situation) -> Topic:
        topic_id = digest(
            [self._setup, situation.goal, situation.is_task, situation.catalog.digest]
        )
        known = self._topics.get(topic_id)
        return known if isinstance(known, Topic) else Topic(self._subject(topic_id, situation.goal))

    def _subject(self, topic_id: str, goal: str) -> Subject:
        brain, goal = (printable(text, _MAX_SUBJECT_CHARS) for text in (self._brain, goal))
        return Subject(topic_id, self._space, brain, goal, self.settings.max_error)

    def _record(self, subject: Subject, entry: Entry) -> None:
        if self._writer is not None:
            self._learn(subject, entry)
            self._writer.add(subject, entry)
            _weigh_cases(self._topics.get(subject.id))

    def _drop(self, topic_id: str) -> None:
        if isinstance(self._topics.pop(topic_id, None), WordingTopic):
            self._library.forget_names()

    def _learn(self, subject: Subject, entry: Entry) -> None:
        # The outcome may come after its topic was forgotten or evicted, and begun again.
        kind = WordingTopic if entry.kind == "task" else Topic
        topic = self._topics[subject.id] = self._topics.get(subject.id) or kind(subject)
        topic.learn(entry)
        self._log.append((topic, entry))
        self._bytes += entry.size
        while self._bytes > self.settings.max_mb * 1e6:
            topic, oldest = self._log.popleft()
            self._bytes -= oldest.size
            self._evicted += 1
            topic.evict(oldest)
            if not topic.entries and self._topics.get(topic.subject.id) is topic:
                self._drop(topic.subject.id)

    def _keep_fitted(self) -> None:
        """Takes a finished fit, and starts the next if one is due."""
        if self._fit is not None:
            future, fitted, drifts = self._fit
            if not future.done():
                return
            self._fit = None
            error = future.exception()
            self._fit_problem = str(error or "")
            if error is None and fitted.drifts == drifts:
                fitted.regions = future.result()
        topic = self._current
        if topic is not None and topic.wants_fit():
            topic.unfitted = 0
            future = self._fitter.submit(list(topic.examples), self.settings.max_error)
            self._fit = future, topic, topic.drifts


def _weigh_cases(topic: Topic | WordingTopic | None) -> None:
    """Now, or one lookup would do it for every wording at once, and hold up the heartbeat."""
    if isinstance(topic, WordingTopic):
        topic.verdicts()
