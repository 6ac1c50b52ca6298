"""`plexa mcp`, through the SDK's own client."""

import asyncio
import json
import os
import re
import subprocess

import pytest

from test.cli.command import PATIENT, PLEXA
from test.support.plain_body import PlainBody
from test.support.probe import Probe
from test.support.waiting import PATIENCE_S, wait_until

mcp = pytest.importorskip("mcp")


def connect(*options):
    command, *words = (*PLEXA, "mcp", *PATIENT, *options)
    server = mcp.StdioServerParameters(command=command, args=words, env=dict(os.environ))
    return mcp.Client(server, read_timeout_seconds=PATIENCE_S)


async def tool_names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


async def eventually(condition):
    return await asyncio.to_thread(wait_until, condition)


def test_names_are_valid_and_never_collide():
    from plexa_ros.cli.mcp.catalog import tool_name

    bodies = ["a", "a_", "a_b", "get", "b" * 64, "b" * 63]
    tools = ["b", "_b", "b_c", "c", "b-c", "world", "t" * 64, "t" * 63]
    found = {tool_name(body, tool) for body in bodies for tool in tools}
    assert len(found | {"get_world", "estop"}) == len(bodies) * len(tools) + 2
    assert all(re.fullmatch(r"[\w-]{1,64}", f"mcp__plexa__{name}") for name in found)


def test_an_agent_passes_the_gate_and_can_stop_but_not_approve_or_resume(shop):
    async def agent():
        async with connect() as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            ours = {name for name in tools if not name.startswith("cart-")}
            assert ours == {"get_world", "estop"}
            assert tools["cart-push"].input_schema["properties"]["magnitude"]["maximum"] == 1

            shop.cart.answers["push"] = lambda _: {"status": "succeeded", "result_json": "7"}
            done = await client.call_tool("cart-push", {"magnitude": 0.1})
            assert (done.is_error, done.structured_content["result"]) == (False, 7)
            assert shop.intent(id=done.structured_content["id"]).source == "mcp"
            for name, magnitude, reason in [
                ("cart-push", 0.9, "safety_blocked"),
                ("cart-push", 2, "invalid_parameters"),
                ("ghost-push", 0.1, "unknown_body"),
            ]:
                refused = await client.call_tool(name, {"magnitude": magnitude})
                assert refused.is_error
                assert json.loads(refused.content[0].text)["reason"] == reason

            steps = []

            async def on_progress(_, __, message):
                steps.append(message)

            held = asyncio.create_task(
                client.call_tool("cart-reset", progress_callback=on_progress)
            )
            assert "awaiting_approval" in (await eventually(lambda: steps))[0]
            (asked,) = await eventually(lambda: shop.status.approvals)
            world = (await client.call_tool("get_world")).structured_content
            assert world["bodies"]["cart"]["state"]["angle"] == 0.25
            with pytest.raises(mcp.MCPError, match="no tool"):
                await client.call_tool("approve", {"id": asked.id})
            shop.approve(asked.id)
            assert not (await held).is_error

            assert not (await client.call_tool("estop")).is_error
            with pytest.raises(mcp.MCPError, match="no tool"):
                await client.call_tool("resume")
            assert (await client.call_tool("cart-hold")).structured_content["reason"] == "stopped"

    asyncio.run(agent())
    assert [tool for tool, _ in shop.cart.called] == ["push", "reset"]


def test_the_list_follows_the_bodies_and_a_cancelled_request_ends_its_call(shop):
    async def agent():
        async with connect() as client:
            assert "arm-hold" not in await tool_names(client)
            async with client.listen(tools_list_changed=True) as changes:
                probe = Probe(shop.context, "arm")
                PlainBody(probe, "arm")
                await asyncio.wait_for(anext(aiter(changes)), PATIENCE_S)
                assert "arm-hold" in await tool_names(client)
                probe.close()
                await asyncio.wait_for(anext(aiter(changes)), PATIENCE_S)
                assert "arm-hold" not in await tool_names(client)

            shop.cart.answers["hold"] = "running"
            request = asyncio.create_task(client.call_tool("cart-hold"))
            await eventually(lambda: shop.cart.calls)
            request.cancel()
            await eventually(lambda: shop.results)

    asyncio.run(agent())
    assert shop.result(tool="hold").status == "cancelled"


@pytest.mark.parametrize("end", ["stdin closes", "SIGTERM"])
def test_a_handshake_client_sees_only_the_protocol_and_its_end_cancels_its_call(shop, end):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    shop.cart.answers["hold"] = "running"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*PLEXA, "mcp", *PATIENT], **pipes) as server:

        def send(method, **fields):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin)
            server.stdin.flush()

        send("initialize", id=1, params=hello)
        assert json.loads(server.stdout.readline())["result"]["capabilities"]["tools"][
            "listChanged"
        ]
        send("notifications/initialized")
        assert json.loads(server.stdout.readline())["method"] == "notifications/tools/list_changed"
        send("tools/call", id=2, params={"name": "cart-hold"})
        wait_until(lambda: shop.cart.calls)
        server.terminate() if end == "SIGTERM" else server.stdin.close()
        assert all(json.loads(line)["jsonrpc"] == "2.0" for line in server.stdout)
    assert shop.result(tool="hold").status == "cancelled"


def test_with_no_space_it_serves_and_says_why_a_call_fails(ros_domain):
    async def agent():
        async with connect("--wait", "0.2") as client:
            assert await tool_names(client) == {"get_world", "estop"}
            refused = await client.call_tool("cart-hold")
            assert refused.is_error
            assert "no Space answers" in refused.content[0].text

    asyncio.run(agent())
