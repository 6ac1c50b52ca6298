"""A brain that gives the replies that it was handed, for runs that need no model."""

import json

from plexa_ros import Brain, Reply
from plexa_ros.brains.usage import Tokens


class ScriptedBrain(Brain):
    """`replies` are JSON values. The last one is repeated."""

    def __init__(self, replies):
        self._replies = list(replies)

    async def complete(self, prompt):
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        return Reply(json.dumps(reply), Tokens(100, 10))
