"""A figure laid out in inches from its top left corner, with no automatic layout pass."""

import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from textwrap import wrap
from typing import Any, Literal, cast

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import CircleCollection, LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, BboxTransform, Transform
from numpy.typing import ArrayLike

from samejudge.core.scores import View
from samejudge.report.text import one_line

WIDTH = 4.4
INK, SOFT, LINE, WASH = "#1b2129", "#55606e", "#d9dee5", "#f5f7f9"
# Okabe and Ito's palette. Shape, fill or position always says the same as colour.
BLUE, ORANGE, SKY = "#0072b2", "#d55e00", "#56b4e9"
PALETTE = (INK, "#009e73", "#cc79a7", "#e69f00", SKY, SOFT)
"""For pairs of tools. Blue and orange stand for the views."""
UNIT = ((0.0, "0"), (0.5, "0.5"), (1.0, "1"))
"""Ticks for a scale from 0 to 1."""
_FOOT = 0.32
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "samejudge",
    "pdf.fonttype": 42,
}


def view_colour(view: View) -> str:
    return ORANGE if view == View.NATIVE else BLUE


@contextmanager
def styled() -> Iterator[None]:
    """The report's style, whatever the user's own matplotlib settings."""
    defaults: dict[Any, Any] = {k: v for k, v in mpl.rcParamsDefault.items() if k != "backend"}
    with mpl.rc_context(defaults | _STYLE), warnings.catch_warnings():
        # In SVG the reader's fonts draw the text, so a glyph that ours lack does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@dataclass(frozen=True)
class Panel:
    """Draws in its own units. Building matplotlib's Axes would take longer than all the drawing."""

    figure: Figure
    units: Transform

    def add(self, artist: Artist) -> None:
        artist.set_transform(self.units)
        self.figure.add_artist(artist)

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.add(Text(x, y, text, **cast(Any, {"va": "center"} | style)))

    def plot(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        self.add(Line2D(x, y, **style))

    def hlines(self, y: ArrayLike, left: ArrayLike, right: ArrayLike, **style: Any) -> None:
        self._segments(np.broadcast_arrays(left, y, right, y), style)

    def vlines(self, x: ArrayLike, start: ArrayLike, end: ArrayLike, **style: Any) -> None:
        self._segments(np.broadcast_arrays(x, start, x, end), style)

    def circles(self, centres: ArrayLike, areas: ArrayLike, **style: Any) -> None:
        """Areas are in square points."""
        self.figure.add_artist(
            CircleCollection(
                cast(Any, areas), offsets=centres, offset_transform=self.units, **style
            )
        )

    def _segments(self, ends: Sequence[ArrayLike], style: dict[str, Any]) -> None:
        self.add(LineCollection([*np.stack(ends, axis=-1).reshape(-1, 2, 2)], **style))


class _Displayable(Figure):
    """IPython skips a figure that has no Axes, and these draw straight on the page."""

    def _repr_mimebundle_(self, **_: object) -> dict[str, bytes]:
        with styled():
            self.savefig(picture := BytesIO(), format="png", dpi=130)
        return {"image/png": picture.getvalue()}


class Chart:
    def __init__(self, name: str, height: float, caption: str) -> None:
        self.name, self.caption, self.height = name, caption, height + _FOOT
        self.figure = _Displayable((WIDTH, self.height))
        downwards = Affine2D().scale(1, -1).translate(0, self.height)
        self.page = Panel(self.figure, downwards + self.figure.dpi_scale_trans)
        self.text = self.page.text

    def panel(
        self,
        box: tuple[float, float, float, float],
        xlim: tuple[float, float],
        ylim: tuple[float, float],
        xticks: Sequence[tuple[float, str]] = (),
        yticks: Sequence[tuple[float, str]] = (),
    ) -> Panel:
        """A panel at (left, top, width, height), with a grid line and a label at each tick."""
        left, top, width, height = box
        inches = BboxTransform(
            Bbox.from_extents(xlim[0], ylim[0], xlim[1], ylim[1]),
            Bbox.from_extents(left, top + height, left + width, top),
        )
        panel = Panel(self.figure, inches + self.page.units)
        panel.vlines([at for at, _ in xticks], *ylim, color=LINE, linewidth=0.6, zorder=0)
        panel.hlines([at for at, _ in yticks], *xlim, color=LINE, linewidth=0.6, zorder=0)
        for at, label in xticks:
            x, y = inches.transform((at, ylim[0]))
            self.text(x, y + 0.11, label, ha="center", color=SOFT, size=8)
        for at, label in yticks:
            x, y = inches.transform((xlim[0], at))
            self.text(x - 0.05, y, label, ha="right", color=SOFT, size=8)
        return panel

    def sign(self, signature: str) -> None:
        lines = wrap(one_line(signature).replace("|", " | "), 110, max_lines=3, placeholder="…")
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
