"""`plexa watch`, driven by its keys."""

import asyncio
import os
import pty
import re
import select
import subprocess
import time
from contextlib import asynccontextmanager

import pytest

from plexa_ros.client.node import open_client_node
from plexa_ros.client.space import SpaceClient
from plexa_ros.system.waiting import holds_within
from test.cli.command import PATIENT, PLEXA, plexa
from test.cli.conftest import HOSTILE
from test.cli.test_steering import script
from test.support.model_server import call
from test.support.plain_body import PlainBody
from test.support.space_files import IDLE
from test.support.waiting import PATIENCE_S, wait_until

pytest.importorskip("textual")

from plexa_ros.cli.console.app import Console
from plexa_ros.cli.console.views import sparkline


class Operator:
    def __init__(self, pilot):
        self.press = pilot.press
        self._app = pilot.app

    @property
    def screen(self):
        """The text of the front screen's widgets, as it is drawn."""
        return "\n".join(
            strip.text
            for widget in self._app.screen.query("Static, Lines")
            if widget.region
            for strip in widget.render_lines(widget.region.reset_offset)
        )

    async def sees(self, *patterns):
        deadline = time.monotonic() + PATIENCE_S
        while not all(_is_in(self.screen, pattern) for pattern in patterns):
            assert time.monotonic() < deadline, f"{patterns} are not in:\n{self.screen}"
            await asyncio.sleep(0.05)


def _is_in(screen, pattern):
    return pattern in screen if isinstance(pattern, str) else pattern.search(screen)


def pending(reply):
    return re.compile(f"{reply.id} .* s left")


@asynccontextmanager
async def watching(size=(80, 24)):
    with open_client_node("") as node:
        async with Console(SpaceClient(node, PATIENCE_S)).run_test(size=size) as pilot:
            operator = Operator(pilot)
            await operator.sees("RUNNING", "angle")
            yield operator


def test_it_shows_state_events_decisions_and_cost_as_plain_text(shop):
    async def watch():
        async with watching((160, 40)) as operator:
            await operator.sees(
                "Keep the cart still.", "0.250 ▁▁", "cost 0.0000", "[blink red]x[/]"
            )
            await holds_within(
                lambda: shop.probe.node.count_subscribers("plexa/events/low") > 1, 30
            )
            shop.cart.emit("tip", priority="CRITICAL")
            shop.cart.emit(HOSTILE, priority="LOW")
            shop.submit("cart.push", {"magnitude": 0.9})
            shop.cart.answers["hold"] = lambda _: {"status": "vetoed", "message": HOSTILE}
            shop.submit("cart.hold")
            await operator.sees("cart.tip", "cart.[blink red]", "safety_blocked", "vetoed")
            screen = operator.screen
            assert screen.index("CRIT") < screen.index("LOW")
            assert r"cart.hold() [blink red]x[/] [@click=app.quit]y[/] \x1b[2J" in screen
            assert screen.replace("\n", "").isprintable()

    asyncio.run(watch())


def test_a_plan_is_reviewed_in_full_and_its_steps_stand_below_it(shop, start_plexa):
    shop.cart.answers["hold"] = "running"
    steps = call("cart.push", magnitude=0.1), call("cart.hold"), call("cart.push", magnitude=0.3)
    script(shop, "Do three.", f'{{"plan": [{", ".join(steps)}]}}')

    async def watch():
        async with watching((120, 40)) as operator:
            start_plexa("do", "Do three.", "--confirm")
            await operator.sees("Awaiting approval (1)")
            await operator.press("a")
            await operator.sees("3. cart.push(magnitude=0.3)", "y approve")
            await operator.press("y")
            await operator.sees(
                re.compile(
                    r"dispatched +plan.*\n.*succeeded +· cart.push\(magnitude=0.1\).*\n"
                    r".*dispatched +· cart.hold\(\).*\n.*to come +· cart.push\(magnitude=0.3\)"
                )
            )
            start_plexa("do", f"Then {HOSTILE}", "--queue")
            await operator.sees("Queued tasks (1)", r"s Then [blink red]x[/]")
            await operator.press("s")
            await operator.sees(re.compile(r"not run +· cart.push\(magnitude=0.3\)"))

    asyncio.run(watch())


def test_keys_approve_deny_and_stop(shop):
    async def watch():
        async with watching() as operator:
            denied = shop.submit("cart.reset")
            approved = shop.submit("cart.push", {"magnitude": 0.7})
            await operator.sees(pending(denied), pending(approved))
            await operator.press("a", "tab")
            await operator.sees("magnitude = 0.7", "y approve")
            await operator.press("y")
            await operator.sees(f"{approved.id} dispatched", "Awaiting approval (1)")
            await operator.press("d")
            await operator.sees("n deny")
            await operator.press("n")
            await operator.sees(f"{denied.id} approval_rejected")

            await operator.sees(pending(shop.submit("cart.reset")))
            await operator.press("a", "s")  # the stop works over a review too
            await operator.sees("no longer pending")
            await operator.press("escape")
            await operator.sees("STOPPED", "Stopped.")

    asyncio.run(watch())
    assert shop.cart.called == [("push", {"magnitude": 0.7})]


def test_the_approve_key_never_acts_on_a_request_that_was_not_read(shop, monkeypatch):
    async def watch():
        async with watching() as operator:
            read = shop.submit("cart.reset")
            await operator.sees(pending(read))
            await operator.press("a")
            await operator.sees(read.id, "y approve")
            shop.approve(read.id, approved=False)
            unread = shop.submit("cart.push", {"magnitude": 0.8})
            await operator.sees("no longer pending", "1 more")
            await operator.press("y")

            monkeypatch.setattr("plexa_ros.cli.console.review.READ_FIRST_S", 3600)
            await operator.press("tab", "y")
            await operator.sees(unread.id, "s left")
            await operator.press("escape", "a", "y", "escape")
            await operator.sees("Awaiting approval (1)")
            assert shop.approve(unread.id, approved=False).ok

    asyncio.run(watch())
    assert not shop.cart.calls


def test_in_a_real_terminal_no_escape_sequence_acts_and_a_stop_outlasts_quitting(shop):
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    size = {"COLUMNS": "200", "LINES": "30", "TERM": "xterm-256color"}
    seen = bytearray()

    def read():
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65536))
        return seen

    process = subprocess.Popen([*PLEXA, "watch", *PATIENT], env=os.environ | size, **terminal)
    try:
        wait_until(lambda: rb"\x1b]0;title" in read())
        os.write(ours, b"sq")
        wait_until(lambda: read() and process.poll() is not None)
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert process.wait() == 0, seen[-2000:]
    assert b"\x1b]0;title" not in seen
    wait_until(lambda: shop.status.stopped)


def test_a_plot_keeps_its_newest_points_and_shows_gaps():
    assert sparkline([9, 0, None, 3, 7], 4) == "▁ ▄█"
    assert sparkline([None], 4) == " "
    assert sparkline([1, 2], 0) == ""


def test_every_view_names_a_body_with_no_way_to_stop_in_the_same_words(probe, start_space):
    PlainBody(probe, state={"angle": 0})
    PlainBody(probe, "lamp", stoppable=False)
    start_space(IDLE, bodies=["cart", "lamp"])

    async def watch():
        async with watching() as operator:
            await operator.sees("lamp no way to stop")
            assert "cart no way to stop" not in operator.screen

    asyncio.run(watch())
    lines = plexa("bodies").stdout.splitlines()
    assert {"cart: available", "lamp: available, no way to stop"} <= set(lines)
    assert "No way to stop: lamp" in plexa("estop").stdout
