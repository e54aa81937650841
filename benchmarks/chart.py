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
    "gpu-saxpy": "Kernels against CUDA C++",
    "gpu-kernels": "Kernels against CUDA C++",
    "gpu-cubecl": "Kernels against CubeCL",
    "gpu-algorithms": "Device-wide algorithms against CUB",
    "gpu-launch": "The runtime against the driver",
    "gpu-copy": "The runtime against the driver",
    "gpu-tpc": "The TPC steps on the GPU",
    "cpu-tpc": "The TPC steps on the CPU",
    "cpu": "The CPU back end",
    "rebuild": "Rebuilding",
}

WIDTH, MARGIN, ROW = 880, 20, 19
PLOT_LEFT, PLOT_RIGHT = 430, 700
# Ratios further from 1 than this are cut off, so that those near 1 can be told apart.
REACH = 4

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
        if it["ratio"] is not None
    ]
    order = [*HEADINGS.values(), *(row.heading for row in rows)]
    return sorted(rows, key=lambda row: order.index(row.heading))


def position(ratio: float) -> float:
    share = math.log(min(max(ratio, 1 / REACH), REACH), REACH)
    return (PLOT_LEFT + PLOT_RIGHT + share * (PLOT_RIGHT - PLOT_LEFT)) / 2


def text(x: float, y: float, words: str, style: str = "ink") -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" class="{style}">{escape(words)}</text>'


def box(left: float, right: float, y: float, height: float, colour: str) -> str:
    """`y` is its middle."""
    return f'<rect x="{left:.1f}" y="{y - height / 2}" width="{right - left:.1f}" height="{height}" class="{colour}"/>'


def figure(ratio: float) -> str:
    return f"{ratio:.3f}" if ratio < 10 else f"{ratio:.1f}"


def draw_row(row: Row, y: int) -> Iterator[str]:
    yield text(MARGIN + 10, y, row.work)
    if row.against not in row.heading:
        yield text(PLOT_LEFT - 16, y, row.against, "faint end small")
    end = position(row.ratio)
    left, right = sorted([position(1), end])
    yield box(left - 0.5, right + 0.5, y, 9, row.colour)
    if not 1 / REACH <= row.ratio <= REACH:
        yield f'<path d="M{end:.1f} {y - 6}v12l{math.copysign(9, row.ratio - 1):.0f} -6z" class="{row.colour}"/>'
    emphasis = "missed bold" if row.colour == "missed" else "ink"
    yield text(PLOT_RIGHT + 58, y, figure(row.ratio), f"{emphasis} end")
    if row.target is not None:
        if 1 / REACH <= row.target <= REACH:
            yield box(position(row.target) - 1, position(row.target) + 1, y, 15, "ink")
        yield text(PLOT_RIGHT + 110, y, figure(row.target), "faint end")
    if row.colour == "missed":
        yield text(PLOT_RIGHT + 118, y, "missed", emphasis)


def draw_axis(top: int, bottom: int) -> Iterator[str]:
    for power in range(-round(math.log2(REACH)), round(math.log2(REACH)) + 1):
        x, label = position(2**power), f"{2**power}" if power >= 0 else f"1/{2**-power}"
        yield box(x - 0.5, x + 0.5, (top + bottom) / 2, bottom - top, "grid" if power else "faint")
        yield from (text(x, y, label, "faint middle") for y in (top - 10, bottom + 10))
    yield text(PLOT_RIGHT + 58, top - 10, "ratio", "faint end")
    yield text(PLOT_RIGHT + 110, top - 10, "target", "faint end")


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
        x += width + 26 + 6 * len(meaning)


def draw(rows: list[Row], title: str) -> str:
    top = y = 92
    marks = []
    for heading, group in groupby(rows, lambda row: row.heading):
        y += ROW - 4
        marks.append(text(MARGIN, y, heading, "ink bold"))
        for row in group:
            y += ROW
            marks += draw_row(row, y)
        y += 12
    height = y + 32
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
            *draw_axis(top, y),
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
