# warehouse.yaml
name: warehouse
brain: {provider: ollama, model: llama3.2}
memory: {path: warehouse.db, max_error: 0.01}
