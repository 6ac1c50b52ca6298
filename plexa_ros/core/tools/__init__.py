"""Tools, their schemas, and the check of a call's parameters."""
