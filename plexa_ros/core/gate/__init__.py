"""What a proposed call must pass, and its way to the body.

gate.py checks every rule, from top to bottom. dispatcher.py takes an intent through the gate and
its approvals. calls.py follows a call from its sending to its result, or to its confirmed stop.
The files vetting.py, coverage.py and settings_*.py find rules that cannot work.
"""
