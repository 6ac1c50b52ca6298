"""What a proposed call must pass, and its way to the body. Start at gate.py."""
