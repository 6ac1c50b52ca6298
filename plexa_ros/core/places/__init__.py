"""Places and zones: what a file says of them (specs.py, site.py), and their geometry."""
