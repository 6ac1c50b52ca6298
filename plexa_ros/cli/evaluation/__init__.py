"""Measures a brain on situations whose right answers are known."""
