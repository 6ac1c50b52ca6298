"""What decides: models over HTTP, rules, or a class of your own.

Start with `Brain` in base.py. supervisor.py puts the deadline, the caps and the fallback around
each call, and hands the reply to core/deciding/reply.py, which reads it. provider.py is what the
HTTP providers share, and anthropic.py is a short one. features.py names what a request can do
without, and turns.py lays out a prompt for caching. settings.py is the `brain` section.
"""
