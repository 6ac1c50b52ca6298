# rules.yaml
brain:
  provider: rules
  rules:
    - {when: "state.base.front_m < 0.3", action: cancel, body: base}
    - {when: "state.base.battery < 15", tool: base.dock, rationale: The battery is low.}
    - {when: "state.base.front_m > 1", tool: base.drive, parameters: {metres: 0.5}}
    - {action: wait}
