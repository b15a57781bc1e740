from typing import Annotated

import numpy as np
import pandas as pd

from pipeline.arrays import Bools
from pipeline.data.columns import number_column, with_columns
from pipeline.data.names import match_name
from pipeline.errors import InputError
from pipeline.features.expressions import check_spelling, evaluate, parse
from pipeline.features.expressions.operators import truth
from pipeline.features.steps.step import Step, Training
from pipeline.options import Name, doc


class Filter(Step, frozen=True):
    """Train only on the rows that pass: `filter: GrLivArea < 4000`. Later steps learn from those alone.

    Validation and test rows are never dropped, so the expression may read the target. As with `where`, a row
    for which it is missing does not pass.
    """

    key, short = "filter", "expression"

    expression: Annotated[Name, doc("What a training row must pass.")]

    def __post_init__(self) -> None:
        parse(self.expression)

    @property
    def reads(self) -> list[str]:
        return parse(self.expression).columns

    @property
    def makes(self) -> list[str]:
        return []

    def passing(self, training: Training) -> Bools:
        """The rows that pass this filter and those before it."""
        table = training.table
        if name := match_name(training.target.name, self.reads):
            table = with_columns(table, {name: _target_column(training)})
        check_spelling(self.expression, table)
        passes = truth(evaluate(self.expression, table)).to_numpy(bool, na_value=False)
        passes = passes if training.included is None else passes & training.included
        if len(np.unique(training.outcomes.values[passes])) < 2:
            raise InputError("the target does not vary among the rows that pass, so nothing can be learned.")
        return passes


def _target_column(training: Training) -> pd.Series:
    target = training.target
    column = target.decode(training.outcomes.values)
    if target.classes:
        return number_column(column.astype(float)) if target.is_ordered else column
    return column.round(6) if target.log else column  # the way through the logarithm leaves 99.99999999
