# own.yaml
brain: {provider: "cautious:Cautious", options: {reason: Nothing to do.}, timeout_s: 5}
