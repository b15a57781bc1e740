"""A fixed sample of a table's rows, so that the cost of looking at it does not grow with them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Floats, Ints, choose_rows
from pipeline.data.columns import codes_of, kind_of, table_of

SURVEY_ROWS = 50_000  # to count from: a share is then right to within half a point


class Sample(NamedTuple):
    table: pd.DataFrame
    weights: Floats
    rows: Ints  # their places in the table that they came from


def sample_of(table: pd.DataFrame, weights: Floats | None, most: int | None) -> Sample:
    rows = choose_rows(len(table), most or len(table))
    columns = {name: taken(table[name], rows) for name in table.columns}
    return Sample(
        table_of(columns, len(rows)), np.ones(len(rows)) if weights is None else weights[rows], rows
    )


def taken(column: pd.Series, rows: Ints) -> pd.Series:
    """Text keeps only the levels of these rows, since a step works through every level that it is given."""
    if kind_of(column) != "text":
        return pd.Series(column.array.take(rows))
    codes = codes_of(column)[rows]
    used = np.unique(codes[codes >= 0])
    places = np.where(codes < 0, -1, np.searchsorted(used, codes))
    return pd.Series(pd.Categorical.from_codes(places, column.cat.categories[used]))
