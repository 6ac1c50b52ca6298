"""A body that stands for a process behind HTTP."""
