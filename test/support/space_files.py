"""The starts of space files, to which a test adds its own keys."""

IDLE = "brain: {provider: rules, rules: []}\n"


def asking(server, interval_ms=100, **brain):
    """It has a goal, or no model would be asked. A `goal` that the test adds takes its place."""
    more = "".join(f", {key}: {value}" for key, value in brain.items())
    return (
        "<<: {goal: Stand by.}\n"
        f"brain: {{provider: ollama, model: scripted, base_url: '{server.url}'{more}}}\n"
        f"brain_interval_ms: {interval_ms}\n"
    )
