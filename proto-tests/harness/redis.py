"""A throwaway Redis server. $REDIS_SERVER picks the binary."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

from .client import Client
from .ports import free_port
from .resp import is_error
from .waiting import eventually

REDIS_SERVER = os.environ.get("REDIS_SERVER", "redis-server")


class Redis:
    """Starts at once. Keyword arguments are redis.conf directives, with `_` for `-`.

    With a `tls_cert_file` it has a TLS port too. `url` and `announced` then name that one, while the test's
    own clients keep to the plain `address`.
    """

    def __init__(self, password=None, host="127.0.0.1", port=None, sentinel_config=None, **directives):
        self._directory = tempfile.TemporaryDirectory(prefix="redis-")
        self.directory = Path(self._directory.name)
        self.host, self.port = host, port or free_port()
        self.address = (self.host, self.port)
        self.unix_socket = self.directory / "redis.sock"
        self.password = password
        self.scheme, self.announced = "redis", self.address
        if "tls_cert_file" in directives:
            self.scheme, self.announced = "rediss", (self.host, free_port())
            tls = {"tls_port": self.announced[1], "tls_replication": "yes", "tls_cluster": "yes"}
            directives = {**tls, "tls_auth_clients": "no", **directives}
        self.url = "%s://%s:%d" % (self.scheme, *self.announced)
        self._command = [REDIS_SERVER, *([sentinel_config, "--sentinel"] if sentinel_config else [])]
        self._directives = {
            "bind": self.host,
            "port": self.port,
            "unixsocket": self.unix_socket,
            "dir": self.directory,
            "save": "",
            "repl_diskless_sync_delay": 0,
            "enable_debug_command": "yes",
            **({"requirepass": password} if password else {}),
            **directives,
        }
        self._clients = []
        self.process = None
        self.start()

    def start(self, **directives):
        command = list(self._command)
        for name, value in {**self._directives, **directives}.items():
            command += ["--" + name.replace("_", "-"), str(value)]
        with open(self.directory / "log", "ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        eventually(self._answers, interval=0.003)
        self.is_running = True

    def _answers(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"Redis exited:\n{(self.directory / 'log').read_text()}")
        try:
            with Client(self.unix_socket) as client:
                return not is_error(client("PING"), "LOADING")
        except OSError:
            return False

    def stop(self):
        """Kills the server. Its data is lost unless the test sent SAVE."""
        self.is_running = False
        self.process.kill()
        self.process.wait()

    def freeze(self):
        """The kernel still accepts connections and bytes, but nothing answers."""
        self.is_running = False
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)
        self.is_running = True

    def call(self, *words):
        """One command, on a connection of its own."""
        with Client(self.address, password=self.password) as client:
            return client(*words)

    def client(self, **options):
        """A direct connection, closed with the server or by `reset`."""
        self._clients.append(Client(self.address, **{"password": self.password, **options}))
        return self._clients[-1]

    def keys(self, database=0):
        """Every stored name, sorted."""
        with Client(self.address, password=self.password) as client:
            return sorted(client.pipeline(("SELECT", database), "KEYS *")[1])

    def calls(self, command):
        """How often the server has run a command, such as "get" or "client|tracking"."""
        with Client(self.address, password=self.password) as client:
            statistics = client.info("commandstats").get(f"cmdstat_{command.lower()}", "calls=0")
        return int(statistics.split(",")[0].removeprefix("calls="))

    def reset(self):
        """Makes the server as good as new for the next test."""
        self._close_clients()
        with Client(self.address, password=self.password) as client:
            replies = client.pipeline(
                "CLIENT KILL TYPE normal",
                "CLIENT KILL TYPE pubsub",
                "FLUSHALL",
                "SCRIPT FLUSH",
                "FUNCTION FLUSH",
                ("CONFIG", "SET", "notify-keyspace-events", ""),
                "CONFIG RESETSTAT",
            )
        assert not any(map(is_error, replies)), replies

    def close(self):
        self._close_clients()
        self.stop()
        self._directory.cleanup()

    def _close_clients(self):
        while self._clients:
            self._clients.pop().close()


def replicates(replica, primary):
    role = replica.call("ROLE")
    return role[0] == b"slave" and role[2:4] == [primary.announced[1], b"connected"]
