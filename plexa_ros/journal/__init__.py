"""The record of what was decided and why.

records.py is the format, recorder.py writes it, and files.py reads it. history.py sums it up, and
replay.py checks it again.
"""
