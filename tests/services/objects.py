"""What the two object stores share. Jobs reach them through a gate that a test can shut."""

import contextlib
import http.client
import math
import secrets
import select
import socket
import socketserver
import threading

from services.server import HOST


class Gate(socketserver.ThreadingTCPServer):
    """Passes connections on to a port, and drops them all once `allowance` bytes have gone by."""

    daemon_threads = True

    def __init__(self, target):
        super().__init__((HOST, 0), None)
        self.target = target
        self.url = f"http://{HOST}:{self.server_address[1]}"
        self.allowance = math.inf
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request, _):
        with contextlib.suppress(OSError), socket.create_connection((HOST, self.target)) as server:
            other = {request: server, server: request}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while True:
                for end in select.select(other, [], [])[0]:
                    data = end.recv(1 << 16)
                    self.allowance -= len(data)
                    if not data or self.allowance < 0:
                        return
                    other[end].sendall(data)

    @contextlib.contextmanager
    def shut(self, after_bytes=0):
        self.allowance = after_bytes
        try:
            yield
        finally:
            self.allowance = math.inf


class Bucket:
    """A new bucket, as another client sees it. Each store adds put, get, delete and names."""

    scheme = ""

    def __init__(self, server):
        self.server = server
        self.name = f"test-{secrets.token_hex(4)}"
        self.url = f"{self.scheme}://{self.name}"

    def request(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection(HOST, self.server.port)) as connection:
            connection.request(method, path, body)
            reply = connection.getresponse()
            answer = reply.read()
        assert reply.status < 300, answer
        return answer

    def lines(self, prefix):
        """Of all the objects whose names begin so."""
        return [line for name in self.names(prefix) for line in self.get(name).splitlines()]
