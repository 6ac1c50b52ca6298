"""A YAML body's tools and stops, as messages, requests and goals."""
