"""Places and zones on the example rover, through the real commands."""

import sys

from test.cli.command import plexa, plexa_json
from test.support.docs import examples
from test.support.waiting import wait_until

YARD = examples("docs/places-and-zones.md")["yard.yaml"] + "journal: {path: yard.jsonl}\n"


def test_a_robot_in_a_zone_records_its_place_drives_out_and_is_replayed(
    spawn, start_space, tmp_path
):
    spawn(sys.executable, "-m", "plexa_ros.examples.rover")
    path = tmp_path / "yard.yaml"
    path.write_text(
        text := YARD.replace("x: 1, y: -1, radius: 0.6", "x: 0.3, y: -0.3, radius: 0.5")
    )
    space = start_space(path, bodies=["base"])
    wait_until(lambda: space.world()["bodies"]["base"]["state"].get("pose"))

    assert "(inside pond" in plexa("places", "add", "puddle").stdout
    assert path.read_text().replace("  puddle: {x: 0.0, y: 0.0, yaw: 0.0}\n", "", 1) == text
    said = space.reload().message
    assert "+ places.puddle" in said and "base will know places.puddle only after a restart" in said
    assert "exists already" in plexa("places", "add", "puddle", code=2).stderr
    assert plexa_json("places")["places"]["puddle"]["frame"] == "odom"

    assert "keep_out" in space.submit("base.go_to", {"place": "bench"}).detail
    out = space.submit("base.drive", {"speed": -0.3, "seconds": 1})
    assert space.result(call_id=out.id).status == "succeeded"
    wait_until(lambda: space.world()["bodies"]["base"]["state"]["pose"]["x"] < -0.12)
    assert "keep_out" in space.submit("base.drive", {"speed": 0.3, "seconds": 2}).detail

    space.process.end()
    replay = ("replay", tmp_path / "yard.jsonl", "--config", path)
    assert "0 of 3 verdicts change" in plexa(*replay, patient=False).stdout
    path.write_text(YARD)
    assert "1 of 3 verdicts change" in plexa(*replay, patient=False, code=1).stdout


def test_a_bodys_own_requirement_breaks_off_a_drive_at_a_zone(spawn, start_space):
    spawn(sys.executable, "-m", "plexa_ros.examples.rover")
    require = "        require: distance(state.base.pose, places.dock) < 0.2\n"
    space = start_space(YARD.replace("      drive:\n", f"      drive:\n{require}"), bodies=["base"])
    wait_until(lambda: space.world()["bodies"]["base"]["state"].get("pose"))

    drive = space.submit("base.drive", {"speed": 0.4, "seconds": 4})

    assert "broken off" in space.result(call_id=drive.id).message
