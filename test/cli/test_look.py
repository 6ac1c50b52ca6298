"""A plain node's camera, through `plexa look`, MCP and `plexa why`."""

import asyncio
import json

import pytest
from PIL import Image

from plexa_ros import look_result
from test.cli.command import plexa, plexa_json
from test.support.camera import BLUE, RED, colour_of
from test.support.model_server import call
from test.support.plain_body import PlainBody
from test.support.probe import Probe
from test.support.waiting import wait_until

LOOK = {"parameters": {"camera": {"type": "string"}}, "cameras": {"front": {}, "back": {}}}


def answer(request):
    colour = {"front": RED, "back": BLUE}[json.loads(request.parameters_json)["camera"]]
    result = look_result(Image.new("RGB", (1920, 1080), colour))
    return {"status": "succeeded", "result_json": json.dumps(result)}


@pytest.fixture(scope="module")
def eye(shared_space):
    probe = Probe(shared_space.context, "eye")
    body = PlainBody(probe, "eye", {"look": LOOK}, {})
    body.answers["look"] = answer
    shared_space.wait_for_bodies("eye")
    yield body
    probe.close()


def test_look_saves_what_a_model_would_get(shop, eye, tmp_path):
    assert "640x360, from eye.back" in plexa("look", "back", "-o", tmp_path / "a.jpg").stdout
    assert colour_of((tmp_path / "a.jpg").read_bytes()) == BLUE
    told = plexa_json("look", "eye.front", "-o", tmp_path)
    assert colour_of((tmp_path / f"eye-front-{told['id']}.jpg").read_bytes()) == RED
    assert shop.intent(id=told["id"]).source == "operator"


def test_look_says_why_there_is_no_picture(shop, eye, tmp_path):
    assert "choose from eye.front, eye.back" in plexa("look", code=2).stderr
    assert "cannot be written" in plexa("look", "back", "-o", tmp_path / "no/a", code=2).stderr
    shop.estop()
    assert "rejected stopped" in plexa("look", "back", "-o", tmp_path, code=1).stdout
    assert not list(tmp_path.iterdir())


def test_an_mcp_client_gets_the_picture_as_an_image(shop, eye):
    from test.cli.mcp.test_mcp import connect

    async def agent():
        async with connect() as client:
            return await client.call_tool("eye-look", {"camera": "front"})

    text, image = asyncio.run(agent()).content
    assert (image.mime_type, colour_of(image.data)) == ("image/jpeg", RED)
    assert len(text.text) < 300


def test_why_finds_the_picture_that_the_model_saw(shop, eye, tmp_path):
    shop.model.say(call("eye.look", camera="back"), call("cart.hold"))
    shop.cart.state |= {"angle": 0.5}  # an unchanged prompt would be skipped
    looked, acted = (shop.result(tool=tool).call_id for tool in ("look", "hold"))
    wait_until(lambda: "result:" in plexa("why", acted).stdout)

    for intent_id in acted, looked:
        folder = tmp_path / intent_id
        assert "(eye.back, 640x360)" in plexa("why", intent_id, "--save", folder).stdout
        assert [colour_of(file.read_bytes()) for file in folder.iterdir()] == [BLUE]
    assert "jpeg" not in plexa("why", acted, "--json").stdout
