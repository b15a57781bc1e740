"""Named columns of one length."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from pipeline.arrays import Floats, Ints
from pipeline.data.column import Column
from pipeline.errors import InputError, listed, quoted, suggest

if TYPE_CHECKING:
    import pandas as pd


def plain_name(name: str) -> str:
    """A column's name without its letter case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", "").split())


def match_name(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant: the same, or else the same but for case and spacing."""
    if name in names:
        return name
    plain = plain_name(name)
    found = [other for other in names if plain_name(other) == plain]
    if len(found) > 1:
        raise InputError(f"{quoted(name)} could be any of the columns {listed(found)}. Spell it exactly.")
    return found[0] if found else None


class Subset(NamedTuple):
    """Some rows of a column, to be cut out when they are used: a fold keeps no copy of the table."""

    whole: Column
    rows: Ints


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column | Subset]
    rows: int
    header: tuple[str, ...] = ()  # of the file, for suggestions: only the columns in use are loaded
    target: str | None = None  # never among the columns, so that no feature can read it

    def name_of(self, name: str) -> str:
        if name in self.columns:
            return name
        if self.target is not None and plain_name(name) == plain_name(self.target):
            raise InputError(
                f"{quoted(name)} is the target, so a feature made from it would leak the answer. "
                "Remove it, or use target_rate for the outcome of similar rows."
            )
        if found := match_name(name, self.columns):
            return found
        raise InputError(f"no column {quoted(name)}. {suggest(name, [*self.header, *self.columns])}")

    def __getitem__(self, name: str) -> Column:
        column = self.columns[self.name_of(name)]
        return column.whole.take(column.rows) if isinstance(column, Subset) else column

    def only(self, names: Iterable[str]) -> "Table":
        """These columns, cut out once for work that reads them several times."""
        return replace(self, columns={self.name_of(name): self[name] for name in names})

    def select(self, names: Iterable[str]) -> list[Column]:
        return [self[name] for name in names]

    def numbers(self, name: str) -> Floats:
        return self[name].numbers(quoted(name))

    def take(self, rows: Ints) -> "Table":
        return replace(
            self, columns={name: Subset(self[name], rows) for name in self.columns}, rows=len(rows)
        )

    def with_columns(self, new: Mapping[str, Column | Subset]) -> "Table":
        return replace(self, columns={**self.columns, **new})

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        def series(column: Column) -> "pd.Series":
            if column.kind == "text":
                return pd.Series(column.strings(), dtype="str")
            return pd.Series(column.values).astype("boolean" if column.kind == "flag" else "float64")

        return pd.DataFrame({name: series(self[name]) for name in self.columns}, index=range(self.rows))
