"""Random interleavings of all that can happen to the reactor, judged by an independent oracle.

PLEXA_MACHINE_SEQUENCES and PLEXA_MACHINE_SEED set the run. `pytest -s` shows what it reached.
"""

import os
import re
from contextlib import suppress
from random import Random

import pytest
import yaml

from plexa_ros.core.errors import ConfigError
from plexa_ros.spacefile import load_space_file, revision
from test.core.machine import scene
from test.core.machine.machine import ReactorMachine
from test.core.machine.mutations import MUTATIONS, ROOT, mutated
from test.core.machine.truth import REACHED
from test.core.machine.walk import sequence, walk

SEQUENCES = int(os.environ.get("PLEXA_MACHINE_SEQUENCES", "1000"))
SEED = int(os.environ.get("PLEXA_MACHINE_SEED", "1"))
MUST_REACH = (
    "sent for the model",
    "sent for the memory",
    "sent for the operator",
    "sent with the hook's approval",
    "sent with the operator's approval",
    "sent after an edit",
    "forbidden after its approval",
    *(f"forbidden: {why}" for why in ("schema", "not allowed", "rule", "rate", "stopped", "busy")),
    "reply to a void question",
    "approval voided",
    "call waits behind a request",
    "alarm overtakes a request",
    "call cancelled by its rule",
    "result: unknown",
    "answer after the result",
    "question with a CRITICAL event",
    "task ended",
    "stop of a whole body",
    "stop after a call that ended at once",
    "stop of a whole body is repeated",
    *(
        f"reply void: a call ended before a {what}"
        for what in ("call", "cancel", "finish", "give_up")
    ),
    "reply void: an unknown call ended",
    "reply outlasts the end of another body's call",
    "question given up as no body is left",
    "approval voided by the end of a call",
    "nothing to decide",
    "decision waits for newer state",
    "decision with no goal",
    "sent for the rules",
    "event waits for its turn",
    "event outlasts a rejection",
    "event rejected too often",
    "event kept until its bound",
    "late reply at rest",
    *(f"plan for the {origin}" for origin in ("model", "memory")),
    *(f"routine for the {origin}" for origin in ("model", "operator")),
    *(f"plan or routine: {status}" for status in ("succeeded", "failed", "cancelled", "unknown")),
    *(f"plan ended by: {why}" for why in ("an alarm", "a cancel", "another call", "its body")),
    "plan ended by: a stop or a new goal",
    "plan outlasts the alarm that it answers",
    "plan finishes its task",
    "steps together",
    "step after a wait",
    "step for a failure",
    "step may be tried again",
    "step of a routine inside another",
    *(f"reload {what}" for what in ("during a stop", "stops a call", "changes the brain")),
    *(f"reload voids {what}" for what in ("an approval", "a question")),
    "plan ended by: a reload",
    *(
        f"held plan voided by: {why}"
        for why in ("a reload", "an alarm", "its body", "another call")
    ),
    "plan starts at a yes",
    "question answered",
    "task from the queue",
    "queue emptied by a stop",
)


@pytest.mark.timeout(120 + SEQUENCES)
def test_no_interleaving_gets_a_forbidden_command_through():
    REACHED.clear()
    walk(ReactorMachine, SEED, SEQUENCES)

    print(*(f"{count:9} {what}" for what, count in sorted(REACHED.items())), sep="\n")
    assert [what for what in MUST_REACH if not REACHED[what]] == []


def test_200_reloads_of_good_and_bad_files_each_leave_one_whole_file(tmp_path, monkeypatch):
    """The machine goes on between the reading of a file and its reload, as a Space does."""
    monkeypatch.setattr(revision, "_AT_REST_S", 0)
    path, random, taken = tmp_path / "space.yaml", Random(SEED), 0
    texts = [f"brain: {{provider: rules}}\n{yaml.safe_dump(file)}" for file in scene.FILES]
    spoilers = [
        lambda text: "",
        lambda text: text.replace("args.speed <=", "args.speed =<"),
        lambda text: text.replace("pit:", "hole:"),
        lambda text: text.replace("safety:", "safty:"),
        lambda text: text.replace("state_max_age_s: 1", "state_max_age_s: 9"),
        lambda text: re.sub(r"(?m)^safety:\n([- ].*\n)+", "", text),
    ]
    path.write_text(texts[0])
    first = load_space_file(path)
    for number in range(10):
        machine, running = ReactorMachine(), first
        (start, has), *steps = sequence(ReactorMachine, f"reloads {SEED} {number}")
        start(machine, has)
        for step, choice in steps[:20]:
            is_second, is_good = running.places == first.places, random.random() < 0.6
            path.write_text((str if is_good else random.choice(spoilers))(texts[is_second]))
            new = taken_file(running, first)
            assert (new is not None) == is_good
            step(machine, choice)
            if new:
                machine.reload(running := new, is_second, machine.brain)
                taken += 1
        machine.finish()
    assert 80 < taken < 160


def taken_file(running, first):
    with suppress(ConfigError):
        found = revision.revision_of(running, first)
        return None if found.needs_restart or found.doubts else found.file


def test_each_mutation_still_finds_its_check():
    for file, mutations in MUTATIONS.items():
        source = (ROOT / "plexa_ros" / "core" / file).read_text()
        for old, new in mutations.values():
            compile(mutated(source, old, new), file, "exec")


def test_results_that_overflow_the_brains_history_are_counted():
    machine = ReactorMachine()
    machine.start((False, "model", True))

    for _ in range(70):
        machine.operator_submits(("lamp.glow", {}))

    assert machine.reactor.view.stats()["results"]["dropped_from_history"] == 6
