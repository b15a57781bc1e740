"""Find the columns that are a linear combination of earlier ones."""

from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.solvers.curvature import unit_diagonal
from pipeline.model.solvers.matrix import Scaling

ALL_ZERO = 1e-18  # a standardised column's mean square, if it is nothing but rounding
FLAT = 1e-11  # of a matrix with a unit diagonal, an eigenvalue this small is a zero
DISTINCT = 1e-3  # a column is surely no duplicate if earlier ones leave this much of it unexplained
TAKES_PART = 1e-5  # a smaller factor in a combination is rounding


class Duplicates(NamedTuple):
    sets: list[list[int]]  # columns of which one is a combination of the others; -1 is the bias
    flat: Floats  # each row is a change of the weights that changes no row's z


def find_duplicates(gram: Floats, scaling: Scaling) -> Duplicates:
    """`gram` is X' W X, for any positive row weights W."""
    gram, units = unit_diagonal(np.where(np.abs(gram) > ALL_ZERO, gram, 0))
    columns = len(gram)
    # The square of L[j, j] is what the earlier columns leave unexplained of column j.
    L = np.linalg.cholesky(gram + FLAT * np.eye(columns))
    if (L.diagonal() ** 2 > DISTINCT).all():
        return Duplicates([], np.zeros((0, columns)))
    # Row j of L's inverse is that residual's combination of columns, so large that the residual has size 1.
    # For a duplicate, only the FLAT that was added gives it any size.
    is_dependent = FLAT * (np.linalg.inv(L) ** 2).sum(axis=1) > 0.5
    dependent, others = np.flatnonzero(is_dependent), np.flatnonzero(~is_dependent)
    combinations = np.zeros((len(dependent), columns))
    combinations[:, others] = -np.linalg.solve(
        gram[np.ix_(others, others)], gram[np.ix_(others, dependent)]
    ).T
    combinations[range(len(dependent)), dependent] = 1

    sets = []
    for combination in combinations[np.vecdot(combinations @ gram, combinations) < 10 * FLAT]:
        weights = np.where(np.abs(combination) > TAKES_PART, combination, 0) / units
        own, bias = scaling.to_own_units(weights)
        needs_bias = abs(bias) > TAKES_PART / 10 * np.abs(weights).max()
        sets.append([-1] * bool(needs_bias) + np.flatnonzero(own).tolist())
    return Duplicates(sets, combinations / units)
