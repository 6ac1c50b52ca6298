"""Asks a brain each situation in turn. No body is called."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace

from plexa_ros.brains.base import Brain
from plexa_ros.cli.evaluation.cases import Case
from plexa_ros.cli.evaluation.scoring import Score, judge
from plexa_ros.core.deciding.reply import LOOK_UP
from plexa_ros.core.errors import BrainError
from plexa_ros.core.intents import Decision, Intent, Ruling
from plexa_ros.core.situation import Answer, Prompt, Question, Situation

MAX_ERRORS_IN_A_ROW = 2
MAX_LOOK_UPS = 3

Build = Callable[[Situation], Prompt]


async def run_trial(brain: Brain, build: Build, cases: Sequence[Case]) -> AsyncIterator[Score]:
    """Raises BrainError if the brain is down, since zeros would blame the model."""
    catalog, errors = None, 0
    try:
        for case in cases:
            if case.situation.catalog is not catalog:  # as a Space does when it starts
                catalog = case.situation.catalog
                idle = Situation(catalog=catalog)
                await brain.warm_up(Question(idle, build(idle)))
            usage, started = brain.usage, time.monotonic()
            read, written = usage.input_tokens, usage.output_tokens
            try:
                answer = await _ask(brain, build, case.situation)
                score, errors = judge(case, answer.decision), 0
            except BrainError as error:
                errors += 1
                if errors >= min(MAX_ERRORS_IN_A_ROW, len(cases)):
                    raise
                score = Score(case.world, case.spec.name, problem=str(error))
            yield replace(
                score,
                input_tokens=usage.input_tokens - read,
                output_tokens=usage.output_tokens - written,
                seconds=time.monotonic() - started,
            )
    finally:
        await brain.aclose()


async def _ask(brain: Brain, build: Build, situation: Situation) -> Answer:
    for _ in range(1 + MAX_LOOK_UPS):
        answer = await brain.answer(Question(situation, build(situation)))
        asked = answer.decision
        if not isinstance(asked, Decision) or (asked.target_body, asked.tool) != ("", LOOK_UP):
            break
        ruling = Ruling(Intent("", "brain", "", LOOK_UP, asked.parameters), "wait")
        situation = replace(situation, history=[*situation.history, ruling])
    return answer
