# cart.yaml
brain: {provider: ollama}
bodies:
  cart:
    http: http://127.0.0.1:8002
    stop: {tool: hold}
