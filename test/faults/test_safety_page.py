"""docs/safety.md and the SROS2 policy, against the running product."""

import json
import os
import re
import sys
from xml.etree import ElementTree

from plexa_ros.ros.latch import StopLatch
from test.support.docs import save_example
from test.support.paths import ROOT
from test.support.plain_body import PlainBody
from test.support.waiting import wait_until

PAGE = "docs/safety.md"
POLICY = ROOT / "config/sros2/balancer.policy.xml"
_ENDPOINTS = {
    "publish": "publisher",
    "subscribe": "subscriber",
    "reply": "service",
    "request": "client",
}


def test_every_test_that_the_page_names_exists():
    sources = "".join(path.read_text() for path in ROOT.glob("test/**/test_*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / PAGE).read_text())

    assert named
    assert [name for name in named if f"def {name}(" not in sources] == []


def test_the_pages_rules_do_what_it_says(start_space, make_probe, tmp_path):
    tools = {"drive": {"parameters": {"speed": {"type": "number"}}}, "dock": {}, "erase": {}}
    base = PlainBody(make_probe(), "base", tools, state={"front_m": 1})
    base.answers["drive"] = "running"
    space = start_space(save_example(PAGE, "guarded.yaml", tmp_path), bodies=["base"])
    wait_until(lambda: space.world()["bodies"]["base"]["state"])

    assert space.submit("base.erase").reason == "tool_not_allowed"
    assert "slow" in space.submit("base.drive", {"speed": 1}).detail
    assert space.submit("base.drive", {"speed": -0.1}).verdict == "awaiting_approval"
    dock = space.submit("base.dock").id
    assert space.approve(dock).ok
    space.result(call_id=dock)
    drive = space.submit("base.drive", {"speed": 0.5}).id
    base.state = {"front_m": 0.2}
    assert "clear" in space.result(call_id=drive, status="cancelled").message
    assert space.submit("base.dock").reason == "rate_limited"


def test_the_pages_python_example_runs(spawn, tmp_path):
    process = spawn(sys.executable, save_example(PAGE, "guarded.py", tmp_path))

    assert process.wait(60) == 0
    assert "{'position': 0.5}" in process.output


def test_the_latch_is_as_the_page_shows_it():
    page, latch = (ROOT / PAGE).read_text(), StopLatch(0, "/robot1")
    latch.set("emergency stop")

    assert f"`{latch.path.name}`" in page
    assert json.loads(re.search(r"```json\n(.*)", page)[1]) == json.loads(latch.path.read_text())


def test_the_policy_grants_the_balancer_what_it_uses_and_no_more(start_space):
    space = start_space(ROOT / "config/balancer.yaml", "use_sim_time:=true", bodies=["cartpole"])
    node = space.probe.node

    def in_use(name):
        return {
            (right, endpoint)
            for right, kind in _ENDPOINTS.items()
            for endpoint, _ in getattr(node, f"get_{kind}_names_and_types_by_node")(name, "/")
        }

    for name in ("space", "cartpole_host"):
        wait_until(lambda name=name: name in node.get_node_names())
        wait_until(
            lambda name=name: in_use(name) == _granted(name), what=f"{name} to match {POLICY.name}"
        )


def test_the_policy_lets_only_the_space_call_a_tool_or_beat():
    for right in ("request", "/plexa/bodies/cartpole/call_tool"), ("publish", "/plexa/status"):
        nodes = [profile.get("node") for profile in ElementTree.parse(POLICY).iter("profile")]
        assert [node for node in nodes if right in _granted(node)] == ["space"]


def _granted(node):
    granted = set()
    for group in ElementTree.parse(POLICY).find(f".//profile[@node='{node}']"):
        (right,) = group.keys()
        for entry in group:
            name = "/" + entry.text.replace("~", node).lstrip("/")
            if right == "execute":
                services = ("send_goal", "cancel_goal", "get_result")
                granted |= {("reply", f"{name}/_action/{part}") for part in services}
                granted |= {
                    ("publish", f"{name}/_action/{part}") for part in ("feedback", "status")
                }
            elif os.environ.get("ROS_DISTRO") != "humble" or "get_type_description" not in name:
                granted.add((right, name))
    return granted
