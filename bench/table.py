"""A table whose first column names the row and whose other columns hold figures."""

from collections.abc import Sequence


class Table:
    def __init__(self, headings: Sequence[str]) -> None:
        self._rows = [list(headings)]

    def add(self, *cells: str) -> None:
        """Missing cells are left blank."""
        self._rows.append([*cells, *[""] * (len(self._rows[0]) - len(cells))])

    def text(self) -> str:
        return "\n".join("  ".join(row).rstrip() for row in self._padded())

    def markdown(self) -> str:
        headings, *rows = self._padded()
        rule = ["-" * len(headings[0]), *("-" * (len(heading) - 1) + ":" for heading in headings[1:])]
        return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])

    def _padded(self) -> list[list[str]]:
        widths = [max(map(len, column)) for column in zip(*self._rows)]
        return [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in self._rows]
