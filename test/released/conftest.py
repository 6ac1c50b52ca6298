import shutil
from pathlib import Path

import pytest

from test.brains.conftest import no_real_credentials as no_real_credentials
from test.support.model_server import ModelServer


@pytest.fixture
def released(tmp_path):
    """A copy of examples/ and stored/, since a Space writes beside its file."""
    for folder in "examples", "stored":
        shutil.copytree(Path(__file__).with_name(folder), tmp_path / folder)
    return tmp_path


@pytest.fixture
def model(monkeypatch, no_real_credentials):
    """It answers for every brain whose provider is `ollama`."""
    with ModelServer() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server
