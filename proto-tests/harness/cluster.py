"""A Redis Cluster of three primaries, each with a replica."""

import binascii
import contextlib
import itertools

from .ports import free_port
from .redis import Redis, replicates
from .resp import OK, is_error
from .waiting import eventually

SLOT_RANGES = [(0, 5460), (5461, 10922), (10923, 16383)]


def slot_of(key):
    key = key.encode() if isinstance(key, str) else key
    tag, closed, _ = key.partition(b"{")[2].partition(b"}")
    return binascii.crc_hqx(tag if tag and closed else key, 0) % 16384


class Cluster:
    """It fails over after `down_after` seconds of silence. Other options go to every node, as in `Redis`."""

    def __init__(self, down_after=600, replicas=True, **options):
        self._options = {
            "cluster_enabled": "yes",
            "cluster_node_timeout": round(down_after * 1000),
            "cluster_replica_validity_factor": 0,
            "cluster_allow_replica_migration": "no",
            "cluster_require_full_coverage": "no",
            "masterauth": options.get("password") or "",
            **options,
        }
        self.servers, self._ids = [], {}
        with contextlib.ExitStack() as undo:
            undo.callback(self.close)
            primaries = [self.add_node(slots) for slots in SLOT_RANGES]
            for primary in primaries if replicas else []:
                replica = self.add_node()
                eventually(lambda: replica.call("CLUSTER", "REPLICATE", self._ids[primary]) == OK)
            self.wait_until_settled()
            undo.pop_all()
        self.url = f"{primaries[0].scheme}+cluster://" + ",".join("%s:%d" % p.announced for p in primaries)

    def add_node(self, slots=None):
        """A new primary that all the others have met."""
        bus_port = free_port()
        node = Redis(cluster_port=bus_port, **self._options)
        self.servers.append(node)
        self._ids[node] = node.call("CLUSTER", "MYID")
        assert node.call("CLUSTER", "SET-CONFIG-EPOCH", len(self.servers)) == OK
        assert slots is None or node.call("CLUSTER", "ADDSLOTSRANGE", *slots) == OK
        for other in self.servers[:-1]:
            assert other.call("CLUSTER", "MEET", *node.announced, bus_port) == OK
        return node

    def wait_until_settled(self):
        """Until all nodes agree on a sound cluster, and the replicas have their primaries' data."""

        def view(node):
            assert b"cluster_state:ok" in node.call("CLUSTER", "INFO")
            rows = [line.split() for line in node.call("CLUSTER", "NODES").splitlines()]
            assert len(rows) == len(self.servers) and not any(b"fail" in row[2] for row in rows)
            return sorted((row[0], row[3], [r for r in row[8:] if b"[" not in r]) for row in rows)

        def is_settled():
            first, *others = map(view, self.servers)
            node = {name: server for server, name in self._ids.items()}
            assert all(replicates(node[name], node[boss]) for name, boss, _ in first if boss != b"-")
            return all(other == first for other in others)

        eventually(is_settled, timeout=60, interval=0.05)

    def _ranges(self):
        """(first slot, last slot, primary), as the first node that is running sees them."""
        by_port = {port: node for node in self.servers for port in (node.port, node.announced[1])}
        rows = next(node for node in self.servers if node.is_running).call("CLUSTER", "SLOTS")
        return [(first, last, by_port[primary[1]]) for first, last, primary, *_ in sorted(rows)]

    @property
    def primaries(self):
        return list(dict.fromkeys(primary for _, _, primary in self._ranges()))

    def owner(self, stored_key):
        return next(node for first, last, node in self._ranges() if first <= slot_of(stored_key) <= last)

    def key_on(self, primary, stem="k"):
        """A bare key that lives on that primary in the environment "prod"."""
        keys = (f"{stem}{number}" for number in itertools.count())
        return next(key for key in keys if self.owner(f"prod:{key}") is primary)

    def replica_of(self, primary):
        return next(node for node in self.servers if node is not primary and replicates(node, primary))

    def fail_over(self, primary):
        replica = self.replica_of(primary)

        def is_promoted():
            return replica.call("ROLE")[0] == b"master" or not replica.call("CLUSTER", "FAILOVER")

        eventually(is_promoted, interval=0.3)

    @contextlib.contextmanager
    def migrating(self, stored_key, target):
        """Inside, the key's slot is on its way, and `move(*keys)` takes keys over. The rest go last."""
        slot, source = slot_of(stored_key), self.owner(stored_key)

        def move(*keys):
            assert not is_error(source.call("MIGRATE", *target.announced, "", 0, 20_000, "KEYS", *keys))

        assert target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", self._ids[source]) == OK
        assert source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", self._ids[target]) == OK
        yield move
        while keys := source.call("CLUSTER", "GETKEYSINSLOT", slot, 100):
            move(*keys)
        for node in dict.fromkeys([target, source, *self.primaries]):
            assert node.call("CLUSTER", "SETSLOT", slot, "NODE", self._ids[target]) == OK

    def client(self, **options):
        return DirectClient({node.announced[1]: node.client(**options) for node in self.primaries})

    def keys(self, database=0):
        return sorted(key for node in self.primaries for key in node.keys(database))

    def calls(self, command):
        return sum(node.calls(command) for node in self.primaries)

    def reset(self):
        for node in self.primaries:
            node.reset()

    def close(self):
        for node in self.servers:
            node.close()


class DirectClient:
    """Stands in for a `Client` of one server: it follows MOVED, and tells every primary what concerns all."""

    FOR_ALL = {"CONFIG", "CLIENT", "SCRIPT", "FLUSHALL", "FLUSHDB", "KEYS", "DBSIZE"}

    def __init__(self, clients):
        self._clients = clients

    def __call__(self, *words):
        if words[0] in self.FOR_ALL:
            first, *others = [client(*words) for client in self._clients.values()]
            return sum(others, first) if isinstance(first, (int, list)) else first
        reply = next(iter(self._clients.values()))(*words)
        if is_error(reply, "MOVED"):
            return self._clients[int(reply.text.rpartition(":")[2])](*words)
        return reply

    def pipeline(self, *commands):
        return [self(*(command.split() if isinstance(command, str) else command)) for command in commands]

    def info(self, *sections):
        """Whole numbers are added up."""
        infos = [client.info(*sections) for client in self._clients.values()]
        return {
            name: str(sum(int(info.get(name, 0)) for info in infos)) if value.isdigit() else value
            for name, value in infos[0].items()
        }

    def client_list(self, *options):
        return [row for client in self._clients.values() for row in client.client_list(*options)]
