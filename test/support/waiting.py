import time

PATIENCE_S = 30  # generous: tests assert what happens, and bench/ how fast


def wait_until(condition, timeout=PATIENCE_S, what=None, every_s=0.01):
    """Returns the condition's first truthy value. A key that it misses may be yet to arrive."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if value := condition():
                return value
        except KeyError:
            if time.monotonic() >= deadline:
                raise
        assert time.monotonic() < deadline, f"waited {timeout} s for {what or condition}"
        time.sleep(every_s)
