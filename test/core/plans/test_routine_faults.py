"""What `plexa check` and a running Space say about a routine's steps."""

import pytest

from plexa_ros.core.gate.settings_faults import find_faults
from plexa_ros.core.situation import Reading
from test.core.plans.test_routines import BODY, loaded


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        ("{tool: arm.lift, parameters: {m: $m}}", ""),
        ("{tool: arm.lfit}", "did you mean 'lift'"),
        ("{tool: amr.lift}", "did you mean 'arm'"),
        ("{tool: arm.lift}", "m"),
        ("{tool: arm.lift, parameters: {m: 3}}", "at most 2"),
        ("{tool: arm.drop, parameters: {m: $m}}", "arm.drop: "),
        ("{wait_until: state.arm.batery > 1}", "did you mean 'battery'"),
    ],
)
def test_steps_are_compared_with_the_bodies(step, fault):
    file = loaded(f"{{parameters: {{m: {{type: number}}}}, steps: [{step}]}}")
    faults = find_faults(file, {"arm": BODY.with_tools_read()}, {"arm": Reading({"battery": 1})})
    assert [fault in found.text for found in faults] == [True] * bool(fault)
