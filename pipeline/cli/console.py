"""Everything printed goes through here, so that users' text stays text and tables fit 80 columns."""

import json
import sys
import textwrap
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


def tell_error(error: Exception) -> None:
    for line in str(error).split("\n"):
        tell(f"error: {line}")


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
    """`align` has a < or > for each column. If need be, the widest left-aligned columns wrap."""
    from rich.box import Box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    dashes_below_the_header = Box("    \n" * 2 + " -  \n" + "    \n" * 5, ascii=True)
    grid = Table(box=dashes_below_the_header, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for name, side in zip(header, align, strict=True):
        is_number = side == ">"
        grid.add_column(
            Text(plain(name)), justify="right" if is_number else "left", no_wrap=is_number, overflow="fold"
        )
    for row in rows:
        grid.add_row(*(Text(plain(cell)) for cell in row))
    for line in Console(width=WIDTH, legacy_windows=False).render_lines(grid, pad=False):
        show("".join(segment.text for segment in line).rstrip())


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
