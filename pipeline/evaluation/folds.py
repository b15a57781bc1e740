"""Assign rows to folds."""

import numpy as np

from pipeline.arrays import Ints
from pipeline.model.outcomes import Outcomes

BANDS = 10


def assign_folds(outcomes: Outcomes, folds: int, random: np.random.Generator) -> Ints:
    """Each row's fold. Every fold gets a like mix of outcomes, and a group is never split."""
    values, groups = outcomes.values, outcomes.groups
    if groups is None:
        order = random.permutation(len(values))
        order = order[np.argsort(_strata(outcomes)[order], kind="stable")]
        assigned = np.empty(len(values), np.int16)
        assigned[order] = np.arange(len(values)) % folds
        return assigned

    # Groups are sorted by size, then by their mix of outcomes, and go to the folds there and back again,
    # so that neighbours, which are alike, are in different folds.
    sizes = np.bincount(groups)
    present = random.permutation(np.flatnonzero(sizes))
    present = present[np.lexsort((np.bincount(groups, _strata(outcomes))[present], -sizes[present]))]
    turn, place = np.divmod(np.arange(len(present)), folds)
    fold_of = np.zeros(len(sizes), np.int16)
    fold_of[present] = np.where(turn % 2, folds - 1 - place, place)
    return fold_of[groups]


def _strata(outcomes: Outcomes) -> Ints:
    """Classes, or bands of amounts. Each amount as a stratum of its own would leave nothing to chance."""
    if outcomes.family.classes:
        return outcomes.values
    return np.searchsorted(np.quantile(outcomes.values, np.arange(1, BANDS) / BANDS), outcomes.values)


def reserve_a_fifth(outcomes: Outcomes) -> tuple[Ints, Ints]:
    """The rows that may take part in choosing features, and the fifth that is reserved to test the choice."""
    folds = assign_folds(outcomes, 5, np.random.default_rng(2**20))
    return np.flatnonzero(folds != 0), np.flatnonzero(folds == 0)
