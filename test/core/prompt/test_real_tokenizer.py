import asyncio
from dataclasses import replace
from random import Random

import pytest

from plexa_ros.brains.ollama import OllamaBrain
from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.situation import Question, Reading

from .worlds import fleet

BUDGET = 1000
ABBREVIATIONS = (
    "imu_yaw",
    "lidar_rpm",
    "odom_vx",
    "amcl_cov",
    "gnss_hdop",
    "rssi_dbm",
    "vbat",
    "qw",
)
STATES = {
    "every magnitude": lambda r: {f"j{n}": r.gauss(0, 10 ** r.randint(-6, 6)) for n in range(30)},
    "arrays": lambda r: {"q": [r.gauss(0, 1) for _ in range(7)], "ticks": [r.getrandbits(32)] * 3},
    "abbreviated keys": lambda r: {key: r.random() for key in ABBREVIATIONS},
}


@pytest.mark.parametrize("kind", STATES)
def test_number_heavy_state_stays_within_the_budget_before_any_calibration(ollama, kind):
    random, situation = Random(1), fleet(12, distinct=False)
    state = {body: Reading(STATES[kind](random)) for body in situation.state}
    situation = replace(situation, state=state)
    prompt = Aggregator(BUDGET).build(situation)

    async def count():
        brain = OllamaBrain(model=ollama.model, base_url=ollama.url, max_tokens=1, timeout_s=100)
        try:
            return (await brain.answer(Question(situation, prompt))).prompt_tokens
        finally:
            await brain.aclose()

    assert 0.6 * BUDGET < asyncio.run(count()) <= prompt.tokens <= BUDGET
