"""A primary and its replica, watched by three Sentinels."""

import contextlib
import tempfile
from pathlib import Path

from .redis import Redis, replicates
from .resp import OK
from .waiting import eventually

NAME = "main"


class Sentinels:
    """What is not defined here, such as `client()` and `keys()`, is the current primary's.

    The Sentinels fail over after `down_after` seconds of silence. `password` is the servers',
    and `sentinel_password` the Sentinels' own. Other options go to every process, as in `Redis`.
    """

    def __init__(self, down_after=600, password=None, sentinel_password=None, **options):
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sentinels-")))

            def start(**more):
                return stack.enter_context(contextlib.closing(Redis(**options, **more)))

            self.servers = [start(password=password, masterauth=password or "") for _ in range(2)]
            first, second = self.servers
            assert second.call("REPLICAOF", *first.announced) == OK
            eventually(lambda: replicates(second, first))

            self.sentinels = []
            for number in range(3):
                config = folder / f"{number}.conf"
                config.write_text(
                    f"sentinel monitor {NAME} {first.host} {first.announced[1]} 2\n"
                    f"sentinel down-after-milliseconds {NAME} {round(down_after * 1000)}\n"
                    f"sentinel failover-timeout {NAME} 2000\n"
                    + (f"sentinel auth-pass {NAME} {password}\n" if password else "")
                )
                self.sentinels.append(start(sentinel_config=config, password=sentinel_password))
                hurry = "INFO-PERIOD 200 PUBLISH-PERIOD 200 TILT-TRIGGER 60000"
                assert self.sentinels[-1].call("SENTINEL", "DEBUG", *hurry.split()) == OK
            self.wait_until_settled()
            self.close = stack.pop_all().close
        hosts = ",".join("%s:%d" % sentinel.announced for sentinel in self.sentinels)
        self.url = f"{first.scheme}+sentinel://{hosts}/{NAME}"

    def __getattr__(self, name):
        return getattr(self.primary, name)

    @property
    def primary(self):
        _, port = self.sentinels[-1].call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME)
        return next(server for server in self.servers if server.announced[1] == int(port))

    @property
    def primaries(self):
        return [self.primary]

    def replica_of(self, primary):
        return next(server for server in self.servers if server is not primary)

    def fail_over(self, primary):
        eventually(lambda: self.sentinels[-1].call("SENTINEL", "FAILOVER", NAME) == OK)
        eventually(lambda: self.primary is not primary)

    def wait_until_settled(self):
        """Until every Sentinel knows the others and a sound replica, so that a failover can succeed."""

        def is_settled(sentinel):
            primary = _fields(sentinel.call("SENTINEL", "MASTER", NAME))
            replicas = [_fields(row) for row in sentinel.call("SENTINEL", "REPLICAS", NAME)]
            links = [(row[b"flags"], row[b"master-link-status"]) for row in replicas]
            agrees = int(primary[b"port"]) == self.primary.announced[1] and primary[b"flags"] == b"master"
            return agrees and primary[b"num-other-sentinels"] == b"2" and links == [(b"slave", b"ok")]

        eventually(
            lambda: all(map(is_settled, self.sentinels))
            and replicates(self.replica_of(self.primary), self.primary),
            timeout=60,
        )


def _fields(row):
    return dict(zip(row[::2], row[1::2]))
