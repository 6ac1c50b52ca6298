"""Reloads of real Spaces."""

import itertools
import json
import os
import threading
from collections import Counter
from random import Random

from rcl_interfaces.srv import GetParameters

from plexa_ros import RulesBrain, Space
from plexa_ros.journal.files import reading
from test.cli.command import plexa, plexa_json
from test.space.test_conventions import set_parameter
from test.support.live_space import LiveSpace
from test.support.model_server import HANG, WAIT, call, chat
from test.support.space_files import IDLE, asking
from test.support.waiting import wait_until

SHOP = """\
journal: {path: shop.jsonl}
safety:
  - {name: gentle, tool: cart.push, require: args.magnitude <= 0.8}
  - {tool: cart.push, rate_limit: {calls: 1, per_s: 600}}
approval: [{tool: cart.reset}]
"""


def test_an_operator_changes_the_rules_of_a_running_space(start_space, cart, tmp_path):
    (path := tmp_path / "shop.yaml").write_text(SHOP + IDLE)
    space = start_space(path, bodies=["cart"])
    wait_until(lambda: space.world()["bodies"]["cart"]["state"])
    cart.answers["push"] = "running"
    held, push = space.submit("cart.reset"), space.submit("cart.push", {"magnitude": 0.7})

    for text, why in [
        ("", "empty"),
        (SHOP.replace("<=", "<>") + IDLE, "shop.yaml:3: safety[0].require"),
        (SHOP.replace("args.magnitude", "args.magnitud") + IDLE, "did you mean 'magnitude'"),
        (SHOP + IDLE + "dry_run: true", "only a restart can change dry_run"),
        (SHOP + "brain: {provider: 'nowhere:Brain'}", "cannot be created"),
    ]:
        path.write_text(text)
        answer = space.reload()
        assert not answer.success and why in answer.message
    assert space.status.approvals and not cart.stops

    path.write_text(SHOP.replace("0.8}", "0.6, during: true}").replace("600", "900") + IDLE)
    assert plexa("reload").stdout.splitlines()[1:] == [
        "- safety: {tool: cart.push, name: gentle, require: args.magnitude <= 0.8}",
        "- safety: {tool: cart.push, rate_limit: {calls: 1, per_s: 600}}",
        "+ safety: {tool: cart.push, name: gentle, require: args.magnitude <= 0.6, during: true}",
        "+ safety: {tool: cart.push, rate_limit: {calls: 1, per_s: 900}}",
        f"void: {held.id} cart.reset()",
        f"told to stop: {push.id} on cart: rule gentle: args.magnitude <= 0.6 is false",
    ]
    assert space.result(call_id=push.id).status == "cancelled"
    assert not space.approve(held.id).ok
    assert (late := space.submit("cart.push", {"magnitude": 0.1})).reason == "rate_limited"

    space.estop()
    path.write_text("journal: {path: shop.jsonl}\n" + IDLE)
    assert "no safety rule any more" in plexa_json("reload", code=1)["message"]
    assert "still stopped" in plexa("reload", "--force").stdout
    assert space.submit("cart.hold").reason == "stopped"

    space.process.end()
    journal = ("--journal", tmp_path / "shop.jsonl")
    assert "reloaded" not in plexa("why", held.id, *journal).stdout.partition("verdict")[0]
    assert "under the file as reloaded at" in plexa("why", late.id, *journal).stdout
    path.write_text(SHOP + IDLE)
    replay = plexa("replay", journal[1], "--config", path, patient=False).stdout
    assert "0 of 4 verdicts change; the Space reloaded its file 2 times" in replay


