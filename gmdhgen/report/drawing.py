"""The look that all plots share, and their form as inline SVG."""

import hashlib
import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from gmdhgen.emit.names import printable
from gmdhgen.signature import Column

WIDTH = 9.0
INK, GREY, PALE = "#1c2530", "#66717e", "#e4e8ec"
BLUE, ORANGE = "#1f5fa8", "#d9730d"
GREEN, RED = "#1b7742", "#b3261e"

_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 8.5,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 5,
    "svg.fonttype": "none",
    "text.color": INK,
    # Otherwise a column named $x$ would be typeset as mathematics.
    "text.parse_math": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
}
_DOTS_PER_INCH = 170  # of the clouds of rows, which would be megabytes as vectors

_Arguments = ParamSpec("_Arguments")
_PLACE = ContextVar("place", default="")


@contextmanager
def in_place(name: str) -> Iterator[None]:
    """The same plot in another part of the page gets other ids."""
    token = _PLACE.set(name)
    try:
        yield
    finally:
        _PLACE.reset(token)


def as_svg(draw: Callable[_Arguments, Figure]) -> Callable[_Arguments, Markup]:
    """Makes a function that draws a figure return it as SVG, the same bytes every time."""

    @wraps(draw)
    def drawn(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Markup:
        text = io.StringIO()
        salt = draw.__name__ + _PLACE.get()
        style = {**_STYLE, "svg.hashsalt": salt}
        with matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
            # The browser draws the text, with fonts of its own.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = draw(*args, **kwargs)
            _lay_out(figure)
            blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(text, format="svg", dpi=_DOTS_PER_INCH, metadata=blank)
        element = text.getvalue()[text.getvalue().index("<svg") :]
        # Every figure numbers its groups alike, and a page must not repeat an id.
        return Markup(re.sub(r'<g id="[^"]*"', "<g", _with_steady_clips(element, salt)))

    return drawn


def _lay_out(figure: Figure) -> None:
    """Left to `savefig`, this would draw the whole figure once more."""
    if engine := figure.get_layout_engine():
        FigureCanvasSVG(figure)
        engine.execute(figure)
        figure.set_layout_engine(None)


def _with_steady_clips(svg: str, salt: str) -> str:
    """Matplotlib names a clip by its unrounded corners, whose last bits can vary between runs."""
    clips = re.findall(r'<clipPath id="(\w+)">(.*?)</clipPath>', svg, re.DOTALL)
    for number, (name, shape) in enumerate(clips):
        digest = hashlib.sha256(f"{salt} {number} {shape}".encode()).hexdigest()
        svg = svg.replace(name, f"p{digest[:10]}")
    return svg


def new_figure(height: float) -> Figure:
    return Figure((WIDTH, height), layout="constrained")


def add_legend(figure: Figure, *plots: Axes) -> None:
    """One row under the figure, where it hides nothing."""
    entries = {
        label: handle
        for plot in plots
        for handle, label in zip(*plot.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=len(entries))


def round_ticks(most: int, whole: bool = False) -> MaxNLocator:
    return MaxNLocator(most, steps=(1, 2, 5, 10), integer=whole, min_n_ticks=1 if whole else 2)


def plain_ticks(scale: float = 1.0, unit: str = "") -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{value * scale:g}{unit}")


def short_name(name: str, most: int = 30) -> str:
    """The page's tables give a long name in full."""
    text, half = printable(name), most // 2
    return text if len(text) <= most else f"{text[:half]}…{text[half - most + 1 :]}"


def with_unit(text: str, column: Column) -> str:
    return f"{text} ({short_name(column.unit, 12)})" if column.unit else text
