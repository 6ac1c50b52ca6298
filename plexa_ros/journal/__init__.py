"""The record of what was decided and why.

records.py is the format, recorder.py writes it, files.py reads it, and replay.py checks it again.
"""
