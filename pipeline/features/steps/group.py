from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pipeline.data.columns import number_column, stack
from pipeline.errors import InputError, blame
from pipeline.features.expressions import check_spelling, holds, parse
from pipeline.features.keys import look_up
from pipeline.features.own_row import Details, learn_details, with_own_row
from pipeline.features.statistics import Statistic, by_group
from pipeline.features.steps.step import Made, Step, Training
from pipeline.options import Name, Names, State, doc


class GroupStep(Step, frozen=True):
    """A step that tells each row something of the rows that share its key."""

    name: Annotated[Name, doc("The new column.")]
    by: Annotated[
        Names, State, doc("The columns whose values make a group. A row that lacks one is in no group.")
    ]
    where: Annotated[
        Name | None, doc("An expression. Only rows that pass it count, though every row gets a result.")
    ] = None

    def __post_init__(self) -> None:
        with blame("where"):
            parse(self.where or "true")

    @property
    def reads(self) -> list[str]:
        return [*self.by, *parse(self.where or "true").columns]

    @property
    def makes(self) -> list[str]:
        return [self.name]


class Summary(State, frozen=True):
    groups: pd.DataFrame  # each key's `value`
    details: Details | None  # to add a new row to its group; None if all the rows are counted already


class Group(GroupStep, frozen=True, kw_only=True):
    """A statistic of the row's group: `group: {name: TicketSize, by: Ticket, stat: count, scope: all}`.

    Under `scope: train`, a row's group is the training rows that share its key, and the row itself. For the
    whole size of a family that is spread over train and test, use `scope: all`.
    """

    key = "group"
    state: ClassVar[Any] = Summary

    stat: Annotated[Statistic, doc("What to work out. Missing values are left out.")] = "count"
    column: Annotated[Name | None, doc("The column that it is of. `count` needs none.")] = None
    scope: Annotated[
        Literal["train", "all"], doc("`all` reads the features, never the labels, of train and test rows.")
    ] = "train"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stat != "count" and not self.column:
            raise InputError(f"the {self.stat} of what? Add a column.")

    @property
    def reads(self) -> list[str]:
        return super().reads + ([self.column] if self.column else [])

    @property
    def learns(self) -> bool:
        return self.scope == "train"

    @property
    def reads_all_rows(self) -> bool:
        return self.scope == "all"

    def fit(self, training: Training) -> tuple[Summary, Made]:
        check_spelling(self.where or "true", training.table)
        tables = [training.table, *(training.others if self.reads_all_rows else [])]
        keys = [stack([table[name] for table in tables]).rename(name) for name in dict.fromkeys(self.by)]
        counted = stack([self._counted(table) for table in tables]).rename(self.column)
        groups = by_group(self.stat, counted, keys).to_frame("value")
        details = None if self.reads_all_rows else learn_details(self.stat, counted, keys)
        return Summary(groups, details), self.apply(Summary(groups, None), training.table)

    def apply(self, state: Summary, table: pd.DataFrame) -> Made:
        values = look_up(state.groups, table)["value"]
        if state.details:
            values = with_own_row(self.stat, values, state.details, table, self._counted(table))
        elif self.stat == "count":  # a row with a new key, or with none, is a group of one
            values = values.fillna(number_column(self._counted(table).notna()))
        return {self.name: values}

    def _counted(self, table: pd.DataFrame) -> pd.Series:
        """The values that enter the statistic, and missing for the rows that do not count."""
        column = table[self.column] if self.column else number_column(np.ones(len(table)))
        return column.where(holds(self.where, table)) if self.where else column
