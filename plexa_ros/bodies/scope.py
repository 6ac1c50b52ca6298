"""What the code that now runs on a body's thread was started by. Its tasks inherit this."""

from contextvars import ContextVar

peer_hops: ContextVar[int] = ContextVar("peer_hops", default=0)
is_sensing: ContextVar[bool] = ContextVar("is_sensing", default=False)  # in a subscription
