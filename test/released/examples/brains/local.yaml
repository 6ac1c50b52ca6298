# local.yaml
brain: {provider: ollama, model: llama3.2}
