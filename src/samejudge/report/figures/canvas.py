"""A figure laid out in inches from its top left corner, with no automatic layout pass."""

import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from textwrap import wrap
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from samejudge.report.text import one_line

WIDTH = 4.4
INK, SOFT, LINE, WASH = "#1b2129", "#55606e", "#d9dee5", "#f5f7f9"
# Okabe and Ito's palette. Shape, fill or position always says the same as colour.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER = PALETTE = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
)
_FOOT = 0.32
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": SOFT,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "samejudge",
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    """The report's style, whatever the user's own matplotlib settings."""
    defaults: dict[Any, Any] = {k: v for k, v in mpl.rcParamsDefault.items() if k != "backend"}
    with mpl.rc_context(defaults | _STYLE), warnings.catch_warnings():
        # In SVG the reader's fonts draw the text, so a glyph that ours lack does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class Chart:
    def __init__(self, name: str, height: float, caption: str) -> None:
        self.name, self.caption, self.height = name, caption, height + _FOOT
        self.figure = Figure((WIDTH, self.height))
        self._inches = (
            Affine2D().scale(1, -1).translate(0, self.height) + self.figure.dpi_scale_trans
        )

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(x, y, text, {"va": "center"} | style, transform=self._inches)

    def panel(
        self,
        box: tuple[float, float, float, float],
        xlim: tuple[float, float],
        ylim: tuple[float, float],
        xticks: Sequence[tuple[float, str]] = (),
        yticks: Sequence[tuple[float, str]] = (),
    ) -> Axes:
        """Axes at (left, top, width, height), with a grid line and a label at each tick.

        These take the place of matplotlib's ticks, which cost most of the time to draw a figure.
        """
        left, top, width, height = box
        axes = self.figure.add_axes(
            (left / WIDTH, 1 - (top + height) / self.height, width / WIDTH, height / self.height)
        )
        axes.set(xlim=xlim, ylim=ylim)
        axes.set_axis_off()
        grid: dict[str, Any] = {"color": LINE, "linewidth": 0.6, "zorder": 0, "clip_on": False}
        label: dict[str, Any] = {"color": SOFT, "size": 8}
        if xticks:
            axes.vlines([at for at, _ in xticks], *ylim, **grid)
        if yticks:
            axes.hlines([at for at, _ in yticks], *xlim, **grid)
        for at, text in filter(lambda tick: tick[1], xticks):
            x = left + width * (at - xlim[0]) / (xlim[1] - xlim[0])
            self.text(x, top + height + 0.11, text, ha="center", **label)
        for at, text in filter(lambda tick: tick[1], yticks):
            y = top + height * (ylim[1] - at) / (ylim[1] - ylim[0])
            self.text(left - 0.05, y, text, ha="right", **label)
        return axes

    def sign(self, signature: str) -> None:
        lines = wrap(one_line(signature).replace("|", " | "), 118, max_lines=3, placeholder="…")
        self.text(0.02, self.height - _FOOT + 0.06, "\n".join(lines), va="top", size=5, color=SOFT)

    def render(self, format: Literal["svg", "pdf"]) -> bytes:
        """The same bytes each time, as no date is written."""
        buffer = BytesIO()
        undated = {"Date" if format == "svg" else "CreationDate": None, "Creator": None}
        with styled():
            self.figure.savefig(buffer, format=format, metadata=undated)
        return buffer.getvalue()

    @cached_property
    def svg(self) -> str:
        return self.render("svg").decode()

    @property
    def data_uri(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg.encode()).decode()}"

    def _repr_svg_(self) -> str:
        return self.svg


UNIT = ((0.0, "0"), (0.5, "0.5"), (1.0, "1"))
"""Ticks for a scale from 0 to 1."""
