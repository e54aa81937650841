"""Draws the ratios that `gpuca-benchmarks --json` wrote, beside their targets.

python3 benchmarks/chart.py figures.json docs/performance.svg
"""

import argparse
import json
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby
from pathlib import Path

# By the start of a benchmark's name, in the chart's order. Others follow under their own names.
HEADINGS = {
    "gpu-pairs-held-out": "Newcomers' kernels, not tuned on",
    "gpu-pairs-tuned-on": "Newcomers' kernels, tuned on",
    "gpu-pairs-short": "Ten short kernels, tuned on",
    "gpu-saxpy": "Kernels against CUDA C++",
    "gpu-kernels": "Kernels against CUDA C++",
    "gpu-waves": "Math against CUDA's library",
    "gpu-math": "Math against CUDA's library",
    "gpu-cubecl": "Kernels against CubeCL",
    "gpu-algorithms": "Device-wide algorithms against CUB",
    "gpu-launch": "The runtime against the driver",
    "gpu-copy": "The runtime against the driver",
    "gpu-tpc": "The TPC steps on the GPU",
    "cpu-tpc": "The TPC steps on the CPU",
    "cpu-math": "Math against the platform's library",
    "cpu": "The CPU back end",
    "rebuild": "Rebuilding",
}

# It gives other bits, so only its means are drawn.
CONTRACTED = "nvcc -O3"

WIDTH, MARGIN, ROW = 880, 20, 19
PLOT_LEFT, PLOT_RIGHT, RATIO_RIGHT, TARGET_RIGHT = 440, 700, 756, 806

# The chart has its own background, since a page's theme need not be the system's.
LIGHT = {
    "page": "#fff",
    "ink": "#1f2328",
    "faint": "#59636e",
    "grid": "#d8dee4",
    "met": "#0b6bcb",
    "missed": "#c2410c",
}
DARK = {
    "page": "#0d1117",
    "ink": "#e6edf3",
    "faint": "#9aa4af",
    "grid": "#30363d",
    "met": "#58a6ff",
    "missed": "#fb923c",
}


@dataclass(frozen=True)
class Row:
    heading: str
    work: str
    against: str
    ratio: float
    target: float | None

    @property
    def colour(self) -> str:
        return "faint" if self.target is None else "met" if self.ratio <= self.target else "missed"


def read(files: list[Path]) -> list[Row]:
    def heading(benchmark: str) -> str:
        return next((it for start, it in HEADINGS.items() if benchmark.startswith(start)), benchmark)

    rows = [
        Row(heading(it["benchmark"]), it["work"], it["against"], it["ratio"], it["target"])
        for file in files
        for it in json.loads(file.read_text(encoding="utf-8"))
        if it["ratio"] is not None and not (it["against"] == CONTRACTED and it["work"] != "geometric mean")
    ]
    order = [*HEADINGS.values(), *(row.heading for row in rows)]
    return sorted(rows, key=lambda row: order.index(row.heading))


def reach_of(rows: list[Row]) -> float:
    """A group's logarithmic axis runs from the inverse of this to this."""
    furthest = max(max(it, 1 / it) for row in rows for it in (row.ratio, row.target or 1))
    return next((it for it in (1.1, 1.25, 1.5) if furthest <= it), 2 ** math.ceil(math.log2(furthest)))


def position(ratio: float, reach: float) -> float:
    return (PLOT_LEFT + PLOT_RIGHT + math.log(ratio, reach) * (PLOT_RIGHT - PLOT_LEFT)) / 2


def text(x: float, y: float, words: str, style: str = "ink") -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" class="{style}">{escape(words)}</text>'


def box(left: float, right: float, y: float, height: float, colour: str) -> str:
    """`y` is its middle."""
    return f'<rect x="{left:.1f}" y="{y - height / 2}" width="{right - left:.1f}" height="{height}" class="{colour}"/>'


