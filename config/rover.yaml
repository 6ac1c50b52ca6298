# This file drives the example rover through its topics, service and action. Start the rover first:
#   python -m plexa_ros.examples.rover
name: rover
goal: Patrol between the dock and the gate, and keep off the walls.

# These rules need no model. To use one, add brain:=ollama model:=qwen3:4b-instruct to the command.
brain:
  provider: rules
  rules:
    - when: state.base.front_m < 0.4
      tool: base.drive
      parameters: {speed: -0.2, seconds: 2}
      rationale: Back away from the wall.
    - when: state.base.pose.x < 1
      tool: base.go_to
      parameters: {place: gate}
    - when: state.base.pose.x >= 1
      tool: base.go_to
      parameters: {place: dock}

global_frame: odom  # The rover has no map.
places:
  dock: {x: 0, y: 0}
  gate: {x: 2, y: 1}
  shed: {x: -2, y: 2}
zones:
  pond: {circle: {x: 1, y: -1.5, radius: 0.6}}

safety:
  - {name: slow_in_reverse, tool: base.drive, require: args.speed >= -0.2}
  - name: no_trip_through_the_pond
    tool: base.go_to
    require: not enters(state.base.pose, args.place, zones.pond)
  - name: no_drive_into_the_pond
    tool: base.drive
    require: >-
      not enters(state.base.pose, ahead(state.base.pose, args.speed * args.seconds), zones.pond)

approval:
  - tool: base.reset

bodies:
  base:
    description: A rover in a yard 6 m square, whose centre is x 0, y 0.
    frame: base_link  # The arcs and sectors below are in this frame.
    state:
      front_m: {topic: scan, type: sensor_msgs/msg/LaserScan, reduce: min, arc_deg: [-30, 30]}
      clear_m: {topic: scan, type: sensor_msgs/msg/LaserScan, reduce: sectors}
      pose: {topic: odom, type: nav_msgs/msg/Odometry, reduce: pose, source: odom}
    events:
      obstacle:
        when: state.base.front_m < 0.4
        until: state.base.front_m > 0.5
        priority: CRITICAL
        stop: true  # The body stops at once, without waiting for the brain.
    tools:
      drive:
        description: Drive straight. A negative speed reverses.
        parameters:
          speed: {type: number, min: -0.5, max: 0.5, description: m/s}
          seconds: {type: number, min: 0, max: 10}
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
          rate: {type: number, min: -1, max: 1, description: rad/s}
          seconds: {type: number, min: 0, max: 5}
        despite: [obstacle]
        publish:
          topic: cmd_vel
          type: geometry_msgs/msg/Twist
          message: {angular: {z: $rate}}
          for_s: $seconds
      go_to:
        description: Drive to a place.
        parameters:
          place: {values: places}
        action:
          name: go_to
          type: plexa_ros/action/ExampleRoverGoTo
          goal: {x: $place.x, y: $place.y}
      reset:
        description: Put the rover back at the dock.
        service: {name: reset, type: std_srvs/srv/Trigger}
    stop:
      publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist, message: {}}
