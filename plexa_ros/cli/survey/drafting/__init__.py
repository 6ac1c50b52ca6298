"""Drafts a space file from a running robot. Start with `draft_file` in draft.py."""
