"""The table of workloads. A new row of the benchmark is one entry in WORKLOADS."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

from .load import Load
from .servers import Lab, Server, Settings
from .wire import CLIENT_NUMBER, KEY_NUMBER, NIL, OK, QUEUED, Exchange, array, bulk, command

KEY = f"key:{KEY_NUMBER}"
LONG_KEY = "view:" + "segment/" * 126 + KEY_NUMBER
GROUP = [f"{KEY}:{member}" for member in range(100)]
KIB = 1 << 10
MIB = 1 << 20


def value(size: int = 100) -> str:
    """It starts with its key's number, so a reply that reaches the wrong request is caught."""
    return KEY_NUMBER.ljust(size, "v")


def get(key: str = KEY, size: int = 100) -> Exchange:
    return Exchange(command("GET", key), bulk(value(size)))


def put(key: str = KEY, size: int = 100) -> Exchange:
    return Exchange(command("SET", key, value(size)), OK)


MISS = Exchange(command("GET", KEY), NIL)
MGET = Exchange(command("MGET", *GROUP), array(*[bulk(value())] * len(GROUP)))
MSET = Exchange(command("MSET", *(word for key in GROUP for word in (key, value()))), OK)
TRANSACTION = (
    Exchange(command("MULTI"), OK)
    + Exchange(put().request, QUEUED)
    + Exchange(get().request, QUEUED)
    + Exchange(command("EXEC"), array(put().reply, get().reply))
)
SCRIPT = "return redis.call('GET', KEYS[1])"
EVAL = Exchange(command("EVAL", SCRIPT, "1", KEY), get().reply)
EVALSHA = Exchange(command("EVALSHA", hashlib.sha1(SCRIPT.encode()).hexdigest(), "1", KEY), get().reply)
QUEUE = f"queue:{CLIENT_NUMBER}"
PUSH = Exchange(command("RPUSH", QUEUE, value()), b":1\r\n")
POP = Exchange(command("BLPOP", QUEUE, "5"), array(bulk(QUEUE), bulk(value())))
PUBLISH = Exchange(command("PUBLISH", "news", value()), b":0\r\n")
DAILY_KEY = f"day:today:{KEY_NUMBER}"
VENUE_KEY = f"venue:{KEY_NUMBER}:page"
VERSIONED_PUT = Exchange(command("SET", KEY, f'{{"version":1,"text":"{value(77)}"}}'), OK)
DELETE = Exchange(command("DEL", KEY), b":0\r\n")
DAILY = {"match": "day:{date}:*", "daily": {"zone": "Asia/Kolkata"}}
VENUES = {"match": "venue:{id}:*", "namespace": "venue:{id}", "ttl": "1h"}
NAMING: Settings = {"caches": [DAILY, VENUES]}


def cache(**settings: object) -> Settings:
    return {"caches": [dict(settings, match="key:*", ttl="1h")]}


@dataclass(frozen=True)
class Workload:
    name: str
    title: str  # "50 × 16" is 50 clients that each pipeline 16.
    load: Load
    keys: int = 10_000  # Drawn uniformly.
    setup: Exchange | None = put()  # Sent once for each key beforehand.
    background: Load | None = None  # Runs alongside, and is not counted.
    settings: Settings = field(default_factory=dict)  # Respite's.
    round_trip_ms: float = 0  # Added in front of Redis.
    unix: bool = False  # Clients connect over a Unix socket.
    upstream: Callable[[Lab], Server] | None = None  # In place of one plain Redis.


