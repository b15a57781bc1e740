"""The look of every chart, and its way into the page.

Only the plot and its tick labels are SVG. Titles, legends and names are HTML, which wraps on a phone.
"""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each is swapped for the page's variable
# of that name, so that the dark theme reaches the charts.
COLOURS = {
    "c0": "#0072b2",
    "c1": "#d55e00",
    "c2": "#009e73",
    "c3": "#cc79a7",
    "c4": "#e69f00",
    "c5": "#56b4e9",
}
PALETTE = COLOURS | {"ink": "#1d232a", "soft": "#59626d", "line": "#dfe3e8", "faint": "#b5bcc5"}
SERIES = list(COLOURS)
WIDTH, HEIGHT = 300, 200  # px: the room in a card on a 360 px phone, so text is never scaled down
LETTER = 7.8  # px: the width of a digit in the widest common font
STYLE: Any = {
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "svg.hashsalt": "report",  # the same run gives the same page
    "font.size": 12.5,
    "axes.edgecolor": PALETTE["faint"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS.values()),
    "grid.color": PALETTE["line"],
    "xtick.color": PALETTE["soft"],
    "ytick.color": PALETTE["soft"],
    "ytick.major.size": 0,
    "lines.linewidth": 2,
    "lines.markeredgewidth": 0,
    "savefig.transparent": True,
}


class Axis(NamedTuple):
    low: float
    high: float
    ticks: dict[float, str]

    def place(self, value: float) -> str:
        """As a CSS percentage of its length."""
        return f"{100 * min(max((value - self.low) / (self.high - self.low), 0), 1):.1f}%"


class Chart(NamedTuple):
    svg: Markup
    x_label: str
    y_label: str


class Series(NamedTuple):
    colour: str  # a name in the palette
    name: str


class Picture(NamedTuple):
    title: str
    chart: Chart
    caption: str
    legend: Sequence[Series] = ()


def axis_for(
    low: float, high: float, written: Callable[[float], str] | None = None, whole: bool = False
) -> Axis:
    if not high > low:
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    locator, slack = (
        MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=whole, min_n_ticks=2 if whole else 3),
        1e-9 * (high - low),
    )
    places = [float(at) for at in locator.tick_values(low, high) if low - slack <= at <= high + slack]
    return Axis(
        low, high, dict(zip(places, map(written, places) if written else _short(places), strict=True))
    )


def share_axis(high: float = 1, low: float = 0) -> Axis:
    return axis_for(low, high, lambda share: f"{100 * share:g}%")


def _short(ticks: list[float]) -> list[str]:
    """In thousands, millions or billions where that is shorter."""
    largest = max(map(abs, ticks), default=0)
    units = [(1e12, 1, ""), (1e9, 1e9, "B"), (1e6, 1e6, "M"), (1e4, 1e3, "k"), (0, 1, "")]
    unit, suffix = next((unit, suffix) for least, unit, suffix in units if largest >= least)
    return [f"{tick / unit:.9g}{suffix}" if abs(tick) > 1e-12 * largest else "0" for tick in ticks]


def series_for(names: Sequence[str]) -> list[Series]:
    return [Series(SERIES[at % len(SERIES)], name) for at, name in enumerate(names)]


@contextmanager
def style() -> Iterator[None]:
    """From matplotlib's own defaults, whatever the user's notebook has set."""
    defaults: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if "backend" not in key}
    with matplotlib.rc_context(defaults | STYLE):
        yield


def new_axes(x: Axis, y: Axis) -> Any:
    """The margins come from the lengths of the tick labels: measuring them would double the time to draw."""
    widest_x, widest_y = (LETTER * max(map(len, axis.ticks.values()), default=0) for axis in (x, y))
    left, right, bottom, top = max(widest_y + 10, widest_x / 2), widest_x / 2 + 2, 24, 9
    box = (left / WIDTH, bottom / HEIGHT, 1 - (left + right) / WIDTH, 1 - (bottom + top) / HEIGHT)
    axes = Figure(figsize=(WIDTH / 72, HEIGHT / 72), frameon=False).add_axes(box, frameon=True)
    axes.patch.set_visible(False)
    crowded = len(x.ticks) * (widest_x + 4) > WIDTH - left
    x_ticks = dict(list(x.ticks.items())[:: 1 + crowded])
    axes.set(xlim=x[:2], ylim=y[:2])
    axes.set_xticks(list(x_ticks), list(x_ticks.values()))
    axes.set_yticks(list(y.ticks), list(y.ticks.values()))
    return axes


def chart(axes: Any, x_label: str, y_label: str) -> Chart:
    text = io.StringIO()
    canvas: Any = FigureCanvasSVG(axes.figure)
    canvas.print_svg(text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = text.getvalue()
    svg = re.sub(r"<defs>\s*<style.*?</defs>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)  # each chart would repeat these ids
    svg = re.sub(r"(?<=\d\.\d\d)\d{3,}(?=[ \"])|(?<=\n) +", "", svg)  # a hundredth of a pixel is enough
    for name, colour in PALETTE.items():
        svg = svg.replace(colour, f"var(--{name})")
    return Chart(Markup(svg), x_label, y_label)  # no text in it is the user's
