"""Plans and routines: their steps, the check on paper, and the one runner."""
