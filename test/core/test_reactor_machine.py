"""Random interleavings of all that can happen to the reactor, judged by an independent oracle.

PLEXA_MACHINE_SEQUENCES and PLEXA_MACHINE_SEED set the run. `pytest -s` shows what it reached.
"""

import os

import pytest

from test.core.machine.machine import ReactorMachine
from test.core.machine.mutations import MUTATIONS, ROOT, mutated
from test.core.machine.truth import REACHED
from test.core.machine.walk import walk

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
)


@pytest.mark.timeout(120 + SEQUENCES)
def test_no_interleaving_gets_a_forbidden_command_through():
    REACHED.clear()
    walk(ReactorMachine, SEED, SEQUENCES)

    print(*(f"{count:9} {what}" for what, count in sorted(REACHED.items())), sep="\n")
    assert [what for what in MUST_REACH if not REACHED[what]] == []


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
