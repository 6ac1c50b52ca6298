"""What a language model is told, and what comes of its replies."""

from test.support.model_server import HANG, WAIT, Held, Response, call
from test.support.space_files import asking
from test.support.waiting import wait_until


def prompt_with(model, text, after=0):
    return wait_until(lambda: [p for p in model.prompts[after:] if text in p], what=text)[0]


def test_a_critical_event_outlasts_a_failed_call_and_an_unreadable_reply(start_space, cart, model):
    space = start_space(asking(model), bodies=["cart"])
    space.intent(verdict="wait")
    refused = Response({"error": "out of order"}, status=400)
    model.say(refused, "I would push the cart.", call("cart.hold"))
    before = len(model.prompts)

    cart.emit("obstacle", {"distance": 0.17})

    space.result(tool="hold")
    assert all("0.17" in prompt for prompt in model.prompts[before : before + 3])
    assert space.intent(reason="invalid_intent").detail[:20] in model.prompts[before + 2]
    wait_until(lambda: space.stats()["events"]["pending"] == 0)
    assert "out of order" in space.process.output


def test_failures_vetoes_and_rejections_are_in_the_next_prompt(start_space, cart, model):
    cart.answers["hold"] = lambda _: {"status": "failed", "message": "the brake is stuck"}
    cart.answers["reset"] = lambda _: {"status": "vetoed", "message": "a hand is near"}
    model.say(call("cart.hold"), call("cart.reset"), call("cart.push", magnitude=7))
    start_space(asking(model, 300), bodies=["cart"])

    prompt_with(model, "the brake is stuck")
    prompt_with(model, "a hand is near")
    prompt_with(model, "invalid_parameters")


def test_a_server_that_never_answers_costs_one_cycle_and_blocks_nothing(start_space, cart, model):
    cart.answers["reset"] = "running"
    model.say(HANG)
    space = start_space(asking(model, timeout_s=2), bodies=["cart"])
    wait_until(lambda: model.questions)

    space.submit("cart.reset")
    wait_until(lambda: cart.calls)

    space.intent(source="brain", verdict="wait")
    assert space.stats()["decisions"]["errors"] >= 1


def test_a_new_critical_event_voids_the_reply_in_flight_at_most_twice(start_space, cart, model):
    replies = [Held(call("cart.push", magnitude=size)) for size in (0.1, 0.2, 0.3)]
    model.say(*replies)
    space = start_space(asking(model, 600_000) + "wake_gap_ms: 0", bodies=["cart"])

    for number, reply in enumerate(replies):
        assert reply.asked.wait(30)
        cart.emit(f"alarm_{number}")
    wait_until(lambda: space.stats()["events"]["pending"] == 3)
    for reply in replies:
        reply.release()

    space.result(tool="push")
    prompt_with(model, "alarm_2")
    assert cart.called == [("push", {"magnitude": 0.3})]
    assert len([intent for intent in space.intents if "CRITICAL" in intent.detail]) == 2


def test_the_model_is_not_called_while_nothing_changes_after_a_wait(start_space, cart, model):
    space = start_space(asking(model, 20), bodies=["cart"])
    wait_until(lambda: space.stats()["decisions"]["skipped_unchanged"] > 20)
    asked = len(model.prompts)
    skipped = space.stats()["decisions"]["skipped_unchanged"]

    wait_until(lambda: space.stats()["decisions"]["skipped_unchanged"] > skipped + 5)
    assert len(model.prompts) == asked
    cart.state = {"angle": 0.25}
    prompt_with(model, "0.25", after=asked)


def test_a_call_that_keeps_failing_is_not_sent_for_ever(start_space, cart, model):
    cart.answers["hold"], model.default = "failed", call("cart.hold")
    space = start_space(asking(model, 20), bodies=["cart"])

    assert "3 times" in space.intent(reason="rate_limited").detail
    assert len(cart.calls) == 3


def test_a_model_that_is_down_is_an_error_and_no_other_brain_decides(start_space, cart, model):
    model.default = WAIT
    model.close()
    space = start_space(asking(model), bodies=["cart"])

    wait_until(lambda: space.stats()["decisions"]["errors"] >= 2)

    assert "[ERROR]" in space.process.output
    assert space.intents == []
