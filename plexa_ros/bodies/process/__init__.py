"""The process that runs a space file's bodies, and its restart."""
