"""Measures one workload through each contender, taking turns so that drift hits them all alike."""

import random
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, field, replace

from . import load
from .load import Measurement
from .servers import PEERS, Lab, Server
from .wire import Failure
from .workloads import Workload

WARM_UP_SHARE = 0.25


@dataclass(frozen=True)
class Plan:
    contenders: Sequence[str]
    rounds: int
    seconds: float


@dataclass
class Comparison:
    """Each contender is in one of the two."""

    workload: Workload
    medians: dict[str, Measurement] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        """A peer may lack a feature. Redis and Respite may not."""
        return any(name not in PEERS for name in self.failures)

    def advantage(self, measure: str, rivals: Sequence[str] = tuple(PEERS)) -> float | None:
        """How many times better Respite is than the rival that is best at this measure."""
        theirs: list[float] = [
            getattr(self.medians[name], measure) for name in rivals if name in self.medians
        ]
        if "respite" not in self.medians or not theirs:
            return None
        ours: float = getattr(self.medians["respite"], measure)
        return ours / max(theirs) if measure == "rate" else min(theirs) / ours


def _measure(workload: Workload, server: Server, numbers: list[int], seconds: float) -> Measurement:
    warm_up = seconds * WARM_UP_SHARE
    if not workload.background:
        return load.run(workload.load, server, numbers, seconds, warm_up)
    with ThreadPoolExecutor() as pool:
        background = pool.submit(load.run, workload.background, server, numbers[::-1], seconds + warm_up)
        measurement = load.run(workload.load, server, numbers, seconds, warm_up)
        background.result()
    return measurement


def _start(lab: Lab, workload: Workload, name: str) -> Server:
    """Each contender has a Redis of its own, so that none pays for what another left there."""
    socket_path = lab.new_path(".sock")
    # The load generator speaks neither TLS nor Cluster, so its direct figure is always one plain server's.
    redis = workload.upstream(lab) if workload.upstream and name != "redis" else lab.redis(socket_path)
    upstream = lab.far_from(redis, workload.round_trip_ms) if workload.round_trip_ms else redis
    if name == "redis":
        server = replace(redis, address=socket_path if workload.unix else upstream.address)
    else:
        server = lab.proxy(name, upstream, lab.new_address(workload.unix), workload.settings)
    if workload.setup:
        load.store(workload.setup, server, workload.keys)
    return server


def compare(workload: Workload, plan: Plan) -> Comparison:
    comparison = Comparison(workload)
    servers: dict[str, Server] = {}
    rounds: dict[str, list[Measurement]] = {name: [] for name in plan.contenders}
    generator = random.Random(0)
    with Lab() as lab:
        for turn in range(plan.rounds):
            # More numbers than an unpipelined run uses up, so that its misses do not repeat.
            numbers = generator.choices(range(workload.keys), k=int(200_000 * plan.seconds) + 1000)
            first = turn % len(plan.contenders)
            for name in [*plan.contenders[first:], *plan.contenders[:first]]:
                if name in comparison.failures:
                    continue
                try:
                    if name not in servers:
                        servers[name] = _start(lab, workload, name)
                    rounds[name].append(_measure(workload, servers[name], numbers, plan.seconds))
                except Failure as failure:
                    comparison.failures[name] = str(failure)
    for name, measurements in rounds.items():
        if name not in comparison.failures:
            columns: list[Sequence[float]] = list(zip(*map(astuple, measurements)))
            comparison.medians[name] = Measurement(*(statistics.median(column) for column in columns))
    return comparison
