"""./dev demo: the same stampede with and without Respite, side by side."""

import sys

from .servers import Lab
from .stampede import CACHES, READERS, SIDECARS, connect_readers, percentile, stampede, start_sidecars
from .table import Table
from .wire import Failure

RECOMPUTE = 0.3


def main() -> None:
    print(f"{READERS} readers miss one key at once. A recompute takes {RECOMPUTE * 1000:.0f} ms.\n")
    with Lab() as lab:
        redis = lab.redis()
        setups = {
            "Redis directly": [redis],
            "1 Respite": start_sidecars(lab, redis, 1, {}),
            f"{SIDECARS} Respites": start_sidecars(lab, redis, SIDECARS, {}),
            f"{SIDECARS} with --cache 'ranking:*'": start_sidecars(lab, redis, SIDECARS, CACHES),
        }
        outcomes = [
            stampede(connect_readers(lab, servers), f"ranking:{number}", RECOMPUTE)
            for number, servers in enumerate(setups.values())
        ]

    table = Table(["", *setups])
    table.add("Recomputes", *(str(outcome.recomputes) for outcome in outcomes))
    table.add("Time spent recomputing", *(f"{outcome.recomputes * RECOMPUTE:.1f} s" for outcome in outcomes))
    for title, percent in ("Median reader", 50), ("Slowest reader", 100):
        table.add(title, *(f"{percentile(outcome.latencies, percent) * 1000:.0f} ms" for outcome in outcomes))
    print(table.text())
    print(
        "\nThe recompute here is a pause. A real database also slows down with each one that it runs at once."
    )


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"demo: {failure}")
