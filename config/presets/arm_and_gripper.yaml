# This file is for a ros2_control arm (joint_trajectory_controller) and gripper
# (parallel_gripper_controller). It needs control_msgs.
# A trajectory controller does not check for collisions. Make sure that a straight move in joint
# space is safe between any two of the poses that you name.
name: arm_and_gripper
# This brain does nothing. To use a model, write {provider: ollama, model: qwen3:4b-instruct},
# and add a `goal` or give it a task with `plexa do`.
brain: {provider: rules, rules: []}

bodies:
  arm:
    description: A six-joint arm.
    state:
      joints:
        topic: joint_states
        type: sensor_msgs/msg/JointState
        reduce: joints
        joints: &arm_joints [joint_1, joint_2, joint_3, joint_4, joint_5, joint_6]
    tools:  # A stop cancels the goal, and the controller then holds its position.
      move_to:
        description: Move to a named pose.
        parameters:
          pose:
            values:  # These are in radians, in the order of the joints above.
              home: [0, 0, 0, 0, 0, 0]
              ready: [0, -0.5, 0.5, 0, 0.5, 0]
          seconds: {type: number, min: 3, max: 20, default: 5}
        require: known(state.arm.joints)
        action:
          name: joint_trajectory_controller/follow_joint_trajectory
          type: control_msgs/action/FollowJointTrajectory
          goal:
            trajectory:
              joint_names: *arm_joints
              points:
                - {positions: $pose, time_from_start: $seconds}

  gripper:
    description: The arm's gripper.
    state:
      finger:
        topic: joint_states
        type: sensor_msgs/msg/JointState
        reduce: joints
        joints: [finger_joint]
    tools:
      grip:
        description: Open or close the fingers.
        timeout_s: 10
        parameters:
          to:
            values: {open: 0.04, closed: 0}  # These are positions of the finger joint.
        # Fingers that close on an object stall. The controller then aborts the goal, unless
        # its allow_stalling is set. In both cases the grasp has succeeded.
        # A stall while the fingers open is a failure.
        success_when: result.reached_goal or (result.stalled and args.to == 'closed')
        abort_is_success_when: result.stalled and args.to == 'closed'
        action:
          name: gripper_controller/gripper_cmd
          type: control_msgs/action/ParallelGripperCommand
          goal: {command: {name: [finger_joint], position: [$to], effort: [20]}}
          # For the older GripperActionController, as on Humble:
          # type: control_msgs/action/GripperCommand
          # goal: {command: {position: $to, max_effort: 20}}
