from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pipeline.data.columns import number_column, stack
from pipeline.errors import InputError, blame
from pipeline.features.expressions import check_spelling, holds, parse
from pipeline.features.keys import look_up
from pipeline.features.statistics import Statistic, by_group
from pipeline.features.steps.step import Made, Step, Training
from pipeline.options import Name, Names, doc


class GroupStep(Step, frozen=True):
    """A step that tells each row something of the rows that share its key."""

    reads_neighbours = True

    name: Annotated[Name, doc("The new column.")]
    by: Annotated[Names, doc("The columns whose values make a group. A row that lacks one is in no group.")]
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


class Group(GroupStep, frozen=True, kw_only=True):
    """A statistic of the row's group: `group: {name: TicketSize, by: Ticket, stat: count, scope: all}`.

    A key that was never seen is a group of one, with missing statistics. Under `scope: train` a new row is
    not counted in its own group, so for the size of a family use `scope: all`.
    """

    key = "group"
    state: ClassVar[Any] = pd.DataFrame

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

    def learn(self, training: Training) -> pd.DataFrame:
        check_spelling(self.where or "true", training.table)
        tables = [training.table, *(training.others if self.reads_all_rows else [])]
        keys = [stack([table[name] for table in tables]).rename(name) for name in dict.fromkeys(self.by)]
        counted = stack([self._counted(table) for table in tables]).rename(self.column)
        return by_group(self.stat, counted, keys).to_frame("value")

    def apply(self, state: pd.DataFrame, table: pd.DataFrame) -> Made:
        values = look_up(state, table)["value"]
        if self.stat == "count":
            values = values.fillna(number_column(self._counted(table).notna()))
        return {self.name: values}

    def _counted(self, table: pd.DataFrame) -> pd.Series:
        """The values that enter the statistic, and missing for the rows that do not count."""
        column = table[self.column] if self.column else number_column(np.ones(len(table)))
        return column.where(holds(self.where, table)) if self.where else column
