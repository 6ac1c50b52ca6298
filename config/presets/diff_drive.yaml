# This file is for a differential base that takes Twist on cmd_vel and has a laser
# and odometry. Copy it, set the names, speeds and distances of your robot, and run `plexa check`.
# The base needs its own command timeout, because the stop in this file is only software.
name: diff_drive
# This brain does nothing. To use a model, write {provider: ollama, model: qwen3:4b-instruct},
# and add a `goal` or give it a task with `plexa do`.
brain: {provider: rules, rules: []}

# Odometry counts from where the base was switched on, and it drifts. With a map, remove this
# key, and read the pose as nav2.yaml does.
global_frame: odom
zones:
  fence: {polygon: [[-5, -5], [5, -5], [5, 5], [-5, 5]]}
  slow: {circle: {x: 3, y: 0, radius: 1}}

safety:
  - name: geofence  # A base that is outside may still drive back in.
    tool: base.drive
    require: >-
      not leaves(state.base.pose, ahead(state.base.pose, args.speed * args.seconds), zones.fence)
  - name: speed_limit
    tool: base.drive
    require: >-
      abs(args.speed) <= 0.1 or
      not crosses(state.base.pose, ahead(state.base.pose, args.speed * args.seconds), zones.slow)

bodies:
  base:
    description: A wheeled base.
    # TF gives the laser's mount. Distances count from the origin of this frame, so each limit
    # below must be more than the distance from that origin to the robot's bumper.
    frame: base_link
    # If the laser sends `inf` or 0 in open space, see `no_return` in docs/sensors.md.
    state:
      front_m: {topic: scan, type: sensor_msgs/msg/LaserScan, reduce: min, arc_deg: [-30, 30]}
      clear_m: {topic: scan, type: sensor_msgs/msg/LaserScan, reduce: sectors}
      pose: {topic: odom, type: nav_msgs/msg/Odometry, reduce: pose, source: odom}
    events:
      obstacle:
        when: state.base.front_m < 0.4
        until: state.base.front_m > 0.5
        priority: CRITICAL
        stop: true
    tools:
      drive:
        description: Drive straight. A negative speed reverses.
        parameters:
          speed: {type: number, min: -0.1, max: 0.2, description: m/s}
          seconds: {type: number, min: 0, max: 5}
        despite: [obstacle]  # The robot must be able to back away from an obstacle.
        require: >-
          state.base.front_m > 0.4 if args.speed > 0 else state.base.clear_m.back > 0.4
        publish:
          topic: cmd_vel
          type: geometry_msgs/msg/Twist
          message: {linear: {x: $speed}}
          for_s: $seconds
      turn:
        description: Turn on the spot. A positive rate turns left.
        parameters:
          rate: {type: number, min: -0.8, max: 0.8, description: rad/s}
          seconds: {type: number, min: 0, max: 5}
        despite: [obstacle]
        publish:
          topic: cmd_vel
          type: geometry_msgs/msg/Twist
          message: {angular: {z: $rate}}
          for_s: $seconds
    stop:
      publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist, message: {}}
