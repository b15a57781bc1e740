"""A group's statistic with one more row in it.

A training row counts in its own group, so a new row must too, or the model would meet other values than it
learned from. A few numbers for each group are enough to add one row to any statistic.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipeline.data.columns import choose, number_column, numbers, stack, with_columns
from pipeline.features.keys import look_up, sorted_ranks
from pipeline.features.statistics import Statistic, by_group
from pipeline.options import State

OWN = ""  # the counted value, as one more key. No column has this name


class Details(State, frozen=True):
    groups: pd.DataFrame  # `count`, and a median's `below` and `above`, a mode's `times`, or a std's `mean`
    times: pd.DataFrame | None = None  # for a mode: by key and value, for those that one row could make it


def learn_details(statistic: Statistic, column: pd.Series, keys: Sequence[pd.Series]) -> Details:
    counts = by_group("count", column, keys).to_frame("count")
    if statistic == "median":  # one more row moves it at most to a neighbour in sorted order
        values = number_column(numbers(column))
        groups = values.groupby(list(keys), observed=True, sort=False)
        rank, count = groups.rank(method="first"), groups.transform("count")
        below = by_group("max", values.where(rank == count // 2), keys)
        above = by_group("max", values.where(rank == (count + 1) // 2 + 1), keys)
        return Details(counts.assign(below=below.to_numpy(), above=above.to_numpy()))
    if statistic == "mode":
        pairs = [*keys, column.rename(OWN)]
        times = number_column(column.groupby(pairs, observed=True, sort=False).transform("count"))
        most = by_group("max", times, keys)
        close = times >= times.groupby(list(keys), observed=True, sort=False).transform("max") - 1
        contenders = by_group("max", times.where(close), pairs).dropna()
        return Details(counts.assign(times=most.to_numpy()), contenders.to_frame("times"))
    if statistic == "std":
        return Details(counts.assign(mean=by_group("mean", column, keys).to_numpy()))
    return Details(counts)


def with_own_row(
    statistic: Statistic, values: pd.Series, details: Details, table: pd.DataFrame, own: pd.Series
) -> pd.Series:
    """`values` is the statistic of each row's group without it, and `own` what the row adds."""
    group = look_up(details.groups, table)
    count = group["count"].fillna(0)
    if statistic == "count":
        return count + own.notna()
    if details.times is not None:
        joined = _mode(values, group["times"], look_up(details.times, with_columns(table, {OWN: own})), own)
    else:
        own = number_column(numbers(own))
        joined = number_column(_number(statistic, values, group, own))
    has_key = table[list(details.groups.index.names)].notna().all(axis="columns")
    if statistic != "std":  # one row has none
        joined = choose((count > 0).to_numpy(), joined, own)
    return choose((has_key & own.notna()).to_numpy(), joined, values)


def _number(statistic: Statistic, values: pd.Series, group: pd.DataFrame, own: pd.Series) -> pd.Series:
    count = group["count"]
    if statistic == "sum":
        return values + own
    if statistic == "mean":
        return values + (own - values) / (count + 1)
    if statistic == "std":  # Welford's update of the sum of squared deviations
        squares = values.fillna(0) ** 2 * (count - 1) + (own - group["mean"]) ** 2 * count / (count + 1)
        return (squares / count) ** 0.5
    if statistic == "median":
        middle = own.clip(group["below"].fillna(-np.inf), group["above"].fillna(np.inf))
        return middle.where(count % 2 == 0, (values + middle) / 2)
    return pd.concat([values, own], axis="columns").agg(statistic, axis="columns")


def _mode(modes: pd.Series, most: pd.Series, contenders: pd.DataFrame, own: pd.Series) -> pd.Series:
    """A tie goes to the first value in sorted order."""
    times = contenders["times"].fillna(0) + 1
    own_rank, mode_rank = np.split(sorted_ranks(stack([own, modes])), 2)
    wins = (times > most) | ((times == most) & (own_rank < mode_rank))
    return choose(wins.to_numpy(), own, modes)
