"""Find the columns that separate the classes, so that without a penalty no finite weights are best."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.solvers.blocked import BlockedObjective, Solution
from pipeline.model.solvers.newton import full_newton

FURTHER_FITS = 2  # at a true optimum each one squares the last step, which two make plain
STILL_MOVING = 1e-3  # of a logit. Separated rows stop at 20 to 200, still moving by about 1
PART_OF_MOVE = 0.05  # of the largest weight's, for a column to be named


def separating_columns(objective: BlockedObjective, solution: Solution) -> tuple[int, ...]:
    if not objective.separable:
        return ()
    return _pure_levels(objective) or _diverging(objective, solution)


def _pure_levels(objective: BlockedObjective) -> tuple[int, ...]:
    """The sparse indicators whose rows lack a class: separation's commonest cause, and plain to see."""
    X, family = objective.X.raw, objective.family
    if X.sparse is None or X.sparse.data.min(initial=0) < 0:
        return ()
    members = family.labels(objective.y) == np.arange(family.classes)[:, None]
    by_class = X.transposed_times(members * objective.sample_weight)[:, X.split :]
    return tuple((np.flatnonzero(by_class.any(axis=0) & ~by_class.all(axis=0)) + X.split).tolist())


def _diverging(objective: BlockedObjective, solution: Solution) -> tuple[int, ...]:
    """At a true optimum Newton's steps shrink to nothing. Under separation the loss stops falling,
    yet every step still moves some rows' logits by about 1, and its direction shows the columns."""
    for fits_left in range(FURTHER_FITS, -1, -1):
        move = solution.last_move
        if move is None or not _still_moving(objective, solution.weights, move):
            return ()
        if fits_left:
            solution = full_newton(objective, objective.at(solution.weights), None)
    assert move is not None
    bias = objective.X.scaling.bias
    size, weight = (np.abs(np.atleast_2d(part)).max(axis=0)[bias:] for part in (move, solution.weights))
    # A far value can move its own row's logit by 1 while the weights stand still.
    growing = (size > PART_OF_MOVE * size.max(initial=0)) & (size > STILL_MOVING * weight)
    return tuple(np.flatnonzero(growing).tolist())


def _still_moving(objective: BlockedObjective, weights: Floats, move: Floats) -> bool:
    """Each row's move counts relative to its logit, since a far value magnifies both."""
    change, z = (np.abs(np.atleast_2d(objective.logits(part))).max(axis=0) for part in (move, weights))
    return bool((change > STILL_MOVING * (1 + z))[objective.sample_weight > 0].any())
