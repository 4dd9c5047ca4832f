"""Starts the servers under test. A proxy gets one core to itself; everything else shares the others."""

import json
import os
import re
import resource
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .wire import NIL, Exchange, Failure, command, expect

BUILD = Path(__file__).resolve().parents[1] / "build"
RESPITE = os.environ.get("RESPITE_BINARY", str(BUILD / "respite"))
REDIS_SERVER = os.environ.get("REDIS_SERVER", "redis-server")
PATIENCE = 10.0
# A server is ready once it answers. A proxy must get a keyed command through to Redis.
PING = Exchange(command("PING"), b"+PONG\r\n")
READ = Exchange(command("LINDEX", "ready", "0"), NIL)

_CORES = sorted(os.sched_getaffinity(0))
PROXY_CORES = set(_CORES[-1:])
OTHER_CORES = set(_CORES[:-1]) or PROXY_CORES

# A loopback port, or the path of a Unix socket.
Address = int | Path
Settings = Mapping[str, object]


def prepare_this_process() -> None:
    """Every child inherits both the cores and the limit on open files."""
    os.sched_setaffinity(0, OTHER_CORES)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


_given_ports: set[int] = set()


def free_port() -> int:
    """The kernel may offer a port again before the server that it was meant for has bound it."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = int(listener.getsockname()[1])
        if port not in _given_ports:
            _given_ports.add(port)
            return port


def spelled(address: Address, path_scheme: str = "") -> str:
    return f"127.0.0.1:{address}" if isinstance(address, int) else f"{path_scheme}{address}"


@dataclass
class Server:
    address: Address
    pid: int
    admin_port: int = 0
    upstream: Settings | None = None  # How Respite reaches it, if not as one plain server.

    def connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_INET if isinstance(self.address, int) else socket.AF_UNIX)
        connection.settimeout(PATIENCE)
        try:
            connection.connect(
                ("127.0.0.1", self.address) if isinstance(self.address, int) else str(self.address)
            )
        except OSError:
            connection.close()
            raise
        return connection

    def memory(self, field: str = "VmRSS") -> int:
        """Resident bytes now, or at their peak with "VmHWM"."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) * 1024

    def cpu(self) -> float:
        """The seconds that its threads have run."""
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def metric(self, name: str, label: str) -> float:
        """The sum of Respite's samples of `name` whose labels contain the text `label`."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.admin_port}/metrics", timeout=PATIENCE) as response:
            lines = response.read().decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name + "{") and label in line)


class Lab(ExitStack):
    """Owns a scratch folder and every server that it starts, until its `with` block ends."""

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="respite-bench-")))

    def new_path(self, suffix: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder)) / f"server{suffix}"

    def new_address(self, unix: bool = False) -> Address:
        return self.new_path(".sock") if unix else free_port()

    def redis(self, socket_path: Path | None = None) -> Server:
        return self._start_redis(free_port(), *(["--unixsocket", socket_path] if socket_path else []))

    def tls_redis(self) -> Server:
        """`address` stays a plain port, for the load generator."""
        port, tls_port = free_port(), free_port()
        certificate, key = self.new_path(".pem"), self.new_path(".key")
        request = "openssl req -x509 -noenc -subj /CN=bench -addext subjectAltName=IP:127.0.0.1".split()
        subprocess.run([*request, "-out", certificate, "-keyout", key], check=True, capture_output=True)
        tls = ["--tls-port", tls_port, "--tls-cert-file", certificate, "--tls-key-file", key]
        server = self._start_redis(port, *tls, "--tls-auth-clients", "no")
        server.upstream = {"url": f"rediss://{spelled(tls_port)}", "tls": {"ca_file": str(certificate)}}
        return server

    def cluster(self) -> Server:
        """Three primaries. The first is returned."""
        ports = [free_port() for _ in range(3)]
        options = ["--cluster-enabled", "yes", "--cluster-port"]
        nodes = [self._start_redis(port, *options, free_port()) for port in ports]
        create = ["redis-cli", "--cluster", "create", *map(spelled, ports), "--cluster-yes"]
        subprocess.run(create, check=True, capture_output=True)
        for port in ports:
            ask = ["redis-cli", "-p", str(port), "CLUSTER", "INFO"]
            deadline = time.monotonic() + PATIENCE
            while b"cluster_state:ok" not in subprocess.check_output(ask) and time.monotonic() < deadline:
                time.sleep(0.05)
        nodes[0].upstream = {"url": f"redis+cluster://{spelled(ports[0])}"}
        return nodes[0]

    def _start_redis(self, port: int, *more: object) -> Server:
        arguments = ["--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", self.new_path("").parent]
        return self._start([REDIS_SERVER, *arguments, *more], port, OTHER_CORES, PING)

    def far_from(self, redis: Server, round_trip_ms: float) -> Server:
        port = free_port()
        arguments = [port, redis.address, round(round_trip_ms * 1000)]
        return self._start([BUILD / "bench" / "bench-delay", *arguments], port, OTHER_CORES)

    def respite(self, redis: Server, address: Address, settings: Settings) -> Server:
        admin_port = free_port()
        config: Settings = {
            "environment": "prod",
            "listen": spelled(address, "unix:"),
            "admin": spelled(admin_port),
            "upstream": redis.upstream or {"url": f"redis://{spelled(redis.address)}"},
            **settings,
        }
        server = self._start([RESPITE, "--config", self._write(".yaml", json.dumps(config))], address)
        server.admin_port = admin_port
        return server

    def twemproxy(self, redis: Server, address: Address) -> Server:
        config = f"""pool:
  listen: {spelled(address)}
  redis: true
  preconnect: true
  backlog: 4096
  servers:
    - {spelled(redis.address)}:1
