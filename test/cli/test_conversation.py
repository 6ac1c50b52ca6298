"""`plexa do` and `plexa chat` with a user at a real terminal."""

import json
import stat

import pexpect
import pytest

from test.cli.command import PATIENT, PLEXA, plexa
from test.cli.conftest import HOSTILE
from test.cli.test_steering import script
from test.support.model_server import Response, call
from test.support.waiting import PATIENCE_S, wait_until

CTRL_S, UP = "\x13", "\x1b[A"


def own(action, **parameters):
    return json.dumps({"tool": action, "parameters": parameters})


def plan(*calls):
    return json.dumps({"plan": [json.loads(each) for each in calls]})


NUDGE = plan(call("cart.push", magnitude=0.1), call("cart.hold"), own("finish", answer="Nudged."))


class Terminal(pexpect.spawn):
    def __init__(self, *words):
        command = [*PLEXA, *words, *PATIENT]
        super().__init__(
            command[0], command[1:], timeout=PATIENCE_S, encoding="utf-8", dimensions=(40, 200)
        )
        self.logfile_read, self.shown = self, ""

    def write(self, text):
        self.shown += text

    def flush(self):
        pass

    def sees(self, *texts):
        for text in texts:
            self.expect_exact(text)

    def enter(self, line):
        self.send(f"{line}\r")

    def exit_code(self):
        self.expect(pexpect.EOF)
        assert "Traceback" not in self.shown
        return self.wait()


