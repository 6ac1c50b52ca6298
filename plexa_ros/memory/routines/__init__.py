"""Learned routines: a task's plan that worked, reused when the task comes again.

episode.py follows one task. words.py splits its text into a wording and values, facts.py describes
its state, and wording.py judges from earlier tasks whether a plan (template.py) may be reused.
"""
