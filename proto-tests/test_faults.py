"""Fifty clients write while Redis is killed, frozen, cut off, failed over and resharded.

Each round brings every fault once, in an order drawn from $FAULT_SEED. `./dev soak` sets $FAULT_ROUNDS, and
only then is the time to recover checked, since that needs a quiet machine.
"""

import os
import random
import time

import pytest

from harness import Cluster, Redis, Sentinels, eventually, is_error
from harness.writers import Writers

SEED = int(os.environ.get("FAULT_SEED", 1))
ROUNDS = int(os.environ.get("FAULT_ROUNDS", 1))
LONGEST_RECOVERY = 2.0 if "FAULT_ROUNDS" in os.environ else float("inf")
DOWN_AFTER = 1.5
# Enough keys to reach every primary.
PROBES = [f"INCR probe:{number}" for number in range(12)]

pytestmark = [pytest.mark.own_servers, pytest.mark.timeout(240 * ROUNDS)]


class Trial:
    """A fault is a generator. It yields once a primary is available again, and then repairs the rest."""

    def __init__(self, servers, respite, cleanup):
        self.servers, self.prober = servers, respite.client()
        self.random = random.Random(SEED)
        self.writers = cleanup(Writers(respite, 50, SEED))
        self.lossy_periods, self.recoveries = [], {}

    def run(self, faults):
        for _ in range(ROUNDS):
            for fault in self.random.sample(faults, len(faults)):
                self.writers.wait_until_all_succeed()
                self.suffer(fault)
        self.writers.wait_until_all_succeed()
        self.writers.close()
        self.writers.audit(self.servers.client(), self.lossy_periods)

        total = sum(map(len, self.writers.writes.values()))
        slowest = ", ".join(f"{name} {max(times):.2f} s" for name, times in self.recoveries.items())
        print(f"seed {SEED}: {total} writes; slowest recoveries: {slowest}")
        assert max(map(max, self.recoveries.values())) < LONGEST_RECOVERY

    def suffer(self, fault):
        for _ in fault(self):
            available = time.monotonic()
            eventually(lambda: not any(map(is_error, self.prober.pipeline(*PROBES))))
            self.recoveries.setdefault(fault.__name__, []).append(time.monotonic() - available)


class ReplicatedTrial(Trial):
    def suffer(self, fault):
        started, before = time.monotonic(), self.servers.primaries
        for primary in before:
            wait_until_replicated(primary, self.servers.replica_of(primary))
        self.victim = self.random.choice(before)
        super().suffer(fault)
        self.servers.wait_until_settled()
        is_lossless = fault is hand_over and isinstance(self.servers, Cluster)
        if set(self.servers.primaries) != set(before) and not is_lossless:
            self.lossy_periods.append((started, time.monotonic()))

    def wait_for_promotion(self, replica):
        eventually(lambda: replica in self.servers.primaries, timeout=60)


def wait_until_replicated(primary, replica):
    offset = primary.call("ROLE")[1]
    eventually(lambda: replica.call("ROLE")[4] >= offset)


def restart(trial):
    trial.servers.stop()
    time.sleep(trial.random.uniform(0, 1))
    trial.servers.start()
    yield


def freeze(trial):
    trial.servers.freeze()
    time.sleep(trial.random.uniform(1.1, 2))
    trial.servers.thaw()
    yield


def kill_connections(trial):
    for _ in range(5):
        time.sleep(trial.random.uniform(0, 0.1))
        trial.victim.call("CLIENT", "KILL", "TYPE", "normal")
    yield


def kill_primary(trial):
    replica = trial.servers.replica_of(trial.victim)
    trial.victim.stop()
    trial.wait_for_promotion(replica)
    yield
    trial.victim.start()


def freeze_primary(trial):
    replica = trial.servers.replica_of(trial.victim)
    trial.victim.freeze()
    trial.wait_for_promotion(replica)
    yield
    trial.victim.thaw()


def hand_over(trial):
    trial.servers.fail_over(trial.victim)
    yield


def reshard(trial):
    cluster = trial.servers
    for key in trial.random.sample(trial.writers.keys, 5):
        stored = f"prod:{key}"
        target = trial.random.choice(
            [node for node in cluster.primaries if node is not cluster.owner(stored)]
        )
        with cluster.migrating(stored, target) as move:
            move(stored)
            trial.writers.wait_until_all_succeed()
        cluster.wait_until_settled()
    yield


def test_standalone(start_respite, start_relay, cleanup):
    redis = cleanup(Redis(appendonly="yes", appendfsync="no"))
    relay = start_relay(redis)

    def cut_mid_reply(trial):
        for _ in range(5):
            relay.cut_after(trial.random.randrange(2000))
            time.sleep(0.1)
        relay.restore()
        yield

    def lose_packets(trial):
        relay.blackhole()
        time.sleep(trial.random.uniform(0.1, 2))
        relay.restore()
        yield

    respite = start_respite(relay, upstream={"timeout": "1s"})
    Trial(redis, respite, cleanup).run([restart, freeze, cut_mid_reply, lose_packets])


def test_sentinel(start_respite, cleanup):
    servers = cleanup(Sentinels(DOWN_AFTER))
    faults = [kill_connections, kill_primary, freeze_primary, hand_over]
    ReplicatedTrial(servers, start_respite(servers), cleanup).run(faults)


def test_cluster(start_respite, cleanup):
    servers = cleanup(Cluster(DOWN_AFTER))
    faults = [kill_connections, kill_primary, freeze_primary, hand_over, reshard]
    ReplicatedTrial(servers, start_respite(servers), cleanup).run(faults)
