"""Turns a situation into what the brain reads, within a token budget.

Start at aggregator.py. The fixed text is in wording.py. The reply is read in ../deciding/reply.py.
"""