@pytest.fixture
def terminal(shop, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")  # nothing here reports the cursor's place
    opened = []
    yield lambda *words: opened.append(Terminal(*words)) or opened[-1]
    for each in opened:
        each.close(force=True)
        print(each.shown)


@pytest.fixture
def chat(terminal):
    opened = terminal("chat")
    opened.sees("Ctrl-S is the emergency stop.", ">")
    return opened


def test_do_prints_the_plan_a_line_for_each_step_and_the_answer(shop):
    shop.cart.answers["hold"] = lambda _: {"status": "succeeded", "result_json": '{"angle": 0.5}'}
    answer = own("finish", answer="Level. \x1b[2J")
    steps = call("cart.push", magnitude=0.1), call("cart.hold")
    script(shop, "Level it.", plan(*steps, own("finish", answer="A guess.")), answer)

    lines = plexa("do", "Level it.").stdout.splitlines()

    plan_id = shop.intent(tool="plan").id
    assert lines == [
        f"plan {plan_id}:",
        "   1. cart.push(magnitude=0.1)",
        "   2. cart.hold()",
        f" 1 {plan_id}.1 cart.push(magnitude=0.1) -> succeeded",
        f' 2 {plan_id}.2 cart.hold() -> succeeded: {{"angle": 0.5}}',
        "done: Level. \\x1b[2J",
    ]


def test_do_in_a_script_is_never_asked(shop):
    script(shop, "Guess.", own("ask", question="Which?"), own("finish", answer="Guessed."))

    output = plexa("do", "Guess.").stdout

    assert "ask is not available" in output
    assert output.endswith("done: Guessed.\n")


def test_do_says_why_a_failing_brain_takes_no_step(shop, start_plexa):
    script(shop, "Try.", Response({"error": "out of memory"}, status=400))

    start_plexa("do", "Try.").wait_for_output("the brain has an error")


def test_do_at_a_terminal_takes_a_reply(shop, terminal):
    script(shop, "Push some.", own("ask", question="How hard?"), own("finish", answer="Thanks."))
    do = terminal("do", "Push some.")
    do.sees("question: How hard?", "your reply: ")
    assert "How hard?" in plexa("status").stdout
    do.enter("")
    do.sees("1 to 2000 characters", "your reply: ")
    do.enter("Très gently")

    do.sees("done: Thanks.")
    assert do.exit_code() == 0
    assert json.loads(shop.result(tool="ask").result_json) == "Très gently"


def test_a_preview_moves_nothing(shop):
    script(shop, "Show me.", NUDGE)

    assert (
        "   2. cart.hold()\ndone: this was a preview" in plexa("do", "Show me.", "--preview").stdout
    )
    assert not shop.cart.calls


@pytest.mark.parametrize(("answer", "code", "calls"), [("y", 0, 2), ("n", 1, 0), ("\x04", 130, 0)])
def test_confirm_waits_for_a_yes_that_was_typed_after_the_plan(shop, terminal, answer, code, calls):
    script(shop, "Ask first.", NUDGE)
    do = terminal("do", "Ask first.", "--confirm")
    do.enter("y")
    do.sees("2. cart.hold()", "[y/n]")
    do.enter("maybe")
    do.sees("Type y or n.", "[y/n]")
    assert not shop.cart.calls
    do.enter(answer)

    assert (do.exit_code(), len(shop.cart.calls)) == (code, calls)


def test_confirm_without_a_terminal_waits_for_plexa_approve(shop, start_plexa):
    script(shop, "Ask elsewhere.", NUDGE)
    process = start_plexa("do", "Ask elsewhere.", "--confirm")
    (held,) = wait_until(lambda: shop.status.approvals)
    process.wait_for_output(f"`plexa approve {held.id}`")
    assert "   2. cart.hold()" in plexa("status").stdout
    assert not shop.cart.calls

    plexa("approve", held.id)

    assert (process.wait(PATIENCE_S), len(shop.cart.calls)) == (0, 2)


def test_chat_takes_a_reply_and_an_approval_and_shows_foreign_text_as_text(shop, chat):
    replies = own("ask", question=HOSTILE), call("cart.reset"), own("finish", answer=HOSTILE)
    script(shop, "Start over.", *replies)
    chat.enter("Start over.")
    chat.sees("question: [blink red]x[/]", "your reply>")
    chat.enter("yes")
    chat.sees("awaits approval: cart.reset()", "[y/n]")
    chat.enter("y")
    chat.sees("cart.reset() -> succeeded", "done: [blink red]x[/]")
    chat.sendeof()

    assert chat.exit_code() == 0
    assert shop.result(tool="ask").result_json == '"yes"'
    assert not any(code in chat.shown for code in ("\x1b[2J", "\x1b]0;", "\x9b"))


@pytest.mark.parametrize("keys", [f"half a li{CTRL_S}\x15", "Stop!\r"], ids=["key", "word"])
def test_chat_stops_the_robot_while_a_task_runs(shop, chat, keys):
    shop.cart.answers["hold"] = "running"
    script(shop, "Keep holding.", call("cart.hold"))
    chat.enter("Keep holding.")
    chat.sees("cart.hold() -> running")
    chat.enter("Do more.")
    chat.sees("A task is running")
    chat.send(keys)

    chat.sees("Stopped.")
    assert shop.result(tool="hold").status == "cancelled"
    wait_until(lambda: shop.status.stopped)
    chat.enter("/resume")
    chat.sees("Resumed.")


@pytest.mark.parametrize("leave", [Terminal.sendeof, Terminal.close], ids=["ctrl-d", "hang-up"])
def test_chat_cancels_its_task_at_ctrl_c_and_when_it_ends(shop, chat, leave):
    shop.cart.answers["hold"] = "running"
    script(shop, "Hold again.", call("cart.hold"), call("cart.hold"))
    chat.enter("Hold again.")
    wait_until(lambda: shop.cart.calls)
    chat.send("\x03")
    chat.sees("not done: cancelled")
    shop.result(tool="hold")
    chat.send(UP)
    chat.sees("Hold again.")
    chat.enter("")
    wait_until(lambda: len(shop.cart.calls) == 2)
    leave(chat)

    wait_until(lambda: [result.status for result in shop.results] == ["cancelled"] * 2)


def test_a_yes_that_was_begun_for_one_request_does_not_approve_the_next(shop, chat):
    first = shop.submit("cart.push", {"magnitude": 0.6})
    chat.sees("[y/n]")
    chat.send("y")
    chat.sees("y")
    shop.approve(first.id, approved=False)
    shop.submit("cart.reset")
    chat.sees("awaits approval: cart.reset()", "[y/n]")
    chat.enter("")

    chat.sees("is not waiting for approval")
    assert not shop.cart.calls


def test_chats_history_is_private_and_outlasts_it(chat, terminal, ros_home):
    chat.enter("/notes")
    chat.sees("notes are off")
    chat.enter("/quit")
    assert chat.exit_code() == 0
    assert stat.S_IMODE((ros_home / "plexa/chat-history").stat().st_mode) == 0o600

    again = terminal("chat")
    again.sees("emergency stop.", ">")
    again.send(UP)
    again.sees("/quit")


def test_chat_without_a_terminal_names_the_verb_for_scripts():
    assert "use `plexa do`" in plexa("chat", code=2).stderr
