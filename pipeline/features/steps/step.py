"""What every step is."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from msgspec.structs import replace

from pipeline.arrays import Bools
from pipeline.data.columns import as_text, take_rows
from pipeline.data.names import plain_name
from pipeline.data.settings import Decimal
from pipeline.data.target import Target
from pipeline.errors import InputError
from pipeline.model.outcomes import Outcomes
from pipeline.options import Choice, Name, Names, doc

Made = dict[str, pd.Series]  # the columns that a step makes, by name


class Training(NamedTuple):
    """All that a step may learn from."""

    table: pd.DataFrame
    outcomes: Outcomes
    target: Target
    others: list[pd.DataFrame]  # validation and test rows, which have no outcomes here
    header: Sequence[str] = ()  # every column of the file, in use or not
    included: Bools | None = None  # the rows that have passed every filter so far; None if there was none
    decimal: Decimal | None = None  # the config's
    for_trees: bool = False  # the model that will read the columns

    def only_included(self) -> "Training":
        if self.included is None:
            return self
        rows = np.flatnonzero(self.included)
        return self._replace(
            table=take_rows(self.table, rows), outcomes=self.outcomes.take(rows), included=None
        )

    def column_meant(self, word: object, column: str) -> str | None:
        """The column that a constant names, unless it is also a value of `column`."""
        if not isinstance(word, str):
            return None
        named = [name for name in self.header if plain_name(name) == plain_name(word)]
        is_value = named and (as_text(self.table[column]) == word).any()
        return named[0] if named and not is_value else None


class Step(Choice, frozen=True):
    """Learns plain state from the training rows, then makes columns for any rows from that state alone.

    The tables that it is given hold the columns in `reads`, under those very names.
    """

    state: ClassVar[Any] = None  # the type of what `learn` returns
    reads_labels: ClassVar[bool] = False

    @property
    def reads(self) -> list[str]:
        raise NotImplementedError

    @property
    def makes(self) -> list[str]:
        raise NotImplementedError

    def could_make(self, name: str) -> bool:
        """Whether a column of this name may be its work, before the target's classes are known."""
        return plain_name(name) in map(plain_name, self.makes)

    @property
    def learns(self) -> bool:
        """Whether its columns depend on which rows it is trained on. If so, every fold refits it."""
        return False

    @property
    def reads_all_rows(self) -> bool:
        return False

    @property
    def learns_one_thing(self) -> bool:
        """Whether what it learns is the same for every row, as a median is. Any other step that learns is
        refused the columns made from labels, since it could give a row its own label back."""
        return False

    def learn(self, training: Training) -> Any:
        return None

    def apply(self, state: Any, table: pd.DataFrame) -> Made:
        raise NotImplementedError

    def fit(self, training: Training) -> tuple[Any, Made]:
        """The state, and the training rows' own values."""
        state = self.learn(training)
        return state, self.apply(state, training.table)


class ColumnStep(Step, frozen=True):
    """A step that turns one column into another."""

    columns: Annotated[Names, doc("The column, or several.")]
    name: Annotated[Name | None, doc("A new column for the result. Default: it replaces the old one.")] = None

    def __post_init__(self) -> None:
        if self.name and len(self.columns) > 1:
            raise InputError("one name cannot serve several columns. Remove it, or write a step for each.")

    def each(self) -> Sequence[Self]:
        return [replace(self, columns=[column]) for column in self.columns]

    @property
    def column(self) -> str:
        return self.columns[0]

    @property
    def reads(self) -> list[str]:
        return self.columns

    @property
    def makes(self) -> list[str]:
        return [self.name] if self.name else self.columns

    def result(self, column: pd.Series) -> Made:
        return {self.name or self.column: column}
