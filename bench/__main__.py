"""Compares Respite, prefix and metrics on, with direct Redis, twemproxy and, if it is on PATH, predixy."""

import argparse
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from . import chart, report
from .compare import Comparison, Plan, compare
from .servers import available_contenders, prepare_this_process
from .studies import STUDIES
from .table import Table
from .wire import Failure
from .workloads import WORKLOADS

TITLES = {**{each.name: each.title for each in WORKLOADS}, **{each.name: each.title for each in STUDIES}}


def parse_arguments() -> argparse.Namespace:
    contenders = available_contenders()
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="names:\n" + "\n".join(f"  {name:15}{title}" for name, title in TITLES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "names", nargs="*", default=["*"], metavar="NAME", help="a name or a glob (default: all)"
    )
    parser.add_argument("--rounds", type=int, default=3, help="rounds to take the median of (default: 3)")
    parser.add_argument("--seconds", type=float, default=0.5, help="length of one round (default: 0.5)")
    parser.add_argument(
        "--only",
        type=lambda text: text.split(","),
        default=contenders,
        help=f"some of {','.join(contenders)}",
    )
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write the results as Markdown")
    parser.add_argument(
        "--chart", type=Path, metavar="FILE", help=f"draw the first {chart.MOST_WORKLOADS} workloads as SVG"
    )

    arguments = parser.parse_args()
    if arguments.rounds <= 0 or arguments.seconds <= 0:
        parser.error("--rounds and --seconds must be positive")
    for name in set(arguments.only) - set(contenders):
        parser.error(f"--only: {name} is not one of {', '.join(contenders)}")
    for pattern in arguments.names:
        if not any(is_chosen(name, [pattern]) for name in TITLES):
            parser.error(f"nothing is named {pattern}; --help lists the names")
    for path in arguments.markdown, arguments.chart:
        if path and not path.parent.is_dir():
            parser.error(f"{path.parent} is not a folder")
    return arguments


def is_chosen(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def show(*lines: str) -> None:
    print(*lines, sep="\n", end="\n\n", flush=True)


def main() -> str | None:
    arguments = parse_arguments()
    plan = Plan(arguments.only, arguments.rounds, arguments.seconds)
    prepare_this_process()
    show(report.conditions(plan))

    comparisons: list[Comparison] = []
    for workload in WORKLOADS:
        if is_chosen(workload.name, arguments.names):
            comparisons.append(comparison := compare(workload, plan))
            show(
                report.detail(comparison).text(),
                *(f"  {name}: {why}" for name, why in comparison.failures.items()),
            )
    failed = [comparison.workload.name for comparison in comparisons if comparison.failed]

    tables: list[Table] = []
    if "respite" in plan.contenders:
        if comparisons:
            show(report.summary(comparisons).text(), "", report.RATIO_NOTE)
        for study in STUDIES:
            if is_chosen(study.name, arguments.names):
                try:
                    tables.append(study.run(plan))
                    show(tables[-1].text())
                except (Failure, OSError) as failure:
                    failed.append(study.name)
                    show(f"{study.title}: FAILED: {failure}")

    if arguments.markdown:
        arguments.markdown.write_text(report.markdown(plan, comparisons, tables))
    if arguments.chart:
        arguments.chart.write_text(chart.draw(comparisons))
    return f"bench: failed: {' '.join(failed)}" if failed else None


if __name__ == "__main__":
    sys.exit(main())
