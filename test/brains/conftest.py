import os

import pytest

from plexa_ros.brains.anthropic import AnthropicBrain
from plexa_ros.brains.bedrock import BedrockBrain
from plexa_ros.brains.openai import OpenAIBrain
from test.brains.asking import Asker
from test.brains.strict_servers import (
    CLAUDE_ON_AWS,
    KEY,
    StrictAnthropic,
    StrictBedrock,
    StrictOpenAI,
)

PROTOCOLS = {
    "openai": (StrictOpenAI, OpenAIBrain, "gpt-6"),
    "anthropic": (StrictAnthropic, AnthropicBrain, "claude"),
    "bedrock": (StrictBedrock, BedrockBrain, CLAUDE_ON_AWS),
}


@pytest.fixture(autouse=True)
def no_real_credentials(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("AWS_", "OPENAI_", "ANTHROPIC_", "TOGETHER_", "OLLAMA_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))


@pytest.fixture(params=PROTOCOLS)
def hosted(request):
    make_server, make_brain, model = PROTOCOLS[request.param]
    if request.param == "bedrock":
        pytest.importorskip("botocore")
    with make_server() as server:
        prices = {"input": 10, "output": 50, "cache_read": 1}
        with Asker(make_brain(model, base_url=server.url, api_key=KEY, prices=prices)) as asker:
            yield server, asker
