"""A picture reaches the model, or the error says why it cannot."""

from base64 import b64decode

import pytest

from plexa_ros.brains.base import Brain
from plexa_ros.brains.ollama import OllamaBrain
from plexa_ros.brains.openai import OpenAIBrain
from plexa_ros.core.errors import BrainError
from test.brains.asking import SPIN, Asker, ask, picture, question, with_prompt
from test.support.local_server import LocalServer, Response
from test.support.model_server import ModelServer

RED, BLUE = picture("red"), picture("blue")
LOOKING = with_prompt(question(), pictures=[RED, BLUE])


def test_a_hosted_model_gets_the_pictures_in_order(hosted):
    server, asker = hosted
    assert asker.ask(LOOKING).decision.tool == "spin"
    colours = [each.getpixel((0, 0)) for each in server.pictures]
    assert [colour.index(max(colour)) for colour in colours] == [0, 2]


def test_a_hosted_model_that_takes_no_images_is_named_and_not_asked_without_them(hosted):
    server, asker = hosted
    server.takes_pictures = False
    error = asker.ask(LOOKING)
    assert isinstance(error, BrainError)
    assert "choose a vision model" in str(error)
    assert asker.ask().decision.tool == "spin"


def test_ollama_gets_the_pictures_with_the_last_turn_and_is_asked_about_sight_once():
    with ModelServer() as server, Asker(OllamaBrain("m", base_url=server.url)) as asker:
        for _ in range(2):
            asker.ask(LOOKING)
    *earlier, last = server.questions[1].json["messages"]
    assert list(map(b64decode, last["images"])) == [RED.jpeg, BLUE.jpeg]
    assert not any("images" in message for message in earlier)
    assert [request.path for request in server.requests].count("/api/show") == 1


def test_a_text_model_on_ollama_is_never_sent_a_picture_which_it_would_drop():
    with ModelServer() as server:
        server.capabilities = ["completion"]
        assert "takes no images" in str(ask(OllamaBrain("m", base_url=server.url), LOOKING))
    assert not server.questions


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (400, "m is not a multimodal model"),
    ],
    ids=["llama.cpp", "vLLM"],
)
def test_a_local_servers_refusal_of_a_picture_names_the_mend(status, said):
    def respond(request):
        return Response({"error": said}, 404 if request.path == "/api/show" else status)

    with LocalServer(respond) as server:
        error = str(ask(OpenAIBrain("m", base_url=server.url), LOOKING))
    assert said in error
    assert "choose a vision model" in error


class TextOnly(Brain):
    def complete(self, prompt):
        self.pictures = prompt.pictures
        return SPIN


class Sighted(TextOnly):
    takes_pictures = True


def test_an_own_brain_gets_pictures_once_it_says_that_it_takes_them():
    assert "set `takes_pictures = True`" in str(ask(TextOnly(), LOOKING))
    brain = Sighted()
    assert ask(brain, LOOKING).decision.tool == "spin"
    assert brain.pictures == [RED, BLUE]


def test_a_gateways_huge_page_for_an_unknown_path_keeps_no_picture_from_the_model():
    def respond(request):
        if request.path == "/api/show":
            return Response("Not found. " * 30_000, 404)
        return Response({"choices": [{"message": {"content": SPIN}, "finish_reason": "stop"}]})

    with LocalServer(respond) as server:
        assert ask(OpenAIBrain("m", base_url=server.url), LOOKING).decision.tool == "spin"
