"""The one condition language, and the checks that a condition can work."""
