"""When the brain is asked, and what becomes of its reply.

decider.py makes one decision, and schedule.py says when. reply.py reads a model's reply, and
flight.py says whether that reply still fits the moment. goals.py holds the goal and the task.
"""
