# guarded.yaml
brain: {provider: rules, rules: []}
allowed_tools: [base.drive, base.dock]
safety:
  - {name: slow, tool: base.drive, require: "args.speed <= 0.5"}
  - {name: clear, tool: base.drive, require: "state.base.front_m > 0.3", during: true}
  - {name: calm, tool: "base.*", rate_limit: {calls: 2, per_s: 60}}
approval:
  - {tool: base.dock, timeout_s: 30}
  - {tool: base.drive, when: "args.speed < 0"}
