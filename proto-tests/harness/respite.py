"""The real binary as a process. $RESPITE_BINARY picks it."""

import http.client
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import yaml

from .client import Client
from .metrics import Metrics
from .ports import free_port
from .waiting import PATIENCE, eventually

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("RESPITE_BINARY", REPOSITORY / "build" / "respite")).resolve()
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")


def _environment(variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RESPITE_")}
    return {**inherited, **(variables or {})}


def run_respite(*arguments, variables=None, stdin=b"", cwd=None):
    """Runs a command that ends by itself. The result's `output` is stdout and stderr as text."""
    result = subprocess.run(
        [BINARY, *map(str, arguments)],
        env=_environment(variables),
        input=stdin,
        cwd=cwd,
        capture_output=True,
        timeout=3 * PATIENCE,
    )
    result.output = (result.stdout + result.stderr).decode(errors="replace")
    assert result.returncode >= 0 and not _SANITIZER_REPORT.search(result.output), result.output
    return result


class Respite:
    """A proxy whose config file holds `settings`, with free ports for `listen` and `admin` unless given.

    Call `start`, and `close` at the end, which checks that it shuts down cleanly.
    """

    def __init__(self, settings, arguments=(), variables=None):
        self._directory = tempfile.TemporaryDirectory(prefix="respite-")
        self.directory = Path(self._directory.name)
        self.config_file = self.directory / "config.yaml"
        self.port, self.admin_port = free_port(), free_port()
        self.address = ("127.0.0.1", self.port)
        self.url = f"redis://127.0.0.1:{self.port}"
        self.settings = {"listen": f"127.0.0.1:{self.port}", "admin": f"127.0.0.1:{self.admin_port}"}
        self.write_settings(**settings)
        self.arguments, self.variables = list(arguments), variables
        self._clients = []
        self.process = None

    def write_settings(self, **changes):
        """Replaces the config file in one step. A setting of None is left out."""
        self.settings = {k: v for k, v in {**self.settings, **changes}.items() if v is not None}
        draft = self.directory / "draft.yaml"
        draft.write_text(yaml.safe_dump(self.settings, sort_keys=False))
        draft.replace(self.config_file)

    def start(self, wait_for_upstream=True):
        with open(self.directory / "log", "ab") as log:
            self.process = subprocess.Popen(
                [BINARY, "--config", self.config_file, *map(str, self.arguments)],
                env=_environment(self.variables),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        eventually(self._is_ready, interval=0.003)
        if wait_for_upstream:
            self.wait_for_upstream()

    def _is_ready(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"Respite exited with {self.process.returncode}:\n{self.log}")
        try:
            return self.http("/readyz")[0] == 200
        except OSError:
            return False

    def wait_for_upstream(self, up=True):
        eventually(lambda: self.metric("respite_upstream_up") == up)

    @property
    def log(self):
        return (self.directory / "log").read_text(errors="replace")

    def client(self, **options):
        """A connection that is closed with the proxy. See `Client` for the options."""
        client = Client(self.address, **options)
        self._clients.append(client)
        return client

    def http(self, path, method="GET"):
        """Returns the status and body of a request to the admin port."""
        connection = http.client.HTTPConnection("127.0.0.1", self.admin_port, timeout=PATIENCE)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metrics(self):
        status, body = self.http("/metrics")
        assert status == 200
        return Metrics(body)

    def metric(self, name, /, **labels):
        return self.metrics()(name, **labels)

    def run(self, *arguments, **options):
        """Runs another command, such as `status`, with this proxy's config file."""
        return run_respite(*arguments, "--config", self.config_file, **options)

    def memory(self, field="VmRSS"):
        """Resident bytes now, or at their peak with "VmHWM"."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * 1024

    @property
    def is_sanitized(self):
        """AddressSanitizer keeps freed memory, so `memory` says little under it."""
        return b"__asan_init" in BINARY.read_bytes()

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        """A crash: no drain, and no check of the exit."""
        self.process.kill()
        self.process.wait()
        self.process = None

    def stop(self):
        """Sends SIGTERM and checks the exit."""
        self.signal(signal.SIGTERM)
        self.wait_for_exit()

    def wait_for_exit(self):
        try:
            status = self.process.wait(PATIENCE)
        finally:
            self.kill()
        assert status == 0, f"Respite exited with {status}:\n{self.log}"

    def close(self):
        for client in self._clients:
            client.close()
        try:
            if self.process:
                self.stop()
            assert not _SANITIZER_REPORT.search(self.log), self.log
        finally:
            # pytest shows this only for a test that failed.
            print(self.log)
            self._directory.cleanup()
