# robot.yaml
goal: Find a clear way ahead.
brain: {provider: ollama, model: llama3.2}
safety:
  - {name: not_touching, tool: base.turn, require: "state.base.front_m > 0.1", during: true}
bodies:
  base:
    state:
      front_m: {topic: scan, type: sensor_msgs/msg/LaserScan, field: ranges, reduce: min}
    tools:
      turn:
        description: Turn on the spot.
        parameters:
          rate: {type: number, min: -1, max: 1, required: true}
          seconds: {type: number, min: 0, max: 5, required: true}
        publish:
          topic: cmd_vel
          type: geometry_msgs/msg/Twist
          message: {angular: {z: $rate}}
          rate_hz: 10
          for_s: $seconds
    stop: {publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist, message: {}}}
