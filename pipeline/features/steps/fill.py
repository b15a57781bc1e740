from typing import Annotated, Any, ClassVar, cast

import numpy as np
import pandas as pd
from msgspec import field

from pipeline.data.columns import as_text, choose, column_of, kind_of, pick, take_rows
from pipeline.errors import InputError, quoted
from pipeline.features.expressions import reference
from pipeline.features.keys import look_up
from pipeline.features.statistics import Statistic, by_group, overall
from pipeline.features.steps.step import ColumnStep, Made, Training
from pipeline.options import Name, State, Value, doc


class Fillings(State, frozen=True):
    by_group: list[pd.DataFrame]  # by all the `by` columns, then by all but the last, and so on
    overall: Value | None


class Fill(ColumnStep, frozen=True, kw_only=True):
    """Fill in missing values: `fill: {column: Age, with: median, by: [Title, Pclass]}`."""

    key = "fill"
    state: ClassVar[Any] = Fillings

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

    @property
    def learns_one_thing(self) -> bool:
        return not self.by

    def learn(self, training: Training) -> Fillings:
        table, column = training.table, training.table[self.column]
        if not self.learns:
            if other := training.column_meant(self.filling, self.column):
                expression = f"coalesce({reference(self.column)}, {reference(other)})"
                raise InputError(
                    f"{quoted(self.filling)} is a column, but `with` takes a constant. To fill from that "
                    f"column, write derive: {{{self.name or self.column}: '{expression}'}}. For the word "
                    "itself, put it in quotes there."
                )
            return Fillings([], self._constant(column))
        statistic = cast(Statistic, str(self.filling).lower())
        keys = [table[name] for name in dict.fromkeys(self.by)]
        groups = [by_group(statistic, column, keys[:count]) for count in range(len(keys), 0, -1)]
        return Fillings([values.to_frame("value") for values in groups], overall(statistic, column))

    def apply(self, state: Fillings, table: pd.DataFrame) -> Made:
        column = table[self.column]
        missing = column.isna().to_numpy()
        rows = take_rows(table, np.flatnonzero(missing))
        filling = pick(column_of([state.overall]), np.zeros(len(rows), np.intp))
        if state.overall is None:
            filling = rows[self.column]
        for values in reversed(state.by_group):  # the narrowest group that has a value wins
            found = look_up(values, rows)["value"]
            filling = choose(found.notna().to_numpy(), found, filling)
        places = np.where(missing, np.cumsum(missing) - 1, -1)
        return self.result(choose(missing, pick(filling, places), column))

    def _constant(self, column: pd.Series) -> Value:
        if kind_of(column) == "text":
            return str(as_text(column_of([self.filling]))[0]) if self.filling != "" else ""
        if isinstance(self.filling, str) and column.notna().any():
            raise InputError(
                f"{self.column} holds numbers, and {quoted(self.filling)} is not one. "
                "Fill with a number, median, mean or mode."
            )
        return bool(self.filling) if kind_of(column) == "flag" and self.filling in (0, 1) else self.filling
