"""The parts of a config, as they are gathered column by column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pipeline.data.columns import Kind
from pipeline.data.names import match_name
from pipeline.errors import InputError
from pipeline.features.expressions import reference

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

    def derive(self, suffix: str, expression: str, comment: str = "") -> str:
        """Add a step, and return its column's name."""
        name = f"{self.column}_{suffix}"
        while match_name(name, self.taken):
            name += "2"
        self.taken.add(name)
        self.steps.append(({"derive": {name: expression}}, comment))
        return name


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
