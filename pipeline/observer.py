"""How long work tells of itself. This observer says nothing; the command line has one that prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Observer:
    def say(self, stage: str, text: str) -> None:
        pass

    @contextmanager
    def progress(self, label: str, total: float | None) -> Iterator[Callable[[float], None]]:
        """Yield a function to call with how much is done."""
        yield lambda done: None


SILENT = Observer()
