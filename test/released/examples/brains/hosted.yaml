# hosted.yaml
brain:
  provider: anthropic
  model: claude-haiku-4-5
  prices: {input: 1, output: 5, cache_read: 0.1, cache_write: 1.25}  # from your price list
  max_cost: 2
  fallback: {provider: ollama, model: llama3.2}
