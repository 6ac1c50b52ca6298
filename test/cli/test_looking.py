"""The verbs that only read."""

import os
import subprocess

from test.cli.command import PATIENT, PLEXA, plexa, plexa_json


def is_inert(output):
    return all(line.isprintable() for line in output.split("\n"))


def test_status_shows_running_calls_and_pending_approvals(shop):
    asked = shop.submit("cart.push", {"magnitude": 0.7})
    shop.cart.answers["hold"] = "running"
    running = shop.submit("cart.hold")
    lines = plexa("status").stdout.splitlines()
    assert lines[0].startswith("shop: running")
    assert lines[1:3] == ["goal: Keep the cart still.", "bodies: cart"]
    assert lines[3].startswith(f"running: {running.id} cart.hold()")
    assert lines[4].startswith(f"awaits approval: {asked.id} cart.push(magnitude=0.7)")


def test_bodies_shows_state_and_no_escape_sequence_acts(shop):
    output = plexa("bodies").stdout
    assert "cart: available" in output
    assert "angle = 0.25" in output
    assert "[2J" in output
    assert is_inert(output)


def test_json_stays_valid_with_an_infinite_reading(shop):
    assert plexa_json("bodies", "cart")["cart"]["state"]["range"] == "Infinity"


def test_tools_shows_parameters_with_their_limits(shop):
    output = plexa("tools").stdout
    assert "cart.push: Push the cart.\n  magnitude: number, >= 0, <= 1\n" in output
    assert "  copies: integer, default 1\n  at: [number, ...], optional\n" in output
    assert is_inert(output)


def test_a_misspelt_body_is_named(shop):
    assert "did you mean 'cart'" in plexa("tools", "carp", code=2).stderr


def test_stats_shows_the_counters(shop):
    shop.submit("cart.fly")
    counters = dict(line.split(maxsplit=1) for line in plexa("stats").stdout.splitlines())
    assert counters["translator.by_reason.unknown_tool"] == "1"


def test_prompt_shows_what_the_brain_would_see(shop):
    shown = plexa_json("prompt")
    assert "Keep the cart still." in shown["prompt"]
    assert 0 < shown["tokens"] <= shown["token_budget"] == 2000


def test_why_finds_the_running_space_s_journal(shop):
    blocked = shop.submit("cart.push", {"magnitude": 0.9})
    assert "rule gentle" in plexa("why", blocked.id).stdout


def test_a_closed_pipe_gives_no_traceback(shop):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PLEXA, "prompt", *PATIENT], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_wrong_namespace_is_told_the_right_one(shop):
    error = plexa("-n", "robot9", "status", code=3, patient=False).stderr
    assert "no Space answers in the namespace /robot9" in error
    assert "only if it has `localhost_only: false`" in error
    assert "add --namespace /\n" in error
