"""Rough tests of what the current model's residuals still hold. They only rank; a score test decides."""

from collections.abc import Iterator, Sequence

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.parallel import parallel_map
from pipeline.selection.current import Current

FEWEST_ROWS = 10  # on either side of a cut
GROUP_PENALTY = 4  # that of groups whose log odds differ by about a half


def best_products(
    current: Current, firsts: Sequence[Floats], seconds: Sequence[Floats]
) -> Iterator[tuple[int, int]]:
    """The places of two blocks of columns, for every pair, the most promising product first.

    One matrix product gives the gradient of every product of two columns, and another its curvature."""
    if not firsts or not seconds:
        return
    left, right = np.vstack(firsts), np.vstack(seconds)
    factors = [(left**2 * current.curvature, right**2), *((left * each, right) for each in current.residuals)]
    curvatures, *gradients = parallel_map(lambda pair: pair[0] @ pair[1].T, factors)
    gains = current.gains(np.square(gradients).sum(axis=0), curvatures)
    for axis, blocks in ((1, firsts), (2, seconds)):
        gains = np.add.reduceat(gains, np.cumsum([0, *map(len, blocks[:-1])]), axis=axis)
    for place in np.argsort(-gains.max(axis=0), axis=None, kind="stable"):
        yield divmod(int(place), len(seconds))


def best_cut(current: Current, values: Floats, reach: float = 1) -> tuple[float, float]:
    """The largest chi-squared statistic for a step in the residuals, and a round number to cut at.
    `reach` is the share of the rows that is compared on each side."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    ordered = values[order]
    cuts = np.flatnonzero(np.diff(ordered) > 0) + 1
    cuts = cuts[(cuts >= FEWEST_ROWS) & (cuts <= len(order) - FEWEST_ROWS)]
    if not len(cuts):
        return 0.0, 0.0
    rows = max(int(reach * len(order)), FEWEST_ROWS)
    sums = np.pad(
        np.vstack([current.residuals, current.curvature])[:, order].cumsum(axis=1), ((0, 0), (1, 0))
    )
    below = sums[:, cuts] - sums[:, (cuts - rows).clip(0)]
    above = sums[:, (cuts + rows).clip(max=len(order))] - sums[:, cuts]
    below[-1] += 0.25  # a row's worth, so that no side has a curvature of 0
    above[-1] += 0.25
    steps = above[:-1] / above[-1] - below[:-1] / below[-1]
    statistics = (steps**2).sum(axis=0) / (1 / above[-1] + 1 / below[-1])
    low, high = ordered[cuts[statistics.argmax()] - 1 :][:2].tolist()
    rounded = (round(near, digits) for digits in range(-9, 9) for near in ((low + high) / 2, low))
    return float(statistics.max()), next((cut for cut in rounded if low <= cut < high), low)


def shared_outcome(current: Current, groups: Ints) -> float:
    """A z statistic for whether the residuals of rows in one group agree. Group -1 is no group."""

    def over_pairs(values: Floats) -> Floats:
        """In each group, the sum of the products of two different rows' values."""
        return np.asarray(np.bincount(groups + 1, values)[1:] ** 2 - np.bincount(groups + 1, values**2)[1:])

    # As in a score test at this penalty. Unweighted, one huge group, such as the zeros, would hide the rest.
    weights = 1 / (np.bincount(groups + 1, current.curvature)[1:] + GROUP_PENALTY) ** 2
    variance = 2 * current.free * weights**2 @ over_pairs(current.curvature)
    return float(weights @ sum(map(over_pairs, current.residuals)) / np.sqrt(abs(variance) + 1e-9))
