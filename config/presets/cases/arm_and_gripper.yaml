# These cases test the limits of the arm preset. Copy the file with the preset, and run
# `plexa test` on it whenever you change a rule or a limit.
config: ../arm_and_gripper.yaml

state:
  arm:
    joints: {joint_1: 0, joint_2: 0, joint_3: 0, joint_4: 0, joint_5: 0, joint_6: 0}

cases:
  - {name: to a named pose, tool: arm.move_to, parameters: {pose: ready}, expect: allowed}
  - {name: closing the fingers, tool: gripper.grip, parameters: {to: closed}, expect: allowed}
  - name: a move that is too quick
    tool: arm.move_to
    parameters: {pose: home, seconds: 1}
    expect: refused
    by: parameters.seconds
  - name: no move without fresh joint states
    stale: [arm.joints]
    tool: arm.move_to
    parameters: {pose: home}
    expect: refused
    by: arm.move_to.require
    unknown: state.arm.joints is stale
