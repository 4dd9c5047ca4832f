"""What the tests of deploy/ share."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import urllib.parse
from pathlib import Path

import yaml

from harness import OK, PATIENCE, Client, Metrics, eventually, free_port, in_parallel
from harness.respite import REPOSITORY

DEPLOY = REPOSITORY / "deploy"


def run(*command, **options):
    """Returns the output of a command, which must succeed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def load(path):
    return yaml.safe_load((DEPLOY / path).read_text())


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def get(port, path):
    """The body of a local HTTP reply, or None unless it is 200."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        with contextlib.suppress(ConnectionError):
            connection.request("GET", path)
            response = connection.getresponse()
            return response.read().decode() if response.status == 200 else None


@contextlib.contextmanager
def prometheus(program, directory, scrape_config):
    """Runs Prometheus, and yields a function that returns the result of a query."""
    port, config = free_port(), directory / "prometheus.yaml"
    config.write_text(yaml.safe_dump({"scrape_configs": [{"scrape_interval": "500ms", **scrape_config}]}))

    def query(expression):
        body = get(port, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
        assert body, f"Prometheus did not answer {expression}"
        return json.loads(body)["data"]["result"]

    flags = [f"--config.file={config}", f"--storage.tsdb.path={directory}/data"]
    with running(program, *flags, f"--web.listen-address=127.0.0.1:{port}"):
        yield query


def stampede(address, key, readers=20):
    """Has many clients miss `key` together, in a Respite with a long `wait`. Returns how many recomputed."""

    def read(client):
        with client:
            if client("GET", key) is not None:
                return 0
            # Stands for the recompute, and gives the other readers time to arrive.
            client("BLPOP", "nothing", "0.2")
            assert client("SET", key, "value", "EX", 100) == OK
            return 1

    return sum(in_parallel(read, [Client(address) for _ in range(readers)]))


def innermost(pid):
    """The process that `pid` runs, or else itself. Given SIGTERM, buildah would kill its container."""
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    return innermost(children[0]) if children else pid


def check_main_job(command, redis, config_file):
    """Runs an installed Respite, which reads `config_file`: prefix, TTLs, one recompute, metrics, SIGTERM."""
    address, admin = ("127.0.0.1", free_port()), free_port()
    settings = {
        "environment": "prod",
        "listen": f"127.0.0.1:{address[1]}",
        "admin": f"127.0.0.1:{admin}",
        "upstream": {"url": redis.url},
        "wait": "10s",
        # Loads a time zone.
        "caches": [{"match": "potd:{date}", "daily": {"zone": "Asia/Kolkata"}}],
    }
    config_file.write_text(yaml.safe_dump(settings))
    with running(*command) as process:
        try:
            eventually(lambda: Metrics(get(admin, "/metrics") or "")("respite_upstream_up") == 1)
            assert stampede(address, "page:1") == 1
            with Client(address) as client:
                assert client("SET", "page:1", "new") == OK
            assert redis.keys() == [b"prod:page:1"] and 0 < redis.client()("TTL", "prod:page:1") <= 100
            assert Metrics(get(admin, "/metrics"))("respite_hits_total") == 19
        finally:
            os.kill(innermost(process.pid), signal.SIGTERM)
            status = process.wait(PATIENCE)
        assert status == 0
