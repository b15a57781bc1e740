"""The parts of a config, as they are gathered column by column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pipeline.arrays import Bools
from pipeline.data.columns import Kind
from pipeline.data.names import match_name
from pipeline.errors import InputError
from pipeline.features.expressions import reference
from pipeline.starter.cells import FEW, Cells

MOST_LISTED = 100  # of many odd cells, just those with digits, which might be misread
Commented = tuple[Any, str]


@dataclass
class Draft:
    """What becomes of one column."""

    column: str
    taken: set[str]  # every name in use; all the drafts of a table share it
    kind: Kind | None = None  # for data.types, where the cells alone would be read otherwise
    steps: list[Commented] = field(default_factory=list)
    features: list[Commented] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    source: str = field(init=False)  # the column itself, or the latest step's tidied copy of it

    def __post_init__(self) -> None:
        self.source = self.column

    def new_name(self, suffix: str) -> str:
        name = f"{self.column}_{suffix}"
        while match_name(name, self.taken):
            name += "2"
        self.taken.add(name)
        return name

    def derive(self, suffix: str, expression: str, comment: str = "") -> str:
        """Add a step, and return its column's name."""
        name = self.new_name(suffix)
        self.steps.append(({"derive": {name: expression}}, comment))
        return name

    def make_missing(self, cells: Cells, odd: Bools, what: str) -> None:
        """Add a step that lists the odd cells, so that the config shows what becomes of them."""
        if not odd.any():
            return
        self.doubts.append(f"there is no {what} in {cells.describe(odd)}, so it is missing there")
        shown = cells.texts[odd] if odd.sum() <= FEW else cells.texts[odd & cells.has_digit][:MOST_LISTED]
        if len(shown):
            self.source = self.derive("text", without(named(self.source), sorted(shown)))


def named(column: str) -> str:
    if "`" in column:
        raise InputError("it needs a step, and no expression can name a column with a backtick.")
    return reference(column)


def literal(value: str | float) -> str:
    if isinstance(value, str):
        return repr(value)
    return repr(float(value)).removesuffix(".0")


def call(function: str, *arguments: str) -> str:
    return f"{function}({', '.join(arguments)})"


def without(expression: str, values: Sequence[str] | Sequence[float]) -> str:
    """An expression that is missing for these values."""
    return f"null if {expression} in [{literals(values)}] else {expression}" if values else expression


def literals(values: Iterable[str | float]) -> str:
    return ", ".join(map(literal, values))
