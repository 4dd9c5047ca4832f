"""What ten times the job costs the proxy. Each size gets a fresh proxy, whose peak memory is its own."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from . import load
from .compare import Plan
from .load import Load
from .report import megabytes, nanoseconds
from .servers import Lab, Server, Settings
from .stampede import CACHES, stampede
from .table import Table
from .wire import OK, Exchange, array, bulk, command
from .workloads import KEY, KIB, cache, get, put, value

KEYS = 4
STAMPEDES = 10

# Returns the proxy's CPU seconds for one job of that size.
Job = Callable[[Lab, Server, int, Plan], float]


def _per_command(work: Load, proxy: Server, plan: Plan) -> float:
    return statistics.median(
        load.run(work, proxy, range(KEYS), plan.seconds, plan.seconds / 5).cpu for _ in range(plan.rounds)
    )


def _value(_: Lab, proxy: Server, size: int, plan: Plan) -> float:
    return 2 * _per_command(Load(put(size=size * KIB) + get(size=size * KIB)), proxy, plan)


def _pipeline(_: Lab, proxy: Server, depth: int, plan: Plan) -> float:
    load.store(put(), proxy, KEYS)
    return depth * _per_command(Load(get(), pipeline=depth), proxy, plan)


def _mget(_: Lab, proxy: Server, width: int, plan: Plan) -> float:
    keys = [f"{KEY}:{member}" for member in range(width)]
    load.store(Exchange(command("MSET", *(word for key in keys for word in (key, value()))), OK), proxy, KEYS)
    return _per_command(Load(Exchange(command("MGET", *keys), array(*[bulk(value())] * width))), proxy, plan)


def _clients(_: Lab, proxy: Server, clients: int, plan: Plan) -> float:
    load.store(put(), proxy, KEYS)
    return clients * _per_command(Load(get(), clients), proxy, plan)


def _waiters(lab: Lab, proxy: Server, waiters: int, plan: Plan) -> float:
    readers = [lab.enter_context(proxy.connect()) for _ in range(waiters)]
    costs = []
    for number in range(STAMPEDES * plan.rounds):
        before = proxy.cpu()
        stampede(readers, f"ranking:{number}", recompute=0.05)
        costs.append(proxy.cpu() - before)
    return statistics.median(costs)


def _entries(_: Lab, proxy: Server, __: int, plan: Plan) -> float:
    load.store(put(), proxy, KEYS)
    return _per_command(Load(get(), 4, 128), proxy, plan)


def _key_matches_the_last_of(entries: int) -> Settings:
    others = [{"match": f"kind{number}:*:page"} for number in range(entries - 1)]
    return {"caches": [*others, {"match": "key:*"}]}


@dataclass(frozen=True)
class Dimension:
    title: str
    usual: int
    job: Job
    settings: Callable[[int], Settings] = lambda _: {}


DIMENSIONS = [
    Dimension("SET and GET of {:,} KiB", 100, _value),
    Dimension("SET and GET of {:,} KiB", 1000, _value),
    Dimension("A pipeline of {:,} GETs", 1000, _pipeline),
    Dimension("A pipeline of {:,} GETs of caches keys", 1000, _pipeline, lambda _: cache()),
    Dimension("MGET of {:,} keys", 1000, _mget),
    Dimension("MGET of {:,} caches keys", 1000, _mget, lambda _: cache()),
    Dimension("A GET from each of {:,} clients", 500, _clients),
    Dimension("A miss with {:,} waiters", 100, _waiters),
    Dimension("A miss of a caches key with {:,} waiters", 100, _waiters, lambda _: CACHES),
    Dimension("A GET, with {:,} caches entries", 100, _entries, _key_matches_the_last_of),
]


def _measure(dimension: Dimension, size: int, plan: Plan) -> tuple[float, int]:
    with Lab() as lab:
        proxy = lab.respite(lab.redis(), lab.new_address(), dimension.settings(size))
        cpu, memory = dimension.job(lab, proxy, size, plan), proxy.memory("VmHWM")
    return cpu, memory


def growth(plan: Plan) -> Table:
    table = Table(["The job, then ten times its size", "CPU", "× 10", "Ratio", "Peak memory", "× 10"])
    for dimension in DIMENSIONS:
        cpu, memory = _measure(dimension, dimension.usual, plan)
        more_cpu, more_memory = _measure(dimension, 10 * dimension.usual, plan)
        table.add(
            dimension.title.format(dimension.usual),
            nanoseconds(cpu),
            nanoseconds(more_cpu),
            f"{more_cpu / cpu:.1f}",
            megabytes(memory),
            megabytes(more_memory),
        )
    return table
