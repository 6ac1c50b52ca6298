"""The rules of the system, with no rclpy, httpx, thread or clock.

reactor.py is the only way in, effects.py lists what comes out, and view.py is what may be read.

- A safety rule is checked in gate/gate.py.
- A model's reply is read in deciding/reply.py, and acted on in deciding/decider.py.
- The stop of one call is confirmed in gate/calls.py. For an emergency stop, see ../space/estop.py.
"""
