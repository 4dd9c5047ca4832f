"""Runs the programs in this folder. Each gets a Redis URL as $APP_REDIS_URL, and asserts its own results."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

INTERPRETERS = {
    ".py": [sys.executable],
    ".js": ["node"],
    ".rb": ["/usr/bin/ruby"],
    ".php": ["/usr/bin/php"],
}


@pytest.fixture
def run_app(tmp_path):
    """`run_app("node/ioredis.js", server)` returns what the program printed, and fails if it did."""

    def run(program, server, *arguments):
        path, output, errors = Path(__file__).parent / program, tmp_path / "stdout", tmp_path / "stderr"
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            process = subprocess.Popen(
                [*INTERPRETERS[path.suffix], path, *map(str, arguments)],
                env={**os.environ, "APP_REDIS_URL": server.url},
                cwd=tmp_path,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            # Left unreaped, the program keeps its group's id from being reused before the kill below.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        finally:
            # A program that fails may leave its worker behind.
            os.killpg(process.pid, signal.SIGKILL)
            print(output.read_text(errors="replace"), errors.read_text(errors="replace"))
        assert process.wait() == 0
        return output.read_text()

    return run
