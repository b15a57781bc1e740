"""Run `descend`, and record the loss and accuracy of every step at little cost."""

from itertools import islice

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.descent import descend
from pipeline.model.objective import Objective, add_bias
from pipeline.model.solvers.blocked import BlockedObjective, Solution

BATCH_CELLS = 15_000  # logits to work out at once; more would not stay in the cache


def gradient_descent(
    objective: BlockedObjective, weights: Floats, rate: float, steps: int, every_step: bool = True
) -> Solution:
    """Whether it reached the optimum is for the caller to find out. Without `every_step`, only the first
    and the last are scored."""
    small = objective.X.raw.sparse is None and len(objective.blocks) == 1
    fastest = _distinct_rows(objective) if small else objective
    losses, accuracies = _scores(fastest, weights[None])
    taken = islice(descend(fastest, weights, rate), 0 if every_step else max(steps - 1, 0), steps)
    batch_steps = max(1, BATCH_CELLS // max(fastest.y.size, weights.size))
    with np.errstate(over="ignore", invalid="ignore"):  # too high a rate overflows before it is halved
        while batch := list(islice(taken, batch_steps)):
            new_losses, new_accuracies = _scores(fastest, np.array([step[0] for step in batch]))
            losses += new_losses
            accuracies += new_accuracies
            weights, rate = batch[-1]
    return Solution(weights, losses, False, accuracies, rate)


def _distinct_rows(objective: BlockedObjective) -> Objective:
    """On a plain array, with identical rows as one that has all their weight. Titanic's 891 become 350."""
    dense, scaling = objective.X.raw.dense, objective.X.scaling
    rows = np.ascontiguousarray(np.column_stack([dense, objective.y.T]))
    as_bytes = rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel()
    _, first, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    X: Floats = (dense[first] - scaling.shift) / scaling.scale
    if scaling.bias:
        X = add_bias(X)
    sample_weight = np.bincount(which, objective.sample_weight).astype(np.float64)
    return Objective(
        np.asfortranarray(X), objective.y[..., first], sample_weight, objective.family, objective.l2
    )


def _scores(objective: Objective, path: Floats) -> tuple[list[float], list[float]]:
    """The loss and the accuracy at many weights, from one matrix product."""
    family = objective.family
    z = objective.logits(path.reshape(-1, path.shape[-1])).reshape(len(path), *objective.y.shape)
    z, y = np.moveaxis(z, 0, -2), objective.y[..., None, :]  # classes come first, as everywhere
    losses = family.loss(z, y) @ objective.sample_weight
    if objective.l2 is not None:
        losses += [objective.penalty(weights) for weights in path]
    right = family.likeliest(z) == family.labels(y)
    return losses.tolist(), (right @ objective.sample_weight).round(12).tolist()
