# Two arms carry a tray. When one slips, a link tells the other arm, which tightens its grip at once.
# The brain renews the grip of the slipping arm at its next decision.
name: arms
goal: Keep both arms gripping the tray, with 8 to 12 N each.
brain_interval_ms: 1000

brain:
  provider: rules
  rules:
    - when: state.left_arm.slipping or state.left_arm.force_n == 0
      tool: left_arm.grip
      parameters: {force: 8}
      rationale: The left arm has no hold.
    - when: state.right_arm.slipping or state.right_arm.force_n == 0
      tool: right_arm.grip
      parameters: {force: 12}
      rationale: The right arm has no hold.

safety:
  - {name: spare_the_tray, tool: "*.grip", require: args.force <= 15}

links:
  - {from: left_arm, to: right_arm, events: [grip_slip]}
  - {from: right_arm, to: left_arm, events: [grip_slip]}

bodies:
  left_arm: {class: "plexa_ros.examples.arms:Arm"}
  right_arm: {class: "plexa_ros.examples.arms:Arm"}
