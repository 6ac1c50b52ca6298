"""`plexa test`. Start with `run_suites` in suites.py; verdicts.py asks the gate."""
