"""The `plexa` command: one module for each verb.

Start with main.py, which lists the verbs. Each has `add_arguments(parser)` and `run(args)`, and
cancel.py is a short example. The verbs share remote.py, output.py and values.py.
"""
