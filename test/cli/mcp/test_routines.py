"""A routine, called by an MCP client, and then read back from the journal."""

import asyncio

from std_msgs.msg import Int32

from test.cli.command import plexa
from test.cli.mcp.test_mcp import connect, tool_names
from test.support.camera import BLUE, CameraDriver, colour_of
from test.support.space_files import IDLE

ROBOT = """
journal: {path: j.jsonl}
bodies:
  base:
    cameras: {front: {topic: image, timeout_s: 30}}
    tools:
      beep:
        parameters: {pitch: {type: integer}}
        publish: {topic: beep, type: std_msgs/Int32, message: {data: $pitch}}
routines:
  inspect:
    parameters: {pitch: {type: integer}}
    steps: [{tool: base.beep, parameters: {pitch: $pitch}}, {tool: base.look}]
"""


def test_an_agent_runs_a_routine_and_the_journal_tells_its_steps(start_space, probe, tmp_path):
    CameraDriver(probe.node, colour=BLUE)
    beeps = probe.collect(Int32, "beep")
    space = start_space(IDLE + ROBOT, bodies=["base"])

    async def agent():
        async with connect() as client:
            assert "routine-inspect" in await tool_names(client)
            return await client.call_tool("routine-inspect", {"pitch": 7})

    done = asyncio.run(agent())
    assert (done.is_error, colour_of(done.content[1].data)) == (False, BLUE)
    assert [beep.data for beep in beeps] == [7]
    space.process.end()

    routine_id, journal = done.structured_content["id"], tmp_path / "j.jsonl"
    assert (
        "step 2: mcp proposed base.look()" in plexa("why", routine_id, "--journal", journal).stdout
    )
    new = tmp_path / "new.yaml"
    new.write_text(IDLE + ROBOT + "approval: [{tool: base.look}]")
    assert plexa("replay", journal, "--config", new, code=1, patient=False).stdout.splitlines() == [
        f"in {routine_id} routine.inspect(pitch=7):",
        f"  {routine_id}.2 base.look(): dispatched -> awaiting_approval",
        "1 of 3 verdicts change",
    ]
