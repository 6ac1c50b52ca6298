# balancer_with_rules.yaml
name: bench
goal: Keep the cart near the middle.
brain: {provider: ollama, model: llama3.2}
allowed_tools: ["cartpole.*"]
safety:
  - {name: gentle, tool: cartpole.apply_force, require: "args.magnitude <= 0.6"}
  - {name: upright, tool: cartpole.move_to, require: "abs(state.cartpole.pole_angle) < 0.5", during: true}
  - {name: calm, tool: "cartpole.*", rate_limit: {calls: 10, per_s: 5}}
approval:
  - {tool: cartpole.reset, timeout_s: 30}
journal: {path: bench.jsonl}
bodies:
  cartpole: {class: "plexa_ros.examples.cartpole:Cartpole", arguments: {seed: 1}}
