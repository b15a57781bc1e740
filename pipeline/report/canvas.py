"""The look of every figure, and its way into the page."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
GREY = "#8a929c"
STYLE: Any = {
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
}


class Picture(NamedTuple):
    title: str
    svg: Markup
    reading: str
    legend: list[tuple[str, str]]  # colour and name


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser has the fonts that matplotlib lacks
        yield


def new_axes(x_label: str, y_label: str) -> Any:
    """Fixed margins and label positions: working them out would double the time of drawing."""
    axes = Figure(figsize=(4.2, 3.0)).add_axes((0.16, 0.16, 0.8, 0.8))
    for axis, label, place in ((axes.xaxis, x_label, (0.5, -0.12)), (axes.yaxis, y_label, (-0.14, 0.5))):
        axis.set_label_text(short(label, 40))
        axis.set_label_coords(*place)
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    return axes


def picture(axes: Any, title: str, reading: str, names: list[str] | None = None) -> Picture:
    text = io.StringIO()
    FigureCanvasSVG(axes.figure).print_svg(
        text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )  # type: ignore[no-untyped-call]
    svg = text.getvalue()
    svg = re.sub(r"<defs>\s*<style.*?</defs>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    legend = [(COLOURS[at % len(COLOURS)], name) for at, name in enumerate(names or [])]
    return Picture(title, Markup(svg), reading, legend)  # matplotlib has escaped the text within


def short(text: str, width: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= width else text[: width - 1] + "\u2026"
