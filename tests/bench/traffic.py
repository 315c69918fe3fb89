"""Load from a bare socket loop, which leaves nearly all of the cores to the server."""

import re
import selectors
import socket
import time

from timing import prepared_form

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
EVENTS = b"GET /v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n"


def message(path, fields):
    form = prepared_form(fields)
    headers = "".join(f"{name}: {value}\r\n" for name, value in form.headers.items())
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode() + form.body


class Caller:
    """Sends its request again as soon as the answer is whole or, with a pause, that long afterwards."""

    def __init__(self, request, pause_s=0):
        self.request, self.pause_s, self.received, self.due = request, pause_s, b"", 0
        self.times_ms, self.bodies = [], []

    def send(self, connection):
        self.due, self.sent = None, time.perf_counter()
        connection.sendall(self.request)

    def take(self, chunk):
        self.received += chunk
        head, found, body = self.received.partition(b"\r\n\r\n")
        if found and len(body) == int(re.search(rb"(?i)content-length: (\d+)", head)[1]):
            assert head.startswith(b"HTTP/1.1 200"), self.received
            self.times_ms.append(1000 * (time.perf_counter() - self.sent))
            self.bodies.append(body)
            self.received, self.due = b"", time.perf_counter() + self.pause_s


class Viewer(Caller):
    def __init__(self):
        super().__init__(EVENTS)
        self.events = 0

    def take(self, chunk):
        self.events += chunk.count(b"\ndata: ")


def drive(port, callers, seconds):
    """Gives the answers a second, counted from the first to the last, of the callers that never pause."""
    selector, counted, end = selectors.DefaultSelector(), [], time.perf_counter() + seconds
    connections = {caller: socket.create_connection(("127.0.0.1", port)) for caller in callers}
    for caller, connection in connections.items():
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        selector.register(connection, selectors.EVENT_READ, caller)
    while (now := time.perf_counter()) < end:
        for caller in [caller for caller in callers if caller.due is not None and caller.due <= now]:
            caller.send(connections[caller])
        for key, _ in selector.select(min((caller.due for caller in callers if caller.due), default=end) - now):
            key.data.take(key.fileobj.recv(1 << 18))
            if key.data.due and not key.data.pause_s:
                counted.append(key.data.due)
    for connection in connections.values():
        connection.close()
    time.sleep(0.3)  # for the work that was cut off
    return (len(counted) - 1) / (counted[-1] - counted[0])
