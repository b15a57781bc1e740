"""Deal rows into folds."""

import numpy as np

from pipeline.arrays import Ints


def deal(labels: Ints, folds: int, random: np.random.Generator, groups: Ints | None = None) -> Ints:
    """Each row's fold. Every fold gets a like share of each class, and a group is never split."""
    if groups is None:
        order = random.permutation(len(labels))
        order = order[np.argsort(labels[order], kind="stable")]
        dealt = np.empty(len(labels), np.int16)
        dealt[order] = np.arange(len(labels)) % folds
        return dealt

    # Groups are sorted by size, then by their mix of labels, and dealt there and back again, so that
    # neighbours, which are alike, go to different folds.
    sizes = np.bincount(groups)
    present = random.permutation(np.flatnonzero(sizes))
    present = present[np.lexsort((np.bincount(groups, labels)[present], -sizes[present]))]
    lap, seat = np.divmod(np.arange(len(present)), folds)
    fold_of = np.zeros(len(sizes), np.int16)
    fold_of[present] = np.where(lap % 2, folds - 1 - seat, seat)
    return fold_of[groups]
