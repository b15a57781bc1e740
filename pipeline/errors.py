"""Expected failures. Each says where, what, and how to fix it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

ConfigPath = tuple[str | int, ...]
ALIKE = 0.75  # the share of letters in common: "Fair" has it with "Fare", and "sin" lacks it with "min"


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


class Faults(InputError):
    """Several faults, found at once."""

    def __init__(self, faults: list[InputError]) -> None:
        super().__init__("\n".join(map(str, faults)))
        self.faults = faults


class UnreadableValue(InputError):
    """A value that a step cannot read. Whoever holds the file can look for its row."""

    columns: Sequence[str] = ()  # it is in one of these, unless it was made from them
    place = ""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(value, problem)
        self.value, self.problem = value, problem

    def __str__(self) -> str:
        return f"{self.place}{quoted(self.value)} {self.problem}"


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
    """The remedy for an unknown name: the choice that it is a likely typo of, or else all the choices."""
    from difflib import get_close_matches

    by_case, typed = {choice.casefold(): choice for choice in choices}, word.casefold()[:100]
    alike = [choice for choice in by_case if _digits(typed) in ([], _digits(choice))]  # x2 is no typo of x1
    swapped = {typed[:at] + typed[at : at + 2][::-1] + typed[at + 2 :] for at in range(len(typed))}
    with_remark = [choice for choice in by_case if choice.startswith(f"{typed} (")]  # as in "Age (years)"
    near = sorted(swapped.intersection(by_case)) or get_close_matches(typed, alike, 1, ALIKE) or with_remark
    if near:
        return f"Did you mean {quoted(by_case[near[0]])}?"
    return f"Choose from: {listed(by_case.values(), 40)}."


def _digits(name: str) -> list[str]:
    return [letter for letter in name if letter.isdigit()]
