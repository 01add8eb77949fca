"""What all figures share: one look, one mark per method, and a bound on the time that drawing takes."""

from __future__ import annotations

import colorsys
import io
import math
import re
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import matplotlib as mpl
from matplotlib.figure import Figure as Sheet

from cellarena.analysis.words import Row, entrant, named
from cellarena.report.blocks import Block, Figure, label
from cellarena.tools.methods import known_methods

Axes = Any
Panel = TypeVar("Panel")

# Paul Tol's muted scheme, which readers with any common colour blindness can tell apart. Shapes differ as well.
COLOURS = ["#332288", "#CC6677", "#117733", "#88CCEE", "#882255", "#999933", "#44AA99", "#DDCC77", "#AA4499"]
SHAPES = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "P": "✚", "<": "◀", "X": "✖", ">": "▶", "*": "★"}
GREY = "#777777"
MOST_ROWS = 40
"""Of tools or populations in one panel."""
_MOST_IN_A_FIGURE, _MOST_ON_A_PAGE = 12, 160
_FILLS = ["full", "none", "left", "right", "bottom", "top"]
_ramp = mpl.colors.LinearSegmentedColormap.from_list
_RAMPS = {
    "merit": _ramp("", ["#f3f8fb", "#6fb4d8"]),
    "cost": _ramp("", ["#fef6ef", "#f6ad7b"]),
    "found": _ramp("", [(0, "#f4a261"), (0.4999, "#fdeadb"), (0.5, "#eaf3f9"), (1, "#6fb4d8")]),
}
_WIDTH = 9.6
_STYLE: Any = {
    "font.size": 8.5,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "svg.fonttype": "none",
    "savefig.dpi": 200,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.markersize": 5,
    "lines.linewidth": 1.2,
}


def mark(position: int) -> tuple[str, str]:
    return COLOURS[position % len(COLOURS)], list(SHAPES)[position % len(SHAPES)]


def mark_of(method: str) -> tuple[str, str]:
    """The same colour and shape in every report."""
    if look := known_methods().methods.get(method):
        return look.colour, look.shape
    shape, hue = divmod(zlib.crc32(method.encode()), 360)
    return mpl.colors.to_hex(colorsys.hls_to_rgb(hue / 360, 0.42, 0.6)), list(SHAPES)[shape % len(SHAPES)]


def fill(share: float, ramp: str) -> str:
    """The colour behind a number in a table. All are light, so that black stays readable on them."""
    return "" if math.isnan(share) else mpl.colors.to_hex(_RAMPS[ramp](float(share)))


@contextmanager
def styled(salt: str) -> Iterator[None]:
    """Users' names stay text, and the same figure gives the same file. `salt` keeps apart the ids of one page."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE | {"svg.hashsalt": salt})
        # The browser supplies the glyphs that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def svg_of(sheet: Sheet, **options: Any) -> str:
    text = io.StringIO()
    sheet.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]), **options)
    svg = text.getvalue()
    # Every figure gives its groups the same ids, which one page cannot hold twice.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


class Canvas:
    def __init__(self, rows: list[Row]) -> None:
        """`rows` hold every entrant that is no control."""
        self._panels_left = _MOST_ON_A_PAGE
        self._entrants: dict[str, dict[str, int]] = {}
        for row in sorted(rows, key=lambda row: (row["tuned"], row["variant"], row["tool"])):
            self.style(row)

    def style(self, row: Row) -> dict[str, Any]:
        """A method has one colour and shape; its further tools and variants differ in how that is filled."""
        colour, shape = mark_of(row["method"])
        known = self._entrants.setdefault(row["method"], {})
        fill = _FILLS[known.setdefault(entrant(row), len(known)) % len(_FILLS)]
        return {"color": colour, "marker": shape, "fillstyle": fill, "markerfacecoloralt": "white"}

    def figure(
        self,
        name: str,
        caption: str,
        panels: Mapping[str, Panel],
        draw: Callable[[Axes, Panel], None],
        columns: int = 2,
        height: float = 2.8,
        legend: bool = True,
    ) -> list[Block]:
        """A panel for each title, under one legend. With no panels, nothing."""
        shown = list(panels.items())[: min(_MOST_IN_A_FIGURE, self._panels_left)]
        if not shown:
            return [f"Not drawn, as the page has reached its {_MOST_ON_A_PAGE} panels: {name}."] if panels else []
        self._panels_left -= len(shown)
        if len(shown) < len(panels):
            caption += f" The first {len(shown)} of {len(panels):,} panels are drawn; the tables have all."
        across = 2 if len(shown) == 4 and columns == 3 else min(columns, len(shown))
        down, width = math.ceil(len(shown) / across), _WIDTH if across > 1 else 0.65 * _WIDTH
        with styled(str(self._panels_left)):
            sheet = Sheet((width, height * down), layout="constrained")
            for position, (title, panel) in enumerate(shown, 1):
                axes = sheet.add_subplot(down, across, position)
                axes.set_title(label(title, 120 // across))
                draw(axes, panel)
            if legend:
                _add_legend(sheet)
            return [Figure(name, caption, svg_of(sheet), is_narrow=across == 1)]

    def point(self, axes: Axes, row: Row, x: Any, y: Any, **more: Any) -> None:
        """Draw with the row's mark, and name it in the legend."""
        axes.errorbar(x, y, label=f" {label(named(row))}", **{"linestyle": "none"} | self.style(row) | more)


def _add_legend(sheet: Sheet) -> None:
    handles: dict[str, Any] = {}
    for axes in sheet.axes:
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True):
            handles.setdefault(name, handle[0] if isinstance(handle, tuple) else handle)
    if names := sorted(handles)[:MOST_ROWS]:
        width, height = sheet.get_size_inches()
        columns = max(1, int(width / (0.6 + 0.06 * max(map(len, names)))))
        sheet.set_size_inches(width, height + 0.2 * math.ceil(len(names) / columns))
        sheet.legend(
            [handles[name] for name in names], names, loc="outside lower center", ncols=columns, columnspacing=1
        )