"""
        statistics = ["--stats-addr", "127.0.0.1", "--stats-port", free_port()]
        return self._start(["nutcracker", "--conf-file", self._write(".yml", config), *statistics], address)

    def predixy(self, redis: Server, address: Address) -> Server:
        standalone = (
            "StandaloneServerPool {\nHash crc16\nDistribution modula\nRefreshMethod fixed\nGroup only {"
        )
        cluster = "ClusterServerPool {\nServers {"
        config = f"""Bind {spelled(address)}
WorkerThreads 1
LogInfoSample 0
LogNoticeSample 0
{cluster if redis.upstream else standalone}
    + {spelled(redis.address)}
  }}
}}
"""
        return self._start(["predixy", self._write(".conf", config)], address)

    def proxy(self, name: str, redis: Server, address: Address, settings: Settings) -> Server:
        """Only Respite takes `settings`: the peers have nothing like them."""
        if name == "respite":
            return self.respite(redis, address, settings)
        if redis.upstream and not str(redis.upstream["url"]).startswith(PEERS[name].schemes):
            raise Failure("it cannot reach such an upstream")
        return PEERS[name].start(self, redis, address)

    def _write(self, suffix: str, text: str) -> Path:
        path = self.new_path(suffix)
        path.write_text(text)
        return path

    def _start(
        self, words: Sequence[object], address: Address, cores: set[int] = PROXY_CORES, probe: Exchange = READ
    ) -> Server:
        log = self.new_path(".log")
        with log.open("wb") as output:
            process = subprocess.Popen(
                ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, words)],
                # A variable would beat the config file, and could point the load at a real server.
                env={name: value for name, value in os.environ.items() if not name.startswith("RESPITE_")},
                stdout=output,
                stderr=output,
            )
        self.callback(process.wait)
        self.callback(process.kill)

        server = Server(address, process.pid)
        deadline = time.monotonic() + PATIENCE
        while process.poll() is None and time.monotonic() < deadline:
            try:
                with server.connect() as connection:
                    expect(connection, probe)
                return server
            except (OSError, Failure):
                time.sleep(0.01)
        raise Failure(f"{words[0]} did not start: {log.read_text()[-500:]}")


@dataclass(frozen=True)
class Peer:
    program: str
    start: Callable[[Lab, Server, Address], Server]
    schemes: tuple[str, ...] = ()  # Besides redis://.


PEERS = {
    "twemproxy": Peer("nutcracker", Lab.twemproxy),
    "predixy": Peer("predixy", Lab.predixy, ("redis+cluster:",)),
}


def available_contenders() -> list[str]:
    return ["redis", *(name for name, peer in PEERS.items() if shutil.which(peer.program)), "respite"]
