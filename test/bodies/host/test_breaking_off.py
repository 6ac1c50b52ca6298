"""A call that is broken off leaves nothing moving, even if its tool cleans nothing up."""

import asyncio
import time

import pytest

from plexa_ros import Body, ToolError, tool
from test.support.waiting import wait_until


class Careless(Body):
    speed = 0

    @tool(long=True, timeout_s=0.3)
    async def overrun(self):
        await self.drive()

    @tool(long=True)
    async def drive(self):
        self.speed = 1
        await asyncio.Event().wait()

    @tool(long=True)
    async def stumble(self):
        self.speed = 1
        raise ToolError("blocked")

    @tool(long=True)
    def block(self):
        self.speed = 1
        deadline = time.monotonic() + 20
        while not self.stopped and time.monotonic() < deadline:
            time.sleep(0.01)

    @tool(long=True, concurrent=True)
    async def sing(self):
        await asyncio.Event().wait()

    def on_stop(self):
        self.speed = 0


@pytest.fixture
def careless(host):
    body = Careless()
    body.remote = host(body)
    body.remote.watch_progress()
    return body


@pytest.mark.parametrize(("name", "status"), [("overrun", "cancelled"), ("stumble", "failed")])
def test_on_stop_has_run_when_a_long_call_ends_badly(careless, name, status):
    careless.remote.call(name, call_id="go")

    assert careless.remote.end_of("go").status == status
    assert careless.speed == 0
    assert careless.remote.call("drive").status == "running"


@pytest.mark.parametrize("name", ["drive", "block"])
def test_a_cancelled_call_is_halted_even_if_it_blocks(careless, name):
    careless.remote.call(name, call_id="go")
    wait_until(lambda: careless.speed)
    careless.remote.stop("go")

    wait_until(lambda: careless.speed == 0, timeout=10)
    assert careless.remote.end_of("go").status == "cancelled"


def test_no_other_call_goes_on_unaware_that_on_stop_has_halted_it(careless):
    for name in ("drive", "sing"):
        careless.remote.call(name, call_id=name)
    careless.remote.stop("sing")

    assert careless.remote.end_of("drive").message == "sing was broken off"
    wait_until(lambda: careless.speed == 0)


def test_a_tool_that_halts_itself_is_cancelled_alone(host):
    class Careful(Careless):
        @tool(long=True, concurrent=True, halts_itself=True)
        async def sing(self):
            await asyncio.Event().wait()

    remote = host(body := Careful())
    for name in ("drive", "sing"):
        remote.call(name, call_id=name)

    assert remote.stop("sing").stopped
    assert (body.speed, body.stopped) == (1, False)
