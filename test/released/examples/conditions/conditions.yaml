# conditions.yaml
brain:
  provider: rules
  rules:
    - {when: "events.base.obstacle > 0 and 'patrol' in lower(goal)", tool: base.turn}
safety:
  - {tool: base.turn, require: "abs(args.rate) <= 0.8"}
  - {tool: base.drive, require: "args.speed <= 0 or state.base.front_m > 0.3 + args.speed"}
  - {tool: base.go_to, require: "hypot(args.x - state.base.pose.x, args.y - state.base.pose.y) < 5"}
approval:
  - {tool: arm.*, when: "state.arm.mode not in ['idle', 'teach']"}
