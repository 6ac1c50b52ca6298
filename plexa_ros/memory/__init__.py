"""Reuse of the brain's decisions, within a measured error bound.

Start with `Memory.look_up` in memory.py. lookup.py chooses whether to reuse a decision, from what
topic.py has learned, and trial.py shows the error bound. store.py is the file on disk.
"""
