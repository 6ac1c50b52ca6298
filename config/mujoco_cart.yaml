# This file uses a simulator with an HTTP server as a body. Start the simulator first:
#   python -m plexa_ros.examples.mujoco_cart
name: mujoco_cart
goal: Travel back and forth between x = -1 and x = 1. Reset the pole if it falls.
brain_interval_ms: 1000

brain:
  provider: rules
  rules:
    - when: abs(state.cart.pole_angle) > 0.8
      tool: cart.reset
      rationale: The pole has fallen.
    - when: abs(state.cart.cart_pos - state.cart.target) > 0.1
      action: wait
      rationale: On its way.
    - when: state.cart.target <= 0
      tool: cart.move_to
      parameters: {x: 1}
      rationale: Head right.
    - tool: cart.move_to
      parameters: {x: -1}
      rationale: Head left.

safety:
  - {name: upright, tool: cart.move_to, require: "abs(state.cart.pole_angle) < 0.3"}

bodies:
  cart:
    http: http://127.0.0.1:8002  # The server lists its tools at /discover.
    stop: {tool: hold}
