# patrol.yaml
brain: {provider: ollama, model: llama3.2}
memory:
  features: ["state.base.front_m < 0.3", state.base.mode, last.status]
  argument_steps: {base.turn.rate: 0.1}
