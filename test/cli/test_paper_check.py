"""Needs, changes and whole results, through the `plexa` command."""

import json
import re

from std_srvs.srv import Trigger

from test.cli.command import plexa
from test.support.docs import examples, save_example
from test.support.model_server import FINISH, GIVE_UP, ModelServer, call
from test.support.paths import ROOT
from test.support.space_files import IDLE

PAGE = "docs/needs-and-changes.md"


def plan(*replies):
    return json.dumps({"plan": [json.loads(each) for each in replies]})


def test_the_pages_robot_has_one_plan_sent_back_and_the_next_repaired(start_space, tmp_path):
    save_example(PAGE, "fetcher.py", tmp_path)
    apple, pen = (call("robot.pick", thing=thing) for thing in ("apple", "pen"))
    with ModelServer(plan(apple, pen), plan(apple, FINISH), default=GIVE_UP) as server:
        start_space(
            f"""
            brain: {{provider: ollama, model: scripted, base_url: "{server.url}"}}
            bodies: {{robot: {{class: "fetcher:Fetcher"}}}}
            """,
            bodies=["robot"],
        )

        done = plexa("do", "Fetch the apple")

    reason = (ROOT / PAGE).read_text().split("```text\n")[1].partition("\n")[0]
    assert reason in done.stdout + done.stderr
    assert 'needs robot.at == robot.things["apple"]' in done.stdout + done.stderr
    assert "needs robot.holding == ''" in server.prompts[1]
    assert re.findall(r"robot\.(\w+)\S* -> succeeded", done.stdout) == ["go", "pick"]


def test_plexa_check_accepts_the_pages_file_and_names_a_misspelt_field(tmp_path):
    file = save_example(PAGE, "gripper.yaml", tmp_path)
    plexa("check", file, patient=False)

    file.write_text(
        examples(PAGE)["gripper.yaml"].replace("- state.self.is_open", "- state.self.open")
    )
    done = plexa("check", file, code=2, patient=False)

    assert "did you mean 'is_open'" in done.stdout + done.stderr


def test_plexa_call_prints_a_long_result_whole(start_space, probe):
    story = "All is well. " * 2000
    probe.node.create_service(
        Trigger, "tell", lambda *_: Trigger.Response(success=True, message=story)
    )
    tool = "{service: {name: tell, type: std_srvs/Trigger}, result_fields: [message]}"
    start_space(f"{IDLE}bodies: {{base: {{tools: {{tell: {tool}}}}}}}", bodies=["base"])

    printed = plexa("call", "base.tell").stdout.splitlines()[-1]

    assert json.loads(printed) == {"message": story}
