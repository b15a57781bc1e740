"""One statistic of a column for each group of rows."""

from typing import Literal

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.data.column import Column
from pipeline.data.keys import group_sorted

Statistic = Literal["count", "mean", "median", "mode", "min", "max", "sum"]


def by_group(statistic: Statistic, column: Column, name: str, groups: Ints, count: int) -> Column:
    """Missing values are left out. A group with no others has a count of 0 and no other statistic."""
    present = ~column.missing
    if not present.all():
        column, groups = column.having(column.values[present]), groups[present]
    sizes = np.bincount(groups, minlength=count)
    if statistic == "count":
        return Column.number(sizes)
    if statistic == "mode":
        return _mode(column, groups, count)
    values, empty = column.numbers(name), sizes == 0
    if statistic in ("sum", "mean"):
        sums = np.bincount(groups, values, count)
        return Column.number(sums if statistic == "sum" else sums / np.maximum(sizes, 1)).blanked(empty)
    ordered = np.append(_sorted_within(values, groups, count), np.nan)
    last = np.cumsum(sizes) - 1
    first = last + 1 - sizes
    if statistic == "median":
        return Column.number((ordered[(first + last) // 2] + ordered[(first + last + 1) // 2]) / 2).blanked(
            empty
        )
    return Column.number(ordered[first if statistic == "min" else last]).blanked(empty)


def _sorted_within(values: Floats, groups: Ints, count: int) -> Floats:
    """By group, then by value. Sorting one packed integer is several times faster than `lexsort`."""
    if count == 1:
        return np.sort(values)
    order, bits = np.argsort(values), len(values).bit_length()
    packed = np.sort(groups[order].astype(np.int64) << bits | np.arange(len(values)))
    return np.asarray(values[order[packed & ((1 << bits) - 1)]])


def _mode(column: Column, groups: Ints, count: int) -> Column:
    """A tie goes to the first value in sorted order."""
    (values,), codes = group_sorted([column])
    pairs, times = np.unique(groups.astype(np.int64) * len(values) + codes, return_counts=True)
    owners, codes = np.divmod(pairs, max(len(values), 1))
    order = np.lexsort((-times, owners))
    best = order[np.diff(owners[order], prepend=-1) > 0]
    modes = np.full(count, -1)
    modes[owners[best]] = codes[best]
    return values.pick(modes)


def present_sorted(values: Floats) -> Floats:
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def quantiles(ordered: Floats, shares: Floats | list[float]) -> Floats:
    """Of sorted values, as `np.quantile` gives them; 0 if there are none."""
    if not len(ordered):
        return np.zeros(len(shares))
    places = np.multiply(shares, len(ordered) - 1)
    below = places.astype(np.int64)
    low, high = ordered[below], ordered[np.minimum(below + 1, len(ordered) - 1)]
    return np.asarray(low + (high - low) * (places - below))
