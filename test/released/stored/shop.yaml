name: shop
goal: Keep the cart level.
brain: {provider: ollama, model: scripted}
brain_interval_ms: 50
memory: {path: shop.db, max_error: 0.2}
journal: {path: shop.jsonl}
safety: [{name: gentle, tool: cart.push, require: args.magnitude <= 0.8}]
approval: [{tool: cart.reset}]
bodies:
  light: {class: "plexa_ros.examples.light:Light"}
  horn:
    tools:
      sound:
        description: Sound the horn.
        parameters:
          pitch: {type: number, min: 100, max: 900, default: 440}
          volume: {type: number, min: 0, max: 1}
        publish: {topic: horn, type: geometry_msgs/msg/Point, message: {x: $pitch, y: $volume}}
