"""A model's server that answers at once."""

import json
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def serve(port, answer):
    """In Ollama's protocol. `answer` gives the model's text for a request's bytes."""
    ended = {"done": True, "done_reason": "stop"}
    serve_text(port, lambda request: json.dumps({"message": {"content": answer(request)}, **ended}))


def serve_text(port, respond):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            reply = respond(self.rfile.read(int(self.headers["Content-Length"])))
            head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
            self.wfile.write(f"{head}Content-Length: {len(reply)}\r\n\r\n{reply}".encode())

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    print("serving", flush=True)
    server.serve_forever()
