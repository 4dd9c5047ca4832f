"""Cache-aside readers that all want one missing key: read, and on a miss recompute and write."""

import math
import selectors
import socket
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from .servers import PATIENCE, Lab, Server, Settings
from .wire import NIL, OK, Failure, bulk, command

VALUE = "the answer"
SIDECARS = 8
READERS = 200
CACHES: Settings = {"caches": [{"match": "ranking:*"}]}


@dataclass(frozen=True)
class Outcome:
    """Times are in seconds."""

    recomputes: int
    latencies: list[float]  # Until each reader had the value, computed or read.
    last_wake_up: float  # From sending the first fill until the last reader that did not compute had it.


def percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def start_sidecars(lab: Lab, redis: Server, count: int, settings: Settings) -> list[Server]:
    return [lab.respite(redis, lab.new_address(), settings) for _ in range(count)]


def connect_readers(lab: Lab, servers: Sequence[Server]) -> list[socket.socket]:
    return [lab.enter_context(servers[reader % len(servers)].connect()) for reader in range(READERS)]


def stampede(readers: Sequence[socket.socket], key: str, recompute: float) -> Outcome:
    """One thread plays every reader, so that no time goes to switching between them."""
    read, fill, hit = command("GET", key), command("SET", key, VALUE, "EX", "60"), bulk(VALUE)
    computing: deque[tuple[float, socket.socket]] = deque()
    fills: list[float] = []
    hits: list[float] = []
    finished: list[float] = []
    with selectors.DefaultSelector() as selector:
        for reader in readers:
            selector.register(reader, selectors.EVENT_READ, reader)
        started = time.perf_counter()
        for reader in readers:
            reader.sendall(read)

        while len(finished) < len(readers):
            events = selector.select(computing[0][0] - time.perf_counter() if computing else PATIENCE)
            now = time.perf_counter()
            if not events and not computing:
                raise Failure("no reply")
            for event, _ in events:
                reply = event.data.recv(4096)
                if reply == NIL:
                    computing.append((now + recompute, event.data))
                    continue
                if reply not in (hit, OK):
                    raise Failure(f"got {reply!r} instead of {hit!r}")
                finished.append(now)
                if reply == hit:
                    hits.append(now)
            while computing and computing[0][0] <= now:
                fills.append(time.perf_counter())
                computing.popleft()[1].sendall(fill)
    return Outcome(len(fills), [end - started for end in finished], hits[-1] - fills[0] if hits else 0)