WORKLOADS = [
    Workload("get-1x1", "GET, 1 × 1", Load(get())),
    Workload("get-50x1", "GET, 50 × 1", Load(get(), 50)),
    Workload("get-50x16", "GET, 50 × 16", Load(get(), 50, 16)),
    Workload("get-4x128", "GET, 4 × 128", Load(get(), 4, 128)),
    Workload("set-4x128", "SET, 4 × 128", Load(put(), 4, 128)),
    Workload("get-64k", "GET of 64 KiB, 20 × 1", Load(get(size=64 * KIB), 20), 200, put(size=64 * KIB)),
    Workload("multi", "MULTI SET GET EXEC, 50 × 1", Load(TRANSACTION, 50)),
    Workload("evalsha", "EVALSHA, 50 × 1", Load(EVALSHA, 50), setup=put() + EVAL),
    Workload("blpop", "RPUSH then BLPOP, 50 × 1", Load(PUSH + POP, 50), setup=None),
    Workload("publish", "PUBLISH to nobody, 50 × 1", Load(PUBLISH, 50), setup=None),
    Workload("far-50x1", "GET, 50 × 1, Redis 1 ms away", Load(get(), 50), round_trip_ms=1),
    Workload("far-50x16", "GET, 50 × 16, Redis 1 ms away", Load(get(), 50, 16), round_trip_ms=1),
    Workload(
        "local",
        "local: true, 8 × 1, 1 ms away, 200 writes/s",
        Load(get(), 8),
        keys=1000,
        background=Load(put(), pause=1 / 200),
        settings=cache(local=True),
        round_trip_ms=1,
    ),
    Workload("mget", "MGET of 100, 20 × 1", Load(MGET, 20), 100, MSET),
    Workload("get-1m", "GET of 1 MiB, 4 × 1", Load(get(size=MIB), 4), 16, put(size=MIB)),
    Workload("set-1m", "SET of 1 MiB, 4 × 1", Load(put(size=MIB), 4), 16, None),
    Workload("long-keys", "GET of 1 KiB keys, 50 × 16", Load(get(LONG_KEY), 50, 16), setup=put(LONG_KEY)),
    Workload("miss-50x1", "GET, all misses, 50 × 1", Load(MISS, 50), 10**8, None),
    Workload("miss-50x16", "GET, all misses, 50 × 16", Load(MISS, 50, 16), 10**8, None),
    Workload("caches-get", "GET of caches keys, 50 × 16", Load(get(), 50, 16), settings=cache()),
    Workload("caches-set", "SET of caches keys, 50 × 16", Load(put(), 50, 16), settings=cache()),
    Workload("beside-get", "GET beside daily and namespace, 50 × 16", Load(get(), 50, 16), settings=NAMING),
    Workload(
        "daily-get",
        "GET of daily keys, 50 × 16",
        Load(get(DAILY_KEY), 50, 16),
        setup=put(DAILY_KEY),
        settings=NAMING,
    ),
    Workload(
        "daily-set", "SET of daily keys, 50 × 16", Load(put(DAILY_KEY), 50, 16), setup=None, settings=NAMING
    ),
    Workload(
        "namespace-get",
        "GET in 1,000 namespaces, 50 × 16",
        Load(get(VENUE_KEY), 50, 16),
        1000,
        put(VENUE_KEY),
        settings=NAMING,
    ),
    Workload(
        "version-set",
        "SET with version_field, 50 × 16",
        Load(VERSIONED_PUT, 50, 16),
        setup=VERSIONED_PUT,
        settings=cache(version_field="/version"),
    ),
    Workload(
        "delete-again",
        "DEL with delete_again_after, 50 × 16",
        Load(DELETE, 50, 16),
        setup=None,
        settings=cache(delete_again_after="100ms"),
    ),
    Workload(
        "probes-get",
        "GET with 100 probes, 50 × 16",
        Load(get(), 50, 16),
        settings={"probes": [f"probe:{number}" for number in range(100)]},
    ),
    Workload("tls-50x1", "GET, TLS to Redis, 50 × 1", Load(get(), 50), upstream=Lab.tls_redis),
    Workload("tls-50x16", "GET, TLS to Redis, 50 × 16", Load(get(), 50, 16), upstream=Lab.tls_redis),
    Workload("cluster-50x1", "GET on Cluster, 50 × 1", Load(get(), 50), upstream=Lab.cluster),
    Workload("cluster-50x16", "GET on Cluster, 50 × 16", Load(get(), 50, 16), upstream=Lab.cluster),
    Workload(
        "cluster-mget", "MGET of 100 on Cluster, 20 × 1", Load(MGET, 20), 100, MSET, upstream=Lab.cluster
    ),
    Workload("resp3", "GET in RESP3, 50 × 16", Load(get(), 50, 16, resp3=True)),
    Workload("unix", "GET over a Unix socket, 50 × 1", Load(get(), 50), unix=True),
    Workload("connect", "Connect, GET, close, 20 × 1", Load(get(), 20, reconnect=True)),
    Workload("get-1000x1", "GET, 1,000 × 1", Load(get(), 1000)),
]
