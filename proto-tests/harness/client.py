"""A raw client: it sends exactly what the test says, and errors come back as values."""

import select
import socket
from collections import deque

from .resp import Push, decode, encode
from .waiting import PATIENCE


class Closed(ConnectionError):
    """The other side hung up."""


class Client:
    """`client("SET", "k", 1)` sends one command and returns its reply.

    `address` is `(host, port)` or the path of a Unix socket. RESP3 pushes that arrive while a reply is
    awaited are kept, in order, for `push()`.
    """

    def __init__(self, address, protocol=2, password=None, user="default", timeout=PATIENCE):
        self.socket = socket.socket(socket.AF_INET if isinstance(address, tuple) else socket.AF_UNIX)
        self.socket.settimeout(timeout)
        self.pushes = deque()
        self._buffer = bytearray()
        try:
            self.socket.connect(address if isinstance(address, tuple) else str(address))
        except OSError:
            self.socket.close()
            raise
        if isinstance(address, tuple):
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if password is not None:
            reply = self("AUTH", user, password)
            assert reply == "OK", reply
        if protocol == 3:
            reply = self("HELLO", 3)
            assert isinstance(reply, dict), reply

    def __call__(self, *words):
        self.send(*words)
        return self.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.socket.close()

    def send(self, *words):
        self.send_raw(encode(*words))

    def send_all(self, commands):
        """Writes the commands at once. A command is a sequence of words, or a string to split at spaces."""
        self.send_raw(b"".join(encode(*(c.split() if isinstance(c, str) else c)) for c in commands))

    def send_raw(self, data):
        self.socket.sendall(data)

    def pipeline(self, *commands):
        """Writes every command before it reads any reply, and returns the replies."""
        self.send_all(commands)
        return [self.read() for _ in commands]

    def read(self):
        """The next reply that is not a push."""
        while isinstance(frame := self.read_frame(), Push):
            self.pushes.append(frame)
        return frame

    def push(self):
        """The next push; in RESP2, where pushes look like replies, the next frame."""
        return self.pushes.popleft() if self.pushes else self.read_frame()

    def read_frame(self):
        return decode(self)

    def read_until_closed(self):
        """Every frame up to the hang-up, which must come."""
        frames = []
        try:
            while True:
                frames.append(self.read_frame())
        except Closed:
            return frames

    def is_silent(self, seconds=0.1):
        """Whether nothing arrives, not even a hang-up, for that long."""
        poll = select.poll()
        poll.register(self.socket, select.POLLIN)
        return not self._buffer and not poll.poll(seconds * 1000)

    def hold(self, *words):
        """Sends a read that must be held, and returns this client."""
        self.send(*words)
        assert self.is_silent(), f"{words} was answered with {self.read()!r}"
        return self

    def read_line(self):
        while (end := self._buffer.find(b"\r\n")) < 0:
            self._receive()
        return self.read_exactly(end + 2)[:-2]

    def read_exactly(self, size):
        while len(self._buffer) < size:
            self._receive()
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data

    def _receive(self):
        try:
            data = self.socket.recv(1 << 16)
        except ConnectionResetError:
            data = b""
        if not data:
            raise Closed(f"closed with {bytes(self._buffer[:100])!r} unread")
        self._buffer += data

    def scan(self, *options):
        """The sorted keys of a whole SCAN."""
        cursor, keys = 0, set()
        while cursor != b"0":
            cursor, page = self("SCAN", cursor, *options)
            keys.update(page)
        return sorted(keys)

    def info(self, *sections):
        lines = self("INFO", *sections).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def client_list(self, *options):
        lines = self("CLIENT", "LIST", *options).decode().splitlines()
        return [dict(field.split("=", 1) for field in line.split(" ")) for line in lines]
