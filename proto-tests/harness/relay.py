"""A TCP relay that stands in for a bad network."""

import contextlib
import socket
import threading
import time

from .ports import free_port
from .waiting import in_background


class Relay:
    """Forwards to `target`, a `(host, port)` that may be changed for later connections.

    `delay` is the seconds that each chunk of replies waits. `requests` holds every byte sent towards
    the target while `recording` is true.
    """

    def __init__(self, target):
        self.target = target
        self.delay = 0.0
        self.recording = False
        self.requests = bytearray()
        self.port = free_port()
        self.address = ("127.0.0.1", self.port)
        self.url = f"redis://127.0.0.1:{self.port}"
        self._dropping = False
        self._reply_budget = None
        self._replies_flow = threading.Event()
        self._replies_flow.set()
        self._sockets = set()
        self._listener = socket.create_server(self.address, backlog=1024)
        in_background(self._accept)

    def cut(self):
        """Closes every open connection. New ones work."""
        for each in list(self._sockets):
            _shut(each)

    def cut_after(self, reply_bytes):
        """Lets that many more bytes of replies through, then closes the connection that carries the next."""
        self._reply_budget = reply_bytes

    def hold_replies(self):
        """Requests still arrive; their replies wait for `restore`."""
        self._replies_flow.clear()

    def blackhole(self):
        """Connections are accepted, and bytes vanish both ways. One that lost bytes stays dead for good."""
        self._dropping = True

    def restore(self):
        self.delay, self._dropping, self._reply_budget = 0.0, False, None
        self._replies_flow.set()

    def close(self):
        _shut(self._listener)
        self._listener.close()
        self.cut()
        self.restore()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                in_background(self._serve, self._listener.accept()[0])

    def _serve(self, near):
        with near, socket.create_connection(self.target) as far:
            for each in (near, far):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets |= {near, far}
            dead = threading.Event()
            replies = in_background(self._pump, far, near, dead, self._pass_reply)
            self._pump(near, far, dead, self._pass_request)
            replies.result()
            self._sockets -= {near, far}

    def _pump(self, source, sink, dead, forward):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if self._dropping:
                    dead.set()
                if not dead.is_set():
                    forward(data, sink)
        _shut(source)
        _shut(sink)

    def _pass_request(self, data, sink):
        if self.recording:
            self.requests += data
        sink.sendall(data)

    def _pass_reply(self, data, sink):
        self._replies_flow.wait()
        if self.delay:
            time.sleep(self.delay)
        budget = self._reply_budget
        if budget is not None:
            if len(data) > budget:
                self._reply_budget = None
                sink.sendall(data[:budget])
                raise ConnectionAbortedError
            self._reply_budget = budget - len(data)
        sink.sendall(data)


def _shut(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
