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
    """Starts at once. Keyword arguments are redis.conf directives, with `_` for `-`."""

    def __init__(self, password=None, host="127.0.0.1", port=None, **directives):
        self._directory = tempfile.TemporaryDirectory(prefix="redis-")
        self.directory = Path(self._directory.name)
        self.host, self.port = host, port or free_port()
        self.address = (self.host, self.port)
        self.unix_socket = self.directory / "redis.sock"
        self.password = password
        self.url = f"redis://{self.host}:{self.port}"
        self._directives = {
            "bind": self.host,
            "port": self.port,
            "unixsocket": self.unix_socket,
            "dir": self.directory,
            "save": "",
            "enable_debug_command": "yes",
            **({"requirepass": password} if password else {}),
            **directives,
        }
        self._clients = []
        self.process = None
        self.start()

    def start(self):
        command = [REDIS_SERVER]
        for name, value in self._directives.items():
            command += ["--" + name.replace("_", "-"), str(value)]
        with open(self.directory / "log", "ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        eventually(self._answers, interval=0.003)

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
        self.process.kill()
        self.process.wait()

    def freeze(self):
        """The kernel still accepts connections and bytes, but nothing answers."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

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
