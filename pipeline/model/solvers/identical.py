"""Crosses of categories with many levels repeat themselves: often half of their columns equal another.

A penalty shares a weight evenly among k identical columns. So one of them can stand for all, with their
summed weight and 1 / k of the l2 penalty, and the optimum is the same.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.model.solvers.blocked import BlockedObjective, Solution
from pipeline.model.solvers.matrix import Matrix, Scaled, Scaling

MOST_DISTINCT = 0.8  # of the columns; with more, merging saves less than its copy of the data costs


class Merged(NamedTuple):
    objective: BlockedObjective
    stand_in: Ints  # for each of the original columns
    counts: Ints  # how many each new column stands for

    def gather(self, weights: Floats) -> Floats:
        sums = [np.bincount(self.stand_in, row) for row in np.atleast_2d(weights)]
        return np.reshape(sums, self.objective.shape)

    def scatter(self, solution: Solution) -> Solution:
        weights, move = (
            (part / self.counts)[..., self.stand_in] if part is not None else None
            for part in (solution.weights, solution.last_move)
        )
        assert weights is not None
        return solution._replace(weights=weights, last_move=move)


def merge_identical(objective: BlockedObjective) -> Merged | None:
    """None unless it saves a fair part of the work."""
    raw, scaling = objective.X.raw, objective.X.scaling
    if raw.sparse is None or objective.l2 is None:
        return None
    first = raw.split + scaling.bias
    # Columns are identical if their products with two random vectors are the same to the last digit.
    probes = np.random.default_rng(0).random((2, raw.rows))
    fingerprints = raw.transposed_times(probes)[:, raw.split :] * (1 + scaling.scale[raw.split :])
    order = np.argsort(fingerprints[0])
    is_new = np.append(True, np.diff(fingerprints[:, order]).any(axis=0))
    is_new[1:] |= np.diff(objective.l2[first:][order]) != 0  # unlike penalties would share it unevenly
    if is_new.mean() > MOST_DISTINCT:
        return None
    leader = np.empty_like(order)
    leader[order] = np.minimum.reduceat(order, np.flatnonzero(is_new))[np.cumsum(is_new) - 1]
    leader = np.append(np.arange(first), leader + first)
    leads = leader == np.arange(len(leader))
    stand_in = (np.cumsum(leads) - 1)[leader]
    counts, features = np.bincount(stand_in), leads[scaling.bias :]
    X = Scaled(
        Matrix(raw.dense, raw.sparse[:, np.flatnonzero(leads[first:])]),
        Scaling(scaling.shift[features], scaling.scale[features], scaling.bias),
    )
    l1 = None if objective.l1 is None else objective.l1[leads]
    return Merged(replace(objective, X=X, l2=objective.l2[leads] / counts, l1=l1), stand_in, counts)
