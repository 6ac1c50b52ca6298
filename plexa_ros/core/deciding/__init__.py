"""When the brain is asked, and what becomes of its reply. Start at decider.py."""
