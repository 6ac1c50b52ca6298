"""The real Ollama that scripts/with-ollama starts."""

import os
from typing import NamedTuple

import pytest


class Ollama(NamedTuple):
    url: str
    model: str
    vision_model: str


@pytest.fixture(scope="session")
def ollama():
    given = [os.environ.get(f"PLEXA_TEST_OLLAMA_{name.upper()}") for name in Ollama._fields]
    if not all(given):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs a real Ollama: run under scripts/with-ollama")
    return Ollama(*given)
