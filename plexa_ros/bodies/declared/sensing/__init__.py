"""A YAML body's state and events, from its topics."""
