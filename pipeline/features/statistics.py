"""Statistics of a column, over all its rows or within groups. Missing values are left out."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.columns import number_column, numbers, to_list
from pipeline.features.keys import sorted_ranks
from pipeline.options import Value

Statistic = Literal["count", "mean", "median", "mode", "min", "max", "sum", "std"]


def by_group(statistic: Statistic, column: pd.Series, keys: Sequence[pd.Series]) -> pd.Series:
    """Indexed by key. A group with no values has a count of 0, and no other statistic."""
    if statistic == "mode":
        return _mode(column, keys)
    values = column if statistic == "count" else number_column(numbers(column))
    groups = values.groupby(list(keys), observed=True, sort=False)
    result: pd.Series = groups.sum(min_count=1) if statistic == "sum" else groups.agg(statistic)
    return result.astype(np.float64)


def overall(statistic: Statistic, column: pd.Series) -> Value | None:
    if column.isna().all():
        return None
    if statistic != "mode":
        return float(number_column(numbers(column)).agg(statistic))
    mode: Value = to_list(_mode(column, [number_column(np.zeros(len(column)))]))[0]
    return mode


def _mode(column: pd.Series, keys: Sequence[pd.Series]) -> pd.Series:
    """A tie goes to the first value in sorted order."""
    ranks = sorted_ranks(column)
    times = column.groupby([*keys, pd.Series(ranks)], observed=True, sort=False).transform("count")
    order = np.lexsort((ranks, -times.to_numpy(np.float64, na_value=0)))
    return column.take(order).groupby([key.take(order) for key in keys], observed=True, sort=False).first()


def median(values: Floats) -> float:
    """0 if there are no values."""
    present = values[~np.isnan(values)]
    middle = [(len(present) - 1) // 2, len(present) // 2]
    return float(np.sort(present)[middle].sum() / 2) if len(present) else 0.0


def quantiles(values: Floats, shares: Floats) -> Floats:
    """0 if there are no values."""
    present = np.sort(values[~np.isnan(values)])
    return np.asarray(np.quantile(present, shares)) if len(present) else np.zeros(len(shares))
