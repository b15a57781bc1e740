"""Find the far values that would swamp a column's standard deviation, such as 999999999 for "unknown".

A scale that they set would shrink the other values to nothing, and the penalty would erase the feature.
Values are far if they lie beyond a wide gap, are the minority, and inflate the deviation greatly. All
three are ratios of distances from the median, so the column's unit and origin do not matter.
"""

import numpy as np

from pipeline.arrays import Bools, Floats, Ints

GAP = 10  # times as far from the median as any other value. A long tail thins out without such a jump
INFLATION = 5  # of the deviation, which makes the penalty 25 times as strong
SAMPLE_ROWS = 128  # enough to tell a deviation within a factor of two
ENOUGH_ROWS = 8  # far values are the minority, so this many will hardly all be far


def far_values(column: Floats, weights: Floats | None) -> Bools:
    """Which rows are far. A row of weight 2 counts as two rows, and one of weight 0 as none."""
    weights = np.ones(len(column)) if weights is None else weights
    distances = np.where(weights > 0, np.abs(column - _median(column, weights)), 0)
    # Rows at the median are left aside, or all the amounts in a column of mostly zeros would be far.
    order = np.flatnonzero(distances)
    order = order[np.argsort(distances[order])]
    ordered, counts = distances[order], np.cumsum(weights[order])
    squares = np.cumsum(weights[order] * ordered**2)
    is_last_near = (
        (ordered[1:] > GAP * ordered[:-1])
        & (counts[:-1] > counts[-1:] / 2)
        & (squares[-1:] > INFLATION**2 * squares[:-1])
    )
    return np.asarray(distances > ordered[:-1][is_last_near].min(initial=np.inf))


def suspects(columns: Floats, weights: Floats | None, means: Floats, deviations: Floats) -> Ints:
    """The columns that may hold far values, to spare the others a sort of all their rows.

    A sample either has a far value, and so a gap, or has none, and so too small a deviation.
    """
    sample = np.sort(columns[_evenly_by_weight(len(columns), weights)].T)
    distances = np.sort(np.abs(sample - sample[:, SAMPLE_ROWS // 2, None]))
    too_small = (2 * deviations / INFLATION) ** 2 > np.vecdot(distances, distances) / SAMPLE_ROWS
    nearer, farther = distances[:, :-1], distances[:, 1:]
    gaps = farther > GAP * nearer
    # The step up from the rows at the median is no gap, unless too few rows follow it to tell.
    gaps[:, :-ENOUGH_ROWS] &= nearer[:, :-ENOUGH_ROWS] > 0
    gaps[:, : SAMPLE_ROWS // 4] = False  # the nearest distances vary widely in any column
    zeros_and_ones = np.abs(deviations**2 + means**2 - means) < 1e-9 * means  # as x^2 = x
    return np.flatnonzero((too_small | gaps.any(axis=1)) & ~zeros_and_ones)


def _median(column: Floats, weights: Floats) -> float:
    """The middle of the two middle values, if there are two."""
    order = np.argsort(column)
    counts = np.cumsum(weights[order])
    lower, upper = (order[np.searchsorted(counts, counts[-1] / 2, side)] for side in ("left", "right"))
    return float(column[lower] + column[upper]) / 2


def _evenly_by_weight(rows: int, weights: Floats | None) -> Ints:
    positions = (np.arange(SAMPLE_ROWS) + 0.5) / SAMPLE_ROWS
    if weights is None:
        return (positions * rows).astype(np.int64)
    counts = np.cumsum(weights)
    return np.asarray(np.searchsorted(counts, positions * counts[-1], "right"))
