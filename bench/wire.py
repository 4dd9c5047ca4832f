"""Requests and the exact replies that they must get, as bytes."""

import socket
from dataclasses import dataclass

# The load generator overwrites these with the number of a key and of a client.
KEY_NUMBER = "########"
CLIENT_NUMBER = "@@@@@@@@"

OK = b"+OK\r\n"
QUEUED = b"+QUEUED\r\n"
NIL = b"$-1\r\n"


def bulk(text: str) -> bytes:
    return f"${len(text)}\r\n{text}\r\n".encode()


def array(*elements: bytes) -> bytes:
    return b"*%d\r\n" % len(elements) + b"".join(elements)


def command(*words: str) -> bytes:
    return array(*map(bulk, words))


@dataclass(frozen=True)
class Exchange:
    """Commands that are sent together, and their replies. `+` joins two."""

    request: bytes
    reply: bytes
    commands: int = 1

    def __add__(self, other: "Exchange") -> "Exchange":
        return Exchange(
            self.request + other.request, self.reply + other.reply, self.commands + other.commands
        )


class Failure(Exception):
    """A server did not start, or did not give the reply that it must."""


def expect(connection: socket.socket, exchange: Exchange) -> None:
    connection.sendall(exchange.request)
    received = b""
    while received != exchange.reply:
        more = connection.recv(1 << 16)
        received += more
        if not more or not exchange.reply.startswith(received):
            raise Failure(f"got {received[:80]!r} instead of {exchange.reply[:80]!r}")
