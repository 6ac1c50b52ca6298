"""Which HIGH and CRITICAL events must be pending, worked out from the inputs and the verdicts."""

from collections import Counter
from dataclasses import dataclass

from test.core.machine.truth import REACHED, Command

KEPT_FOR_S = 30
MOST_REJECTIONS = 3
REACTIONS = {
    ("arm", "hit"): Command("arm", "move", {"x": 0.5}),
    ("base", "hit"): Command("base", "drive", {"speed": 0.5}),
    ("base", "warm"): Command("arm", "home", {}),
}


@dataclass
class Seen:
    count: int
    at: float
    rejections: int = 0
    waits_for: str = ""


def urgent(events):
    """In the order in which they are shown."""
    return {(e.body, e.type): e.count for e in events if e.priority.value in ("CRITICAL", "HIGH")}


class Pending:
    def __init__(self, truth):
        self._truth = truth
        self._kept = {}
        self._answered_by = {}  # for each intent with no final verdict
        self.counts = Counter()
        self.marks = {}  # a word of each payload that is to be shown

    def expire(self):
        for kind, seen in list(self._kept.items()):
            if self._truth.now - seen.at >= KEPT_FOR_S:
                self.drop({kind: seen.count})
                REACHED["event kept until its bound"] += 1

    def drop(self, counts):
        self.counts -= Counter(counts)
        for kind in counts:
            self._kept.pop(kind, None)

    def check(self, events):
        found = Counter(urgent(events))
        assert not self.counts - found, f"events were lost: {self.counts - found}"
        assert not found - self.counts, f"events come again: {found - self.counts}"

    def model_decided(self, intent_id, decision, shown):
        bodies = [body for body, _ in shown]
        target = decision.target_body
        source = target if target in bodies else target and bodies and bodies[0]
        stay = {kind: "" for kind in shown if source and kind[0] != source}
        if decision.action not in ("call", "plan"):
            for kind in shown.keys() & self._kept.keys():
                if self._truth.under_way(self._kept[kind].waits_for):
                    stay[kind] = self._kept[kind].waits_for
        self._decided(intent_id, shown, shown.keys() - stay.keys(), stay)

    def rules_decided(self, intent_id, command, shown):
        due = {kind: REACTIONS[kind] for kind in shown if kind in REACTIONS}
        answered = {kind for kind, reaction in due.items() if reaction == command}
        stay = {
            kind: reaction.body if self._truth.running_on(reaction.body) else ""
            for kind, reaction in due.items()
            if kind not in answered and reaction not in self._truth.running_on(reaction.body)
        }
        self._decided(intent_id, shown, answered, stay)

    def answered_by(self, intent_id):
        return self._answered_by.get(intent_id, {}).keys()

    def ruled(self, ruling):
        intent = ruling.intent
        if ruling.verdict == "awaiting_approval":
            return
        answered = self._answered_by.pop(intent.id, {})
        if ruling.verdict != "rejected" or ruling.reason.startswith("approval"):
            return
        body = intent.target_body or intent.tool
        running = self._truth.under_way(body) if ruling.reason == "body_busy" else []
        command = Command(intent.target_body, intent.tool, intent.parameters)
        if running and command in self._truth.under_way(body, with_ended_runs=False):
            REACHED["reaction under way already"] += bool(answered)
            return
        is_void = ruling.reason == "stale"
        for kind, seen in answered.items():
            seen.rejections += not is_void
            seen.waits_for = body if running else ""
            if running or is_void or seen.rejections < MOST_REJECTIONS:
                if not self.counts[kind]:
                    self.marks[kind] = ""  # it comes back with the payload that was seen then
                self.counts[kind] += seen.count
                self._kept[kind] = seen
                REACHED["event outlasts a rejection"] += 1
            else:
                REACHED["event rejected too often"] += 1

    def _decided(self, intent_id, shown, answered, stay):
        self._answered_by[intent_id] = {}
        for kind, count in shown.items():
            before = self._kept.get(kind, Seen(0, 0))
            at = before.at if count == before.count else self._truth.now
            seen = Seen(count, at, before.rejections, stay.get(kind, ""))
            if kind in stay:
                self._kept[kind] = seen
                REACHED["event waits for its turn"] += 1
            else:
                self.drop({kind: count})
            if kind in answered:
                self._answered_by[intent_id][kind] = seen
