"""The values at which a column's effect is worked out, and how many rows lie at each."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.columns import kind_of, number_column, numbers, pick, to_list
from pipeline.inspection.bands import level_shares, quantiles
from pipeline.inspection.wording import power_of_ten, rounded

MOST_LEVELS = 30
FEW_NUMBERS = 8  # so many distinct numbers are listed like levels, and more are drawn as a line
POINTS = 11  # at quantiles, where the rows are, and as many again evenly spaced, for the gaps between
BINS = 24  # of the histogram under a line
TAIL = 0.01  # of the rows are left off each end of a line, or one outlier would fill its axis


class Grid(NamedTuple):
    values: pd.Series  # a missing value is last, if the column has any
    shares: Floats  # of all the rows: those at each level or, for a line, in each bin of a histogram
    edges: list[float]  # of those bins; none for levels
    missing: float  # the share of rows with no value
    left_out: int  # the number of rarer levels

    @property
    def points(self) -> int:
        """The number of values that are not missing."""
        return len(self.values) - bool(self.missing)


def is_open_ended(column: pd.Series, weights: Floats) -> bool:
    """Whether, as with names, the commonest values leave out most rows, or each row has its own."""
    shares = level_shares(column, weights)[1]
    if len(shares) <= MOST_LEVELS:
        return FEW_NUMBERS < len(shares) == weights.sum()
    return bool(shares[:MOST_LEVELS].sum() < 2 / 3)


def grid_for(column: pd.Series, weights: Floats, as_levels: bool, most_levels: int) -> Grid:
    """`as_levels` is for numbers that are codes, between which nothing lies."""
    levels, shares = level_shares(column, weights)
    missing = float(np.average(column.isna(), weights=weights))
    if kind_of(column) == "number" and not as_levels and len(levels) > FEW_NUMBERS:
        points = _points(column, weights, numbers(levels))
        edges = _edges(points)
        counts = np.histogram(numbers(levels), edges, weights=shares * (1 - missing))[0]
        values = number_column(np.append(points, [np.nan] * bool(missing)))
        return Grid(values, counts, edges.tolist(), missing, 0)
    common = to_list(levels[:most_levels])
    order = sorted(range(len(common)), key=common.__getitem__)
    values = pick(levels, np.array(order + [-1] * bool(missing), np.int64))
    own = np.append(shares[order] * (1 - missing), [missing] * bool(missing))
    return Grid(values, own, [], missing, len(levels) - len(common))


def _points(column: pd.Series, weights: Floats, distinct: Floats) -> Floats:
    at_quantiles = quantiles(column, weights, np.linspace(TAIL, 1 - TAIL, POINTS))
    low, high = at_quantiles[0], at_quantiles[-1]
    if low == high:
        low, high = distinct.min(), distinct.max()
    within = np.sort(distinct[(low <= distinct) & (distinct <= high)])
    if len(within) <= 2 * POINTS:
        return within
    finest = 1 if _are_whole(within) else 0  # a count stays whole
    unit = power_of_ten(max((high - low) / 100, finest))
    points = np.concatenate([at_quantiles, np.linspace(low, high, POINTS)])
    inside = (
        np.ceil(distinct.min() / unit) * unit,
        np.floor(distinct.max() / unit) * unit,
    )  # a step may need > 0
    return np.unique(rounded(np.clip(points, *inside), unit))


def _edges(points: Floats) -> Floats:
    """Whole numbers get bins that each hold as many of them, or the histogram would look like a comb."""
    low, high = points[0], points[-1]
    if not _are_whole(points) or high - low > BINS**2:
        return np.linspace(low, high, BINS + 1)
    width = np.ceil((high - low + 1) / BINS)
    return np.arange(low - 0.5, high + width, width)


def _are_whole(values: Floats) -> bool:
    return bool((values % 1 == 0).all())
