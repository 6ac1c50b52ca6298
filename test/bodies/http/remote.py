"""A process behind HTTP, scripted path by path."""

from test.support.local_server import LocalServer, Response

TOOLS = {
    "drive": {"parameters": {"speed": {"type": "number", "min": 0, "max": 1, "required": True}}},
    "hold": {"description": "Stand still."},
}


class Remote(LocalServer):
    """`replies` is by path, or by tool name. A reply may be a function of the request."""

    def __init__(self, port=0, **replies):
        self.events = []
        self.replies = {
            "discover": Response({"tools": TOOLS, "description": "A cart."}),
            "health": Response({"ok": True}),
            "state": Response({"data": {"x": 1}}),
            "events": self._drain,
            "drive": Response({"ok": True, "result": {"moving": True}}),
            "hold": Response({"ok": True}),
            **replies,
        }
        super().__init__(port=port)

    @property
    def calls(self):
        return [request.json["name"] for request in self.requests if request.path == "/tool"]

    def respond(self, request):
        reply = self.replies[request.json["name"] if request.path == "/tool" else request.path[1:]]
        return reply(request) if callable(reply) else reply

    def _drain(self, _):
        return Response({"events": [self.events.pop(0) for _ in range(len(self.events))]})
