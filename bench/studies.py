"""The measurements that are not a rate of commands. Each returns a table."""

import itertools
import random
import socket
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from . import load
from .compare import Plan
from .growth import growth
from .load import Load
from .report import megabytes, milliseconds
from .servers import Lab, Server
from .stampede import CACHES, READERS, SIDECARS, connect_readers, percentile, stampede, start_sidecars
from .table import Table
from .wire import KEY_NUMBER, OK, Exchange, bulk, command, expect
from .workloads import KEY, KIB, MIB, NAMING, cache, get, put

IDLE_CONNECTIONS = 10_000
SETTLE_SECONDS = 5


def _per_idle_connection(server: Server) -> float:
    with server.connect() as connection:
        expect(connection, Exchange(command("SET", "idle", "value"), OK))
    before = server.memory()
    with ExitStack() as connections:
        for _ in range(IDLE_CONNECTIONS):
            expect(
                connections.enter_context(server.connect()), Exchange(command("GET", "idle"), bulk("value"))
            )
        after = server.memory()
    return (after - before) / IDLE_CONNECTIONS


def memory(plan: Plan) -> Table:
    names = [name for name in plan.contenders if name != "redis"]
    table = Table(["Resident memory", *names])
    with Lab() as lab:
        redis = lab.redis()
        proxies = [lab.proxy(name, redis, lab.new_address(), {}) for name in names]
        table.add("Idle", *(megabytes(proxy.memory()) for proxy in proxies))
        table.add(
            f"Per connection, with {IDLE_CONNECTIONS:,} idle after one GET",
            *(f"{_per_idle_connection(proxy) / KIB:.2f} KiB" for proxy in proxies),
        )

        proxies = [lab.proxy(name, redis, lab.new_address(), {}) for name in names]
        for proxy in proxies:
            load.run(Load(put(size=MIB) + get(size=MIB), 50, 2), proxy, [0] * 200)
        table.add(
            "Peak of a burst of 1 MiB SETs and GETs, 50 × 2", *(megabytes(p.memory("VmHWM")) for p in proxies)
        )
        time.sleep(SETTLE_SECONDS)
        table.add(
            f"{SETTLE_SECONDS} s after its clients left", *(megabytes(proxy.memory()) for proxy in proxies)
        )
    return table


def _lru_hits(warm_up: Sequence[int], trace: Sequence[int], capacity: int) -> int:
    store: OrderedDict[int, None] = OrderedDict()
    hits = 0
    for position, key in enumerate([*warm_up, *trace]):
        hits += key in store and position >= len(warm_up)
        store[key] = None
        store.move_to_end(key)
        if len(store) > capacity:
            store.popitem(last=False)
    return hits


def hit_rate(_: Plan) -> Table:
    """The model LRU pays nothing for its bookkeeping, so it holds more keys than the real store does."""
    limit_mib, size, reads = 2, 1000, 100_000
    capacity = limit_mib * MIB // (size + len(KEY))
    keys = 10 * capacity
    zipf = random.Random(0).choices(range(keys), [1 / rank for rank in range(1, keys + 1)], k=2 * reads)
    scan = itertools.cycle(range(keys, 2 * keys))
    trace = [next(scan) if position % 4 == 0 else key for position, key in enumerate(zipf)]
    warm_up, trace = trace[:reads], trace[reads:]

    with Lab() as lab:
        settings = dict(cache(local=True), limits={"local": f"{limit_mib}MiB"})
        respite = lab.respite(lab.redis(), lab.new_address(), settings)
        load.store(put(size=size), respite, 2 * keys)
        hits = []
        for numbers in warm_up, trace:
            load.run(Load(get(size=size), 8), respite, numbers)
            hits.append(respite.metric("respite_hits_total", 'from="local"'))

    table = Table(["Hit rate of local copies", "respite", "plain LRU"])
    table.add(
        "Zipf (s = 1) over 10 times the store; every 4th read is a scan",
        f"{(hits[1] - hits[0]) / reads:.1%}",
        f"{_lru_hits(warm_up, trace, capacity) / reads:.1%}",
    )
    return table


def fleet(plan: Plan) -> Table:
    """The sidecars share one core, so the last of them also waits for the others' turns."""
    with Lab() as lab:
        readers = connect_readers(lab, start_sidecars(lab, lab.redis(), SIDECARS, CACHES))
        outcomes = [
            stampede(readers, f"ranking:{trial}", recompute=0.02) for trial in range(70 * plan.rounds)
        ]

    table = Table(
        [f"{len(outcomes)} misses, {SIDECARS} sidecars × {READERS // SIDECARS} readers", "p50", "p99", "most"]
    )
    recomputes = [outcome.recomputes for outcome in outcomes]
    delays = [outcome.last_wake_up for outcome in outcomes]
    table.add("Recomputes", *(str(percentile(recomputes, percent)) for percent in (50, 99, 100)))
    table.add(
        "Fill to last waiter", *(milliseconds(percentile(delays, percent)) for percent in (50, 99, 100))
    )
    return table


def publishing(plan: Plan) -> Table:
    def timed(connection: socket.socket, exchange: Exchange) -> float:
        started = time.perf_counter()
        expect(connection, exchange)
        return time.perf_counter() - started

    table = Table(["One command at a time", "p50", "most"])

    def add(title: str, times: Sequence[float]) -> None:
        table.add(title, *(milliseconds(percentile(times, percent)) for percent in (50, 100)))

    with Lab() as lab:
        respite = lab.respite(lab.redis(), lab.new_address(), NAMING)
        connection = lab.enter_context(respite.connect())
        for keys in 10, 100_000:
            times = []
            for _ in range(plan.rounds):
                load.store(put(f"venue:17:{KEY_NUMBER}"), respite, keys)
                times.append(timed(connection, Exchange(command("RESPITE", "INVALIDATE", "venue:17"), OK)))
            add(f"Invalidate a namespace of {keys:,} keys", times)
        seeds = [
            Exchange(
                command("RESPITE", "SEED", f"seed:{number}", "v" * 100, "TTL", "1h"),
                bulk(f"published seed:{number} (100 bytes, expires in 1h)"),
            )
            for number in range(100 * plan.rounds)
        ]
        add("Seed 100 bytes and read them back", [timed(connection, seed) for seed in seeds])
    return table


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    run: Callable[[Plan], Table]


STUDIES = [
    Study("memory", "Memory when idle, per connection and after a burst", memory),
    Study("growth", "CPU time and peak memory at ten times the size", growth),
    Study("hit-rate", "Hit rate of local copies beside plain LRU's", hit_rate),
    Study("fleet", "Recomputes and wake-up delay across sidecars", fleet),
    Study("publishing", "The time to seed a key and to invalidate a namespace", publishing),
]
