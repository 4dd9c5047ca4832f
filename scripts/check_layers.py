"""Checks that the folders of a source tree depend on each other one way, and that Asio stays at the edge."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
NETWORKING = ("boost/asio", "boost/beast")
FOLDERS_WITH_SOCKETS = {"net", "admin"}


def includes(tree: Path) -> Iterator[tuple[str, Path, str]]:
    """Yields (folder, file, included name). Tests may include whatever they need."""
    for file in sorted(tree.glob("*/**/*")):
        if file.suffix in (".cpp", ".h", ".hpp") and not file.stem.endswith("_test"):
            for name in INCLUDE.findall(file.read_text()):
                yield file.relative_to(tree).parts[0], file, name


def faults(tree: Path) -> Iterator[str]:
    uses: dict[str, dict[str, str]] = defaultdict(dict)
    for folder, file, name in includes(tree):
        evidence, other = f"{file} includes {name}", name.split("/")[0]
        if other == "..":
            yield f"{evidence}: name it from {tree}/"
        elif name.startswith(NETWORKING) and folder not in FOLDERS_WITH_SOCKETS:
            yield f"{evidence}: only {' and '.join(sorted(FOLDERS_WITH_SOCKETS))} may"
        elif other != folder and (tree / other).is_dir():
            uses[folder].setdefault(other, evidence)
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        steps = [uses[user][used] for used, user in pairwise(error.args[1])]
        yield "\n  ".join(["These folders depend on each other:", *steps])


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
