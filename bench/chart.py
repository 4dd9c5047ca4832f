"""Draws each proxy's CPU per command as an SVG bar chart."""

from collections.abc import Sequence
from html import escape

from .compare import Comparison
from .report import nanoseconds

COLOURS = {"respite": "#0b7285", "predixy": "#868e96", "twemproxy": "#ced4da"}
MOST_WORKLOADS = 6
WIDTH, BARS_LEFT, LONGEST_BAR, BAR, GAP, TOP = 820, 300, 360, 13, 10, 50
TITLE = "Proxy CPU per command. Shorter is better; each workload has its own scale."


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def draw(comparisons: Sequence[Comparison]) -> str:
    shapes = [_text(WIDTH / 2, 28, TITLE, 'text-anchor="middle" font-size="15"')]
    y = TOP
    for comparison in comparisons[:MOST_WORKLOADS]:
        costs = {name: comparison.medians[name].cpu for name in COLOURS if name in comparison.medians}
        middle = y + len(costs) * BAR / 2 + 4
        shapes.append(
            _text(BARS_LEFT - 10, middle, comparison.workload.title, 'text-anchor="end" font-size="12"')
        )
        for name, cost in costs.items():
            length = LONGEST_BAR * cost / max(costs.values())
            place = f'x="{BARS_LEFT}" y="{y}" width="{length:.0f}" height="{BAR - 1}"'
            shapes.append(f'<rect {place} fill="{COLOURS[name]}"/>')
            shapes.append(_text(BARS_LEFT + length + 6, y + BAR - 3, f"{name} {nanoseconds(cost)}"))
            y += BAR
        y += GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + GAP}" width="{WIDTH}"'
            ' font-family="sans-serif" font-size="11" fill="#212529">',
            f"<title>{TITLE}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
