from typing import Annotated, Any, ClassVar, cast

import numpy as np
from msgspec import field

from pipeline.data.column import Column, choose
from pipeline.data.keys import Keys, any_missing, find, group
from pipeline.data.table import Table
from pipeline.errors import InputError, quoted
from pipeline.features.statistics import Statistic, by_group
from pipeline.features.steps.step import ColumnStep, Made, Training
from pipeline.options import Name, State, Value, doc


class Fillings(State, frozen=True):
    """A value for each group of the first so many `by` columns. With none, all rows are one group."""

    keys: Keys
    values: Column


class Fill(ColumnStep, frozen=True, kw_only=True):
    """Fill in missing values: `fill: {column: Age, with: median, by: [Title, Pclass]}`."""

    key = "fill"
    state: ClassVar[Any] = list[Fillings]

    filling: Annotated[Value, doc("A constant, or `median`, `mean` or `mode` of the training rows.")] = field(
        name="with"
    )
    by: Annotated[
        list[Name],
        doc("Take it within these groups. A group with no value drops the last column, and so on."),
    ] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.filling in ("most_frequent", "most_common", "average", "avg", "ffill", "bfill"):
            raise InputError(
                f"{quoted(self.filling)} would be filled in as a word. Use median, mean or mode."
            )
        if self.by and not self.learns:
            raise InputError(
                "a constant is the same in every group. Remove by, or fill with median, mean or mode."
            )

    @property
    def reads(self) -> list[str]:
        return [*self.columns, *self.by]

    @property
    def learns(self) -> bool:
        return str(self.filling).lower() in ("median", "mean", "mode")

    def learn(self, training: Training) -> list[Fillings]:
        table = training.table
        column, statistic = table[self.column], cast(Statistic, str(self.filling).lower())
        if not self.learns:
            return [Fillings([], self._constant(column))]
        found = []
        for width in range(len(self.by), -1, -1):
            keys, groups = (
                group(table.select(self.by[:width])) if width else ([], np.zeros(table.rows, np.int64))
            )
            values = by_group(statistic, column, quoted(self.column), groups, len(keys[0]) if keys else 1)
            found.append(Fillings(keys, values.blanked(any_missing(keys)) if keys else values))
        return found

    def apply(self, state: list[Fillings], table: Table) -> Made:
        column = table[self.column]
        gaps = np.flatnonzero(column.missing)
        by = [key.take(gaps) for key in table.select(self.by)]
        found = column.take(gaps)
        for fillings in state:
            groups = (
                find(fillings.keys, by[: len(fillings.keys)])
                if fillings.keys
                else np.zeros(len(gaps), np.int64)
            )
            found = choose(found.missing, fillings.values.pick(groups), found)
        return self.result(table, column.patched(gaps, found))

    def _constant(self, column: Column) -> Column:
        constant = Column.of([self.filling])
        if column.kind == "text":
            return constant.as_text()
        if constant.kind == "text" and not column.missing.all():
            raise InputError(
                f"{self.column} holds numbers, and {quoted(self.filling)} is not one. "
                "Fill with a number, median, mean or mode."
            )
        return Column.flag(constant.values) if column.kind == "flag" and self.filling in (0, 1) else constant