def test_the_brain_changes_and_spending_overrides_and_live_settings_stay(
    start_space, cart, model, tmp_path
):
    model.default = chat(WAIT, prompt_eval_count=1000, eval_count=0)
    rest = "prices: {input: 1, output: 1}"
    first = asking(model, prices="{input: 1, output: 1}") + "memory: {path: m.db}\n"
    (path := tmp_path / "shop.yaml").write_text(first)
    space = start_space(path, "token_budget:=3000", bodies=["cart"])
    wait_until(lambda: space.stats()["brain"]["cost"])
    model.say(HANG)
    assert set_parameter(space, "goal", "Sweep.").successful
    wait_until(lambda: not model.replies)

    rules = "brain: {provider: rules, rules: [{tool: cart.hold}]}"
    path.write_text(first.replace(first.splitlines()[1], rules) + "token_budget: 500\n")
    said = space.reload().message
    assert "~ brain.provider: ollama -> rules" in said and model.url not in said
    assert "the decision that the brain was making" in said and "token_budget:= was given" in said
    wait_until(lambda: len(cart.calls) > 1)
    assert space.status.goal == "Sweep."

    second = first.replace("scripted", "other").replace("Stand by.", "Mop.")
    path.write_text(second.replace(rest, f"{rest}, max_cost: 0.001"))
    assert space.reload().success
    wait_until(lambda: "max_cost (0.001) has been" in space.stats()["brain"]["last_error"])
    assert {each.json["model"] for each in model.questions} == {"scripted"}
    asked = {"names": ["goal", "token_budget"]}
    goal, budget = space.probe.call(GetParameters, "space/get_parameters", **asked).values
    assert (goal.string_value, budget.integer_value) == ("Mop.", 3000)

    model.say(call("cart.reset"))
    path.write_text(second)
    assert space.reload().success
    wait_until(lambda: ("reset", {}) in cart.called)
    assert model.questions[-1].json["model"] == "other" and "Mop." in model.prompts[-1]


def test_a_disk_that_hangs_holds_up_no_heartbeat_and_no_stop(start_space, cart, tmp_path):
    (path := tmp_path / "shop.yaml").write_text(IDLE)
    space = start_space(path, bodies=["cart"])
    path.unlink()
    os.mkfifo(path)

    asker = threading.Thread(target=space.reload)
    asker.start()
    with open(path, "w"):  # this returns once the Space is reading
        beat = space.status.beat
        wait_until(lambda: space.status.beat > beat + 2)
        assert "under way" in space.reload().message
        assert space.estop().success
        path.unlink()
    asker.join()


def test_a_python_space_says_that_it_has_no_file(probe):
    space = Space()
    space.set_brain(RulesBrain())
    with space:
        answer = LiveSpace(probe).reload()

    assert not answer.success and "made in Python" in answer.message


# Each part of a file lets one value of one argument pass, and those differ from file to file.
NUMBERS = ("a", "x", "y", "near", "b")
TOOLS = {
    "set": {
        "concurrent": True,
        "parameters": {name: {"type": "number", "required": True} for name in NUMBERS},
    }
}
VERSIONS = 3


def arguments(a, x, near, b):
    return {"a": a, "x": 10 * x, "y": 0, "near": near, "b": b}


def version_text(n, model):
    own = json.dumps(arguments(n, n, n, n))
    rules = f"brain: {{provider: rules, rules: [{{tool: cart.set, parameters: {own}}}]}}"
    return f"""\
journal: {{path: load.jsonl}}
goal: Work.
{asking(model, 20).splitlines()[1] if n else rules}
brain_interval_ms: 20
places: {{dock: {{x: {n}, y: 0}}}}
zones: {{yard: {{circle: {{x: {10 * n}, y: 0, radius: 1}}}}}}
routines:
  job: {{steps: [{{repeat: {{tool: cart.set, parameters: {own}}}, times: 3}}]}}
approval: [{{tool: cart.set, when: args.b != {n}, timeout_s: 2}}]
safety:
  - {{name: a{n}, tool: cart.set, require: args.a == {n}}}
  - {{name: x{n}, tool: cart.set, require: "inside(args, zones.yard)"}}
  - {{name: near{n}, tool: cart.set, require: args.near == places.dock.x}}
"""


