"""The Space node, its adapter for one body, and the Python Space. Start at node.py."""
