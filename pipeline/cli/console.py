"""Everything printed goes through here, so that users' text stays text and tables fit 80 columns."""

import json
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Timer
from typing import Any

from pipeline.observer import Observer

WIDTH = 80
PATIENCE = 0.5  # seconds before a progress bar is worth showing


def plain(text: object) -> str:
    """Control characters, which a terminal would obey, are spelled out."""
    text = str(text)
    return (
        text
        if text.isprintable()
        else "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    )


def show(text: object = "") -> None:
    print(plain(text), flush=True)


def tell(text: object) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def show_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False), flush=True)


def labelled(label: str, text: str, out: Callable[[str], None] = show) -> None:
    wrapped = textwrap.wrap(
        plain(text),
        WIDTH,
        initial_indent=f"{label:<11} ",
        subsequent_indent=" " * 12,
        break_long_words=False,
        break_on_hyphens=False,
    )
    for line in wrapped:
        out(line)


def note(text: str, label: str = "note") -> None:
    """Wrapped for a person, and on one line for a log."""
    if sys.stderr.isatty():
        labelled(label, text, tell)
    else:
        tell(f"{label:<11} {text}")


def table(header: Sequence[str], rows: Sequence[Sequence[object]], align: str) -> None:
    """`align` has a < or > for each column. If need be, the widest left-aligned column is cut short."""
    cells = [[plain(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    while (excess := sum(widths) + 2 * (len(widths) - 1) - WIDTH) > 0:
        widest = max(range(len(widths)), key=lambda at: (align[at] == "<" and widths[at] > 12, widths[at]))
        widths[widest] -= max(1, excess // 8)
    for row in [cells[0], ["-" * width for width in widths], *cells[1:]]:
        show(
            "  ".join(
                _fitted(cell, width, side) for cell, width, side in zip(row, widths, align, strict=True)
            ).rstrip()
        )


def _width(text: str) -> int:
    return (
        len(text)
        if text.isascii()
        else sum(
            2 if unicodedata.east_asian_width(letter) in "WF" else not unicodedata.combining(letter)
            for letter in text
        )
    )


def _fitted(text: str, width: int, side: str) -> str:
    """A name is cut in the middle: its end often tells it from its neighbours."""
    whole, keep = text, min(len(text), width - 2)
    while _width(text) > width and keep >= 0:
        text, keep = whole[: keep - keep // 2] + ".." + whole[len(whole) - keep // 2 :], keep - 1
    padding = " " * (width - _width(text))
    return text + padding if side == "<" else padding + text


class Terminal(Observer):
    def say(self, stage: str, text: str) -> None:
        note(text, stage)

    @contextmanager
    def progress(self, label: str, total: float | None) -> Iterator[Callable[[float], None]]:
        if not sys.stderr.isatty():
            yield lambda done: None
            return
        bars: list[Any] = []

        def appear() -> None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

            bar = Progress(
                f"{label:<11}",
                BarColumn(),
                TaskProgressColumn(),
                TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
            )
            bar.add_task(label, total=total)
            bar.start()
            bars.append(bar)

        def advance(done: float) -> None:
            for bar in bars:
                bar.update(bar.task_ids[0], completed=done)

        timer = Timer(PATIENCE, appear)
        timer.start()
        try:
            yield advance
        finally:
            timer.cancel()
            timer.join()
            for bar in bars:
                bar.stop()
