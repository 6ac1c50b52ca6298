"""An HTTP server on loopback that answers as a test tells it to."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

HANG = object()  # never answer; the request's `hung_up` is set when the client leaves


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]  # names in lower case
    content: bytes
    port: int  # the client's: the same for a reused connection
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def json(self):
        return json.loads(self.content)


@dataclass
class Response:
    json: Any
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)

    def __bytes__(self):
        content = json.dumps(self.json).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in (headers | self.headers).items())
        return f"HTTP/1.1 {self.status} X\r\n{lines}\r\n".encode() + content


class LocalServer:
    """`respond(request)` gives a Response, HANG, or bytes to send before hanging up."""

    def __init__(self, respond=None, port=0):
        self.respond = respond or self.respond
        self.requests = []
        self.connections = set()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.owner = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def respond(self, request):
        raise NotImplementedError

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.owner.connections.add(self.connection)
        with suppress(OSError):
            super().handle()
        self.server.owner.connections.discard(self.connection)

    def do_POST(self):
        content = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if len(content) < length:  # the client has hung up
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, content, self.client_address[1])
        self.server.owner.requests.append(request)
        response = self.server.owner.respond(request)
        self.close_connection = not isinstance(response, Response)
        if response is HANG:
            with suppress(OSError):
                self.connection.recv(1)
            request.hung_up.set()
        else:
            self.wfile.write(bytes(response))

    do_GET = do_POST
