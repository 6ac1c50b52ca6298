"""Clients of a Space's public ROS interface, shared by the verbs, the console and MCP.

Start with space.py, which finds a Space and asks it, on the asyncio node of node.py. The followers
see one call or one task through to its end. estop.py stops the bodies with or without a Space.
"""
