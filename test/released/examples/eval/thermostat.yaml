# thermostat.yaml
brain:
  provider: rules
  rules:
    - {when: events.fan.blocked > 0, tool: fan.halt}
    - {when: state.fan.celsius > 26, tool: fan.spin, parameters: {speed: 1}}
