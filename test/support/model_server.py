"""A model server that speaks Ollama's protocol and says what a test scripts.

with ModelServer(call("fan.spin", speed=0.5), HANG) as server:
    brain = OllamaBrain(model="scripted", base_url=server.url)
"""

import json
import threading
from collections import deque

from .local_server import HANG, LocalServer, Response

__all__ = ["FINISH", "GIVE_UP", "HANG", "WAIT", "Held", "ModelServer", "Response", "call", "chat"]

WAIT = '{"tool": "wait"}'
FINISH = '{"tool": "finish"}'
GIVE_UP = '{"tool": "give_up"}'


def call(name, /, **parameters):
    body, _, tool = name.partition(".")
    return json.dumps({"target_body": body, "tool": tool, "parameters": parameters})


def chat(text, **fields):
    message = {"role": "assistant", "content": text}
    return Response({"message": message, "done": True, "done_reason": "stop", **fields})


class Held:
    """A reply that is sent only after `release()`. `asked` is set once it is awaited."""

    def __init__(self, reply):
        self.reply = reply
        self.asked = threading.Event()
        self._released = threading.Event()

    def release(self):
        self._released.set()

    def __call__(self, prompt):
        self.asked.set()
        self._released.wait(60)
        return self.reply


class ModelServer(LocalServer):
    """Each question takes the next reply, or `default` when none is left.

    A reply is the model's text, a Response, HANG, a Held, or a function from the prompt's
    changing part to one of these. Warm-ups take no reply, and are left out of `prompts`.
    """

    def __init__(self, *replies, default=WAIT, port=0):
        self.replies = deque(replies)
        self.default = default
        self.capabilities = ["completion", "vision"]
        self.questions = []  # the requests
        super().__init__(port=port)

    def say(self, *replies):
        self.replies.extend(replies)

    @property
    def prompts(self):
        """The changing part of each question so far."""
        return [request.json["messages"][-1]["content"] for request in self.questions]

    def respond(self, request):
        asked = request.json
        if request.path == "/api/show":
            return Response({"capabilities": self.capabilities})
        if not asked["messages"] or asked.get("options", {}).get("num_predict") == 1:
            return chat("{", done_reason="length")
        reply = self.replies.popleft() if self.replies else self.default
        self.questions.append(request)
        while callable(reply):
            reply = reply(asked["messages"][-1]["content"])
        return chat(reply) if isinstance(reply, str) else reply
