"""An HTTP server that logs each request, and can be made to misbehave."""

import json
import re
import time
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

SILENT, DRIP, DRIP_HEADERS = "silent", "a byte a second", "headers at a byte a second"


class Request(NamedTuple):
    method: str
    service: str
    path: str
    query: dict
    headers: Message
    body: object
    at: float


class Reply(NamedTuple):
    body: object = b""  # bytes, or anything for JSON
    status: int = 200
    headers: dict | None = None


class Server:
    def __init__(self):
        self.routes, self.requests = {}, []
        self.trouble = {}  # a pattern of paths -> a Reply, SILENT, DRIP or DRIP_HEADERS
        self.clock = time.time
        self.closed = Event()
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.http.owner = self
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()

    def asked(self, pattern):
        return [each for each in self.requests if re.search(pattern, f"{each.service}/{each.path}")]

    def close(self):
        self.closed.set()
        self.http.shutdown()
        self.http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        server, address = self.server.owner, urlsplit(self.path)
        full_path = unquote(address.path)[1:]
        service, _, path = full_path.partition("/")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        query = dict(parse_qsl(address.query))
        request = Request(self.command, service, path, query, self.headers, body, server.clock())
        server.requests.append(request)
        troubles = (reply for pattern, reply in server.trouble.items() if re.search(pattern, full_path))
        reply = next(troubles, None) or server.routes[service](request)
        with suppress(ConnectionError):
            if isinstance(reply, Reply):
                self.send(reply)
            else:
                self.dawdle(reply, server.closed)

    do_GET = do_POST = do_DELETE = answer

    def send(self, reply):
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(body)} | (reply.headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def dawdle(self, how, closed):
        if how == DRIP:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n")
        elif how == DRIP_HEADERS:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while not closed.wait(1):
            self.wfile.write(b"" if how == SILENT else b" ")

    def log_message(self, *_):
        pass
