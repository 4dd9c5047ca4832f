"""Turns comparisons into tables."""

import os
import platform
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .compare import Comparison, Plan
from .load import Measurement
from .servers import PEERS, REDIS_SERVER
from .table import Table

FIGURES = ["Commands/s", "p50", "p99", "CPU/command", "Memory"]
RATIO_NOTE = (
    "The ratios say how many times better Respite is than the peer that is best at that measure.\n"
    "The last compares its rate with a direct connection to Redis."
)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms"


def nanoseconds(seconds: float) -> str:
    return f"{seconds * 1e9:,.0f} ns"


def megabytes(size: float) -> str:
    return f"{size / 1e6:.1f} MB"


def conditions(plan: Plan) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    banner = subprocess.check_output([REDIS_SERVER, "--version"], text=True)
    version = re.findall(r"(\w+) server v=(\S+)", banner)[0]
    return (
        f"{processor[0]}, {os.cpu_count()} cores, {' '.join(version)}. "
        f"Median of {plan.rounds} × {plan.seconds:g} s."
    )


def _figures(result: Measurement) -> list[str]:
    latencies = milliseconds(result.p50), milliseconds(result.p99)
    return [f"{result.rate:,.0f}", *latencies, nanoseconds(result.cpu), megabytes(result.memory)]


def _failure(name: str) -> str:
    return "cannot run" if name in PEERS else "FAILED"


def detail(comparison: Comparison) -> Table:
    """A row for each contender. A direct connection has no proxy, so no CPU or memory."""
    table = Table([comparison.workload.title.ljust(44), *FIGURES])
    for name, result in comparison.medians.items():
        table.add(name, *_figures(result)[: 3 if name == "redis" else None])
    for name in comparison.failures:
        table.add(name, _failure(name))
    return table


def summary(comparisons: Sequence[Comparison]) -> Table:
    table = Table(["Respite", *FIGURES, "CPU", "Rate", "p99", "Direct"])
    for comparison in comparisons:
        if "respite" not in comparison.medians:
            table.add(comparison.workload.title, _failure("respite"))
            continue
        ratios = [*map(comparison.advantage, ("cpu", "rate", "p99")), comparison.advantage("rate", ["redis"])]
        figures = _figures(comparison.medians["respite"])
        table.add(
            comparison.workload.title, *figures, *(f"{ratio:.2f}×" if ratio else "-" for ratio in ratios)
        )
    return table


def markdown(plan: Plan, comparisons: Sequence[Comparison], studies: Sequence[Table]) -> str:
    parts = [conditions(plan)]
    if comparisons:
        parts += [summary(comparisons).markdown(), RATIO_NOTE]
    return "\n\n".join([*parts, *(table.markdown() for table in studies)]) + "\n"
