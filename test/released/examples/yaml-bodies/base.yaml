# base.yaml
brain: {provider: ollama, model: llama3.2}
bodies:
  base:
    description: A wheeled base.
    state:
      front_m: {topic: scan, type: sensor_msgs/msg/LaserScan, reduce: min, arc_deg: [-30, 30]}
    events:
      obstacle: {when: state.base.front_m < 0.3, priority: CRITICAL, stop: true}
    tools:
      turn:
        description: Turn on the spot.
        parameters:
          rate: {type: number, min: -1, max: 1}
          seconds: {type: number, min: 0, max: 5}
        despite: [obstacle]
        publish:
          topic: cmd_vel
          type: geometry_msgs/msg/Twist
          message: {angular: {z: $rate}}
          for_s: $seconds
    stop:
      publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist, message: {}}
