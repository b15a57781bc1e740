"""A few rows that stand in for all, even when the rows are sorted or a class or column is rare."""

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.model.matrix import Matrix
from pipeline.model.objective import Objective
from pipeline.parallel import spread

ENOUGH = 40  # rows that a column needs in the sample for its curvature to be about right


def sample(objective: Objective, rows: int) -> Objective:
    """Each row drawn with a chance of its own, and weighted by 1 / chance to keep the sums unbiased."""
    if rows * 1.5 >= objective.X.rows:
        return objective
    random, y = np.random.default_rng(0), objective.y
    members = [np.flatnonzero(is_member) for is_member in ([y == 0, y == 1] if y.ndim == 1 else y == 1)]
    chances = np.empty(objective.X.rows)
    picked = []
    for group in filter(len, members):  # a rare class holds as much curvature as all the rest
        chance = min(1.0, max(rows / objective.X.rows, 0.6 * rows / len(members) / len(group)))
        chances[group] = chance
        picked.append(group[_evenly(len(group), chance, random)])
    chosen = np.sort(np.concatenate(picked))
    drawn = objective.on_rows(chosen, objective.share[chosen] / chances[chosen])

    needed = _chances_for_rare_columns(objective.X.raw, drawn.X.raw)
    if needed is None:
        return drawn
    keep = np.zeros(objective.X.rows, bool)
    keep[chosen] = True
    raised = np.flatnonzero(needed > chances)
    chances[raised] = needed[raised]
    keep[raised] = random.random(len(raised)) < needed[raised]
    chosen = np.flatnonzero(keep)
    return objective.on_rows(chosen, objective.share[chosen] / chances[chosen])


def _evenly(count: int, chance: float, random: np.random.Generator) -> Ints:
    """One position at random from each of `count * chance` equal stretches."""
    edges = np.linspace(0, count, max(1, round(count * chance)) + 1).astype(np.int64)
    return np.asarray(random.integers(edges[:-1], edges[1:]))


def _chances_for_rare_columns(X: Matrix, drawn: Matrix) -> Floats | None:
    """The chance that each row needs so that every column varies in enough rows; None if all do already."""
    head = drawn.dense[:: max(1, drawn.rows // 255)]
    usual = np.sort(head, axis=0)[len(head) // 2]
    suspects = np.flatnonzero((head != usual).mean(axis=0) < 0.1 + ENOUGH / drawn.rows)
    rare = suspects[(drawn.dense[:, suspects] != usual[suspects]).sum(axis=0) < ENOUGH]
    if not len(rare) and X.sparse is None:
        return None

    def unusual(part: slice) -> tuple[Ints, Ints]:
        rows, columns = np.divmod(np.flatnonzero(X.dense[part, rare] != usual[rare]), len(rare))
        return rows + part.start, columns

    found = spread(unusual, X.blocks()) if len(rare) else []
    if X.sparse is not None:
        cells = X.sparse.tocoo()
        found.append((cells.row, cells.col + len(rare)))
    rows, columns = (np.concatenate(parts) for parts in zip(*found, strict=True))
    needed = np.zeros(X.rows)
    np.maximum.at(needed, rows, np.minimum(1, 2 * ENOUGH / np.bincount(columns)[columns]))
    return needed
