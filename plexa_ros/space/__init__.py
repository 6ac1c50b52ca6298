"""The Space on ROS. It feeds the reactor of the core, and performs the effects that come out.

Start at node.py. inputs.py has the topics and services, and python_space.py the Python Space.
roster.py finds the bodies, and adapter.py talks to one of them. estop.py serves the emergency
stop, and stop_order.py decides whether a body has confirmed it.
"""