def verdict_under(n, given, is_approved=False):
    if (given["a"], given["x"], given["near"]) != (n, 10 * n, n):
        return "rejected"
    return "dispatched" if given["b"] == n or is_approved else "awaiting_approval"


def test_in_200_reloads_under_load_each_call_meets_the_whole_of_one_file(
    start_space, make_body, make_probe, model, tmp_path
):
    cart, random, now = make_body(tools=TOOLS), Random(1), 0
    model.default = lambda _: call("cart.set", **arguments(*4 * [random.randrange(VERSIONS)]))
    (path := tmp_path / "load.yaml").write_text(version_text(now, model))
    space, other = start_space(path, bodies=["cart"]), LiveSpace(make_probe())
    is_done, waiting, submitted = threading.Event(), [], []

    def load():
        for count in itertools.takewhile(lambda _: not is_done.is_set(), itertools.count()):
            numbers = [random.choice([now] * 4 + list(range(VERSIONS))) for _ in range(4)]
            submitted.append(answer := other.submit("cart.set", arguments(*numbers)))
            waiting.extend([answer.id] * (answer.verdict == "awaiting_approval"))
            if count % 5 == 0:
                other.submit("routine.job")
            while len(waiting) > 1:
                other.approve(waiting.pop(0))

    loader, taken = threading.Thread(target=load), []
    loader.start()
    try:
        for number in range(200):
            new = (now + 1 + number % 2) % VERSIONS
            text = version_text(new, model)
            bad = [
                "",
                version_text(now, model).rpartition("  - ")[0],
                text.partition("safety:")[0],
                text[:-9],
                text.replace("args.near", "args.neer"),
                text.replace("zones.yard", "zones.garden"),
                text + "tick_hz: 5",
            ]
            is_good = random.random() < 0.6
            path.write_text(text if is_good else random.choice(bad))
            answer = space.reload()
            assert answer.success == is_good, answer.message
            if is_good:
                taken.append(now := new)
            # From outside, with no help from the journal.
            verdict = space.submit("cart.set", arguments(*4 * [now]))
            assert verdict.verdict == "dispatched" or verdict.reason == "body_busy"
    finally:
        is_done.set()
        loader.join()
    assert space.stats()["journal"]["dropped"] == 0
    space.process.end()

    version, versions, began_under, seen, sent = 0, iter(taken), {}, Counter(), {}
    with reading(tmp_path / "load.jsonl") as records:
        for record in records:
            if record.get("kind") == "reloaded":
                version, seen["reloads"] = next(versions), seen["reloads"] + 1
            if record["type"] != "ruling":
                continue
            first = began_under.setdefault(record["id"].partition(".")[0], seen["reloads"])
            if "reloaded" in record["detail"]:
                seen[f"void for the {record['source']}"] += 1
            if "gate" not in record or record["tool"] != "set":
                continue
            assert first == seen["reloads"], "an approval or a routine outlasts a reload"
            gate, given = record["gate"], record["parameters"]
            assert all(c.endswith(str(version)) for c in gate["passed"] if c.startswith("rule"))
            if record["reason"] not in ("body_busy", "stopped"):
                assert record["verdict"] == verdict_under(version, given, gate["approved"])
            kind = "step" if "." in record["id"] else "approved" if gate["approved"] else ""
            seen[f"{kind or record['source']} {record['verdict']}"] += 1
            if record["verdict"] == "dispatched":
                sent[record["id"]] = given
    print(seen)
    assert {each.call_id: json.loads(each.parameters_json) for each in cart.calls} == sent
    assert seen["reloads"] == len(taken) > 100 and len(submitted) > 200
    assert all(seen[f"{kind} dispatched"] for kind in ("operator", "brain", "step", "approved"))
    assert seen["operator rejected"] and seen["void for the operator"]
