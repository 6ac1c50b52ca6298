"""A brain for a model that is too small to follow instructions, or to write JSON."""

import json
from dataclasses import replace

from plexa_ros.brains.ollama import OllamaBrain


class PlainSpeaker(OllamaBrain):
    """It sends the task and its pictures, and finishes with whatever the model says."""

    async def complete(self, prompt):
        reply = await super().complete(replace(prompt, system="", examples=(), reply_schema={}))
        return json.dumps({"call": {"finish": {"answer": reply.text}}})

    async def warm_up(self, question):
        """The instructions are not sent, so there is nothing to cache."""
