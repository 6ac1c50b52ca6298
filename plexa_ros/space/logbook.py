"""The terminal's view: one line for each decision, and each notice."""

from plexa_ros.core.describe import describe, describe_progress
from plexa_ros.core.effects import Effect, Notice, Ruled, TaskEnded, TaskQueued, TaskStarted
from plexa_ros.core.intents import Result, Ruling
from plexa_ros.core.text import printable
from plexa_ros.ros.quick_logger import QuickLogger


class Logbook:
    def __init__(self, logger: QuickLogger) -> None:
        self._logger = logger
        self._last_idle = ""  # the same idle decision is told once in a row

    def record(self, effect: Effect) -> None:
        if isinstance(effect, Result):
            self._decision(effect)
        elif isinstance(effect, Ruled) and effect.ruling.verdict != "dispatched":
            self._decision(effect.ruling)  # a dispatched intent is told with its result
        elif isinstance(effect, (TaskQueued, TaskStarted)):
            self._logger.log(f"{describe_progress(effect)}: {printable(effect.goal)}")
        elif isinstance(effect, TaskEnded):
            summary = printable(effect.summary)
            self._logger.log(f"task {effect.task_id} {effect.outcome}: {summary}")
        elif isinstance(effect, Notice):
            self._logger.log(printable(effect.text, 1000), effect.level)

    def _decision(self, outcome: Ruling | Result) -> None:
        waits = isinstance(outcome, Ruling) and outcome.verdict == "awaiting_approval"
        if outcome.intent.source == "camera" and not waits:
            return  # one comes before each question, and a notice tells of its failure
        line = describe(outcome)
        is_idle = isinstance(outcome, Ruling) and outcome.verdict in ("wait", "finished", "gave_up")
        if not is_idle or line != self._last_idle:
            self._logger.log(f"{outcome.intent.id} {outcome.intent.source}: {line}")
        self._last_idle = line if is_idle else ""
