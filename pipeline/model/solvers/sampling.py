"""A few rows that stand in for all, even when the rows are sorted or a class or column is rare."""

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.model.solvers.blocked import BlockedObjective
from pipeline.model.solvers.matrix import Matrix
from pipeline.parallel import parallel_map

ENOUGH = 40  # rows that a column needs in the sample for its curvature to be about right
BALANCED = 0.6  # of the sample, at most, is set aside to be split evenly among the classes
GLANCE_ROWS = 255  # enough to tell which columns mostly hold one value
SELDOM = 0.1  # a column that varies less often than this in those rows is counted in full


def sample(objective: BlockedObjective, rows: int) -> BlockedObjective:
    """Each row drawn with a chance of its own, and weighted by 1 / chance to keep the sums unbiased."""
    if 2 * rows >= objective.X.rows:
        return objective
    random, count, family = np.random.default_rng(0), objective.X.rows, objective.family
    labels = family.labels(objective.y)
    classes = [labels == label for label in range(max(1, family.classes))]
    picked, by_class = [], np.zeros(len(classes))
    for index, members in enumerate(map(np.flatnonzero, classes)):
        if len(members):  # a rare class holds as much curvature as all the rest
            by_class[index] = min(1.0, max(rows / count, BALANCED * rows / len(classes) / len(members)))
            picked.append(members[_evenly(len(members), by_class[index], random)])

    def chances(some: Ints) -> Floats:
        return by_class[labels[some]]

    chosen = np.sort(np.concatenate(picked))
    drawn = objective.on_rows(chosen, objective.sample_weight[chosen] / chances(chosen))
    needed = _chances_for_rare_columns(objective.X.raw, drawn.X.raw)
    if needed is None:
        return drawn
    keep = np.zeros(count, bool)
    keep[chosen] = True
    raised = np.flatnonzero(needed)
    raised = raised[needed[raised] > chances(raised)]
    keep[raised] = random.random(len(raised)) < needed[raised]
    chosen = np.flatnonzero(keep)
    return objective.on_rows(
        chosen, objective.sample_weight[chosen] / np.maximum(chances(chosen), needed[chosen])
    )


def _evenly(count: int, chance: float, random: np.random.Generator) -> Ints:
    """One position at random from each of `count * chance` equal stretches."""
    edges = np.linspace(0, count, max(1, round(count * chance)) + 1).astype(np.int64)
    return np.asarray(random.integers(edges[:-1], edges[1:]))


def _chances_for_rare_columns(X: Matrix, drawn: Matrix) -> Floats | None:
    """The chance that each row needs so that every column varies in enough rows; None if all do already."""
    head = drawn.dense[:: max(1, drawn.rows // GLANCE_ROWS)]
    usual = np.sort(head, axis=0)[len(head) // 2]
    suspects = np.flatnonzero((head != usual).mean(axis=0) < SELDOM + ENOUGH / drawn.rows)
    rare = suspects[(drawn.dense[:, suspects] != usual[suspects]).sum(axis=0) < ENOUGH]
    thin = np.zeros(0, bool)
    if drawn.sparse is not None:
        thin = np.bincount(drawn.sparse.indices, minlength=drawn.sparse.shape[1]) < ENOUGH
    if not len(rare) and not thin.any():
        return None

    def unusual(part: slice) -> tuple[Ints, Ints]:
        block = X.take(part)
        rows, columns = np.nonzero(block.dense[:, rare] != usual[rare])
        if block.sparse is not None:
            entries = np.flatnonzero(thin[block.sparse.indices])
            rows = np.append(rows, np.searchsorted(block.sparse.indptr, entries, "right") - 1)
            columns = np.append(columns, block.sparse.indices[entries] + len(rare))
        return rows + part.start, columns

    rows, columns = (np.concatenate(parts) for parts in zip(*parallel_map(unusual, X.blocks()), strict=True))
    needed = np.zeros(X.rows)
    np.maximum.at(needed, rows, np.minimum(1, 2 * ENOUGH / np.bincount(columns)[columns]))
    return needed
