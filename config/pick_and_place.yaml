# Three bodies do a task of several steps. The first grasp slips, and the rules try again.
name: pick_and_place
goal: put the red block in the box
brain_interval_ms: 1000

# These rules need no model. To use one, add brain:=ollama model:=qwen3:4b-instruct to the command.
brain:
  provider: rules
  rules: # The first rule that matches decides. A rule is skipped while its body is busy.
    - when: state.camera.red_block == "box"
      action: finish
      rationale: The red block is in the box.
    - when: state.arm.holding == "red_block" and state.base.at == "box"
      tool: arm.release
      rationale: Over the box, so let go.
    - when: state.arm.holding == "red_block" and state.base.at != "box"
      tool: base.drive_to
      parameters: {place: box}
      rationale: Carry the block to the box.
    - when: state.camera.red_block == "table" and state.base.at != "table"
      tool: base.drive_to
      parameters: {place: table}
      rationale: The block is on the table.
    - when: '"red_block" in state.camera.located'
      tool: arm.grasp
      parameters: {block: red_block}
      rationale: The block is located, so pick it up.
    - when: state.camera.red_block == state.base.at and "red_block" not in state.camera.located
      tool: camera.locate
      parameters: {block: red_block}
      rationale: See exactly where the block lies.

safety:
  - {name: arm_only_when_parked, tool: arm.*, require: state.base.at != "on_the_way", during: true}

bodies:
  arm: {class: "plexa_ros.examples.pick_and_place:PickingArm"}
  camera: {class: "plexa_ros.examples.pick_and_place:Camera"}
  base: {class: "plexa_ros.examples.pick_and_place:Base"}
