# A cart balances a pole by itself. The brain decides where it goes, and how to react to a gust.
name: balancer
goal: Patrol between -1 m and 1 m. After a gust, hold still until the pole is steady.
brain_interval_ms: 2000

# These rules need no model. To use one, add brain:=ollama model:=qwen3:4b-instruct to the command.
brain:
  provider: rules
  rules: # The first rule that matches and can run decides.
    - when: state.cartpole.fallen
      tool: cartpole.reset
      rationale: The pole is down.
    - when: events.cartpole.gust > 0
      action: cancel
      body: cartpole
      rationale: A gust, so break off the move.
    - when: events.cartpole.gust > 0
      tool: cartpole.hold
      rationale: A gust, so hold still.
    - when: state.cartpole.cart_pos < 0.5
      tool: cartpole.move_to
      parameters: {position: 1.0}
      rationale: On to the right end.
    - when: state.cartpole.cart_pos >= 0.5
      tool: cartpole.move_to
      parameters: {position: -1.0}
      rationale: Back to the left end.

safety:
  - name: clear_of_the_ends
    tool: cartpole.move_to
    require: abs(args.position) <= 1.2
  - name: push_only_when_upright
    tool: cartpole.apply_force
    require: abs(state.cartpole.pole_angle) < 0.2

# Memory reuses a model's decisions once it has shown that it would decide the same.
# It is off for the rules brain, which is already as fast as memory.
memory: {max_error: 0.05, with_rules_brain: false}

bodies:
  cartpole: {class: "plexa_ros.examples.cartpole:Cartpole"}
