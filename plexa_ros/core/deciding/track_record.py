"""What came of earlier decisions: for the next prompt, for memory, and against retry loops."""

from collections import deque
from collections.abc import Sequence

from plexa_ros.core.deciding.recall import Lookup
from plexa_ros.core.deciding.refusals import Refusals
from plexa_ros.core.errors import Rejection
from plexa_ros.core.intents import Intent, Result, Ruling

RETRY_AFTER_S = 30
_MAX_UNSEEN = 64
_MAX_OF_A_TASK = 1000
_KEPT_ONCE_SEEN = 5
_MAX_REMEMBERED = 1000
_NOBODYS_FAULT = ("stale", "stopped")


class TrackRecord:
    def __init__(self, max_refused_repeats: int) -> None:
        self._max_repeats = max_refused_repeats
        self._refusals = Refusals()
        self._lookups: dict[str, Lookup] = {}
        self._held: dict[str, Intent] = {}  # as proposed, while approval is awaited
        self.history: deque[Ruling | Result] = deque(maxlen=_MAX_UNSEEN)
        self._is_of_task = False
        self.dropped = 0  # from a full history

    def reset(self, *, for_task: bool = False) -> None:
        """A task keeps all of its history, and a standing goal only the newest."""
        self._is_of_task = for_task
        self.history = deque(maxlen=_MAX_OF_A_TASK if for_task else _MAX_UNSEEN)
        self._refusals.clear()

    def forget_refusals(self) -> None:
        self._refusals.clear()

    def mark_seen(self, seen: Sequence[Ruling | Result]) -> None:
        for outcome in () if self._is_of_task else seen[:-_KEPT_ONCE_SEEN]:
            if self.history and self.history[0] is outcome:
                self.history.popleft()

    def follow(self, intent: Intent, lookup: Lookup) -> None:
        """Memory is to hear how this intent ends."""
        self._lookups[intent.id] = lookup
        if len(self._lookups) > _MAX_REMEMBERED:
            del self._lookups[next(iter(self._lookups))]

    def distrust(self, intent_id: str) -> bool:
        lookup = self._lookups.pop(intent_id.partition(".")[0], None)  # a step stands for its plan
        if lookup is not None:
            lookup.failed()
        return lookup is not None

    def repeat_refusal(self, intent: Intent, now: float) -> Rejection | None:
        """Keeps a brain from sending a body, or an approver, what they keep refusing."""
        count, last = self._refusals.of(intent)
        if count < self._max_repeats or now - last >= RETRY_AFTER_S:
            return None
        detail = f"this exact call was refused or failed {count} times; try something else"
        return Rejection("rate_limited", detail)

    def absorb(self, outcome: Ruling | Result, now: float) -> None:
        intent = outcome.intent
        was_held = intent.id in self._held
        if self._held.pop(intent.id, intent) != intent:
            self.distrust(intent.id)  # an approver had to edit it
        if isinstance(outcome, Result):
            self._record(outcome)
            worked = outcome.status == "succeeded"
            if outcome.status != "cancelled":
                self._count_refusal(intent, worked, now)
            self._teach(intent, worked)
        elif outcome.verdict == "wait" and not intent.tool:
            self._teach(intent, worked=True)
        elif intent.is_automatic and outcome.verdict != "dispatched":
            # A void reply is left out, or "move succeeded, move rejected" would invite a retry.
            is_told = (
                was_held if outcome.reason in _NOBODYS_FAULT else intent.tool or outcome.reason
            )
            if is_told:
                self._record(outcome)
            if outcome.verdict == "awaiting_approval":
                self._held[intent.id] = intent
            if outcome.reason in ("approval_rejected", "approval_expired"):
                self._count_refusal(intent, False, now)
            if outcome.reason not in ("", *_NOBODYS_FAULT):
                self._teach(intent, worked=False)

    def _record(self, outcome: Ruling | Result) -> None:
        self.dropped += len(self.history) == self.history.maxlen
        self.history.append(outcome)

    def _teach(self, intent: Intent, worked: bool) -> None:
        if not worked:
            self.distrust(intent.id)
        elif (lookup := self._lookups.get(intent.id)) is not None:
            lookup.worked()

    def _count_refusal(self, intent: Intent, worked: bool, now: float) -> None:
        if not intent.is_automatic:
            return
        if worked:
            self._refusals.clear()  # the world has moved on, so a retry may now make sense
        else:
            self._refusals.add(intent, now)
