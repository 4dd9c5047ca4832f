"""Runs the load generator, load.cpp."""

import json
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .servers import BUILD, Server
from .wire import Exchange, Failure


@dataclass(frozen=True)
class Load:
    exchange: Exchange
    clients: int = 1
    pipeline: int = 1  # Exchanges that a client sends before it waits.
    pause: float = 0  # Seconds from one batch to the next; 0 goes flat out.
    resp3: bool = False
    reconnect: bool = False  # A new connection for every batch.


@dataclass(frozen=True)
class Measurement:
    """Times are in seconds. A latency runs from the start of a batch to its last reply."""

    rate: float  # Commands a second.
    p50: float
    p99: float
    cpu: float  # The server's, per command.
    memory: float  # The server's resident bytes afterwards.


def run(
    load: Load, server: Server, numbers: Iterable[int], seconds: float = 0, warm_up: float = 0
) -> Measurement:
    """Cycles through the key `numbers` for `seconds`, or goes through them once. Raises on a wrong reply."""
    inputs = {
        "request": load.exchange.request,
        "reply": load.exchange.reply,
        "numbers": b"".join(b"%08d" % number for number in numbers),
    }
    with tempfile.TemporaryDirectory(prefix="respite-load-") as folder:
        for name, content in inputs.items():
            Path(folder, name).write_bytes(content)
        options = {
            **{name: Path(folder, name) for name in inputs},
            "address": server.address,
            "pid": server.pid,
            "clients": load.clients,
            "pipeline": load.pipeline,
            "pause": load.pause,
            "resp3": int(load.resp3),
            "reconnect": int(load.reconnect),
            "seconds": seconds,
            "warm_up": warm_up,
        }
        arguments = [f"{name}={value}" for name, value in options.items()]
        process = subprocess.run([BUILD / "bench" / "bench-load", *arguments], capture_output=True)
    if process.returncode != 0:
        raise Failure(process.stderr.decode(errors="replace").strip())

    result = json.loads(process.stdout)
    commands = result["requests"] * load.exchange.commands
    return Measurement(
        commands / result["seconds"], result["p50"], result["p99"], result["cpu"] / commands, server.memory()
    )


def store(exchange: Exchange, server: Server, keys: int) -> None:
    """Sends `exchange` once for each key number. Going through `server` puts the keys where it looks."""
    # A deep pipeline here would show in the memory of a proxy that never gives buffers back.
    run(Load(exchange, pipeline=32 if len(exchange.request) < 4096 else 1), server, range(keys))
