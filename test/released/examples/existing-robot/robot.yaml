# robot.yaml
name: base
brain: {provider: rules, rules: []}
safety:
  - name: room_ahead
    tool: base.drive
    require: state.base.scan_front_m > 0.5 + args.speed * args.seconds
bodies:
  base:
    state:
      odom_pose: {topic: odom, type: nav_msgs/msg/Odometry, reduce: pose}
      scan_front_m: {topic: scan, type: sensor_msgs/msg/LaserScan, reduce: min, arc_deg: [-30, 30]}
    tools:
      drive:
        description: Drive for a time. A positive turn is to the left.
        parameters:
          speed: {type: number, min: 0, max: 0.5, description: m/s}
          turn: {type: number, min: -0.5, max: 0.5, default: 0, description: rad/s}
          seconds: {type: number, min: 0, max: 10}
        publish:
          topic: cmd_vel
          type: geometry_msgs/msg/Twist
          message: {linear: {x: $speed}, angular: {z: $turn}}
          for_s: $seconds
        stop:
          publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist, message: {}}
