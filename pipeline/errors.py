"""Expected failures. Each says where, what, and how to fix it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

ConfigPath = tuple[str | int, ...]


class Origin(NamedTuple):
    """Where a config's entry was written."""

    place: str  # such as "titanic.yaml:14"
    is_override: bool = False  # the user typed it as a --set, so it cannot be a stranger's


class PipelineError(Exception):
    """The root of every expected failure."""

    exit_status = 1


class InputError(PipelineError, ValueError):
    """A fault in the user's config, data or arguments."""

    exit_status = 2
    path: ConfigPath = ()  # the config entry at fault; the config's reader turns it into a line


@contextmanager
def blame(*path: str | int) -> Iterator[None]:
    """Attribute any input error raised in the block to this config entry."""
    try:
        yield
    except InputError as error:
        error.path = (*path, *error.path)
        raise


def quoted(value: object, width: int = 60) -> str:
    text = str(value).replace("\n", "\\n")
    return f'"{text if len(text) <= width else text[: width - 3] + "..."}"'


def listed(names: Iterable[object], most: int = 12) -> str:
    shown = [str(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for an unknown name: its nearest match, or else all the choices."""
    from difflib import get_close_matches

    by_case = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold()[:100], by_case, n=1):
        return f"Did you mean {quoted(by_case[near[0]])}?"
    return f"Choose from: {listed(by_case.values(), 20)}."