def figure(ratio: float) -> str:
    return f"{ratio:.3f}" if ratio < 10 else f"{ratio:.1f}"


def draw_row(row: Row, y: int, reach: float) -> Iterator[str]:
    yield text(MARGIN + 10, y, row.work)
    if row.against not in row.heading:
        yield text(PLOT_LEFT - 10, y, row.against, "faint end small")
    left, right = sorted(position(it, reach) for it in (1, row.ratio))
    yield box(left - 0.5, right + 0.5, y, 9, row.colour)
    emphasis = "missed bold" if row.colour == "missed" else "ink"
    yield text(RATIO_RIGHT, y, figure(row.ratio), f"{emphasis} end")
    if row.target is not None:
        x = position(row.target, reach)
        yield box(x - 1, x + 1, y, 15, "ink")
        yield text(TARGET_RIGHT, y, figure(row.target), "faint end")
    if row.colour == "missed":
        yield text(TARGET_RIGHT + 8, y, "missed", emphasis)


def draw_group(rows: list[Row], y: int) -> Iterator[str]:
    reach = reach_of(rows)
    yield text(MARGIN, y, rows[0].heading, "ink bold")
    for ratio, label in ((1 / reach, f"1/{reach}"), (1, "1"), (reach, f"{reach}")):
        x, height = position(ratio, reach), ROW * len(rows)
        yield text(x, y, label, "faint middle small")
        yield box(x - 0.5, x + 0.5, y + (ROW + height) / 2, height, "faint" if ratio == 1 else "grid")
    yield text(RATIO_RIGHT, y, "ratio", "faint end small")
    yield text(TARGET_RIGHT, y, "target", "faint end small")
    for number, row in enumerate(rows, 1):
        yield from draw_row(row, y + ROW * number, reach)


def draw_legend(y: int) -> Iterator[str]:
    marks = [
        ("met", 16, 9, "meets its target"),
        ("missed", 16, 9, "misses it"),
        ("faint", 16, 9, "has none"),
        ("ink", 2, 15, "the target"),
    ]
    x = MARGIN
    for colour, width, height, meaning in marks:
        yield box(x, x + width, y, height, colour)
        yield text(x + width + 6, y, meaning, "faint")
        x += width + 30 + 7 * len(meaning)
    yield text(WIDTH - MARGIN, y, "Each group has its own logarithmic scale.", "faint end")


def draw(rows: list[Row], title: str) -> str:
    y = 88
    marks: list[str] = []
    for group in (list(it) for _, it in groupby(rows, lambda row: row.heading)):
        marks += draw_group(group, y)
        y += ROW * (len(group) + 1) + 12
    height = y - 8
    light, dark = (
        " ".join(f".{name} {{ fill: {it} }}" for name, it in theme.items()) for theme in (LIGHT, DARK)
    )
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" height="{height}" role="img">',
            f"<title>{escape(title)}</title>",
            "<style>",
            'text { font-family: Helvetica, Arial, "Liberation Sans", sans-serif; font-size: 13px }',
            ".bold { font-weight: bold } .large { font-size: 16px } .small { font-size: 11px }",
            ".end { text-anchor: end } .middle { text-anchor: middle }",
            light,
            f"@media (prefers-color-scheme: dark) {{ {dark} }}",
            "</style>",
            f'<rect width="{WIDTH}" height="{height}" rx="8" class="page"/>',
            text(MARGIN, 26, title, "ink bold large"),
            *draw_legend(52),
            *marks,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, nargs="+", help="one or more JSON files")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    parser.add_argument("--title", default="gpuca's time over the baseline's: left of 1 is faster")
    arguments = parser.parse_args()
    if arguments.chart.suffix != ".svg":
        parser.error("the last argument must be an .svg file")
    try:
        rows = read(arguments.figures)
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"cannot read the figures: {error!r}")
    arguments.chart.write_text(draw(rows, arguments.title), encoding="utf-8")


if __name__ == "__main__":
    main()
