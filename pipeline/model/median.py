"""Fit the median, which is what the mean absolute error rewards, by repeated least squares.

A parabola r^2 / (2 |r0|) + |r0| / 2 lies above |r| and touches it at r0. So weighting each row by one over
its last error, and solving least squares again, can only lower the absolute errors.
"""

from dataclasses import replace

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.family import Laplace
from pipeline.model.solvers.blocked import BlockedObjective, Solution
from pipeline.model.solvers.choice import MOST_WEIGHTS
from pipeline.model.solvers.curvature import Exact
from pipeline.model.solvers.implicit import Implicit
from pipeline.model.solvers.newton import newton

ROUNDED = 0.003  # of the typical error: within this of 0, |r| is replaced by a parabola (Huber's loss)
TOLERANCE = 1e-6  # of the loss, for the gain of one round
MOST_ROUNDS = 500


def fit_median(objective: BlockedObjective, weights: Floats, tolerance: float | None) -> Solution:
    """From the `weights` that minimise the squared errors of this objective."""
    errors = objective.logits(weights) - objective.y
    # Dividing the penalty by the typical error keeps it about as strong as it is beside squared errors.
    typical = max(float(np.abs(errors) @ objective.sample_weight), 1e-12)
    floor = ROUNDED * typical

    def loss(weights: Floats, errors: Floats) -> float:
        sizes = np.maximum(np.abs(errors), floor)
        rounded = (errors**2 / sizes + sizes) / 2
        return float(rounded @ objective.sample_weight) + objective.penalty(weights) / typical

    losses = [loss(weights, errors)]
    for _ in range(MOST_ROUNDS):
        row_weights = objective.sample_weight * typical / np.maximum(np.abs(errors), floor)
        squares = replace(objective, sample_weight=row_weights)
        # Such uneven row weights make conjugate gradients slow, and a sample of the rows misleading.
        curvature = Exact(squares) if squares.size <= MOST_WEIGHTS else Implicit(squares)
        move = newton(squares, squares.at(weights), curvature, TOLERANCE).weights - weights
        change = objective.logits(move)
        # The parabolas are narrower than |r|, so the move falls short. It is doubled while that gains.
        length, lowest = 1.0, loss(weights + move, errors + change)
        while (further := loss(weights + 2 * length * move, errors + 2 * length * change)) < lowest:
            length, lowest = 2 * length, further
        weights, errors = weights + length * move, errors + length * change
        losses.append(lowest)
        if losses[-2] - lowest <= (tolerance or TOLERANCE) * lowest:
            return _or_constant(objective, Solution(weights, losses, True))
    return Solution(weights, losses, False)


def _or_constant(objective: BlockedObjective, solution: Solution) -> Solution:
    """Where most amounts are the same, such as 0, no weight may help. The rounding of |r| then leaves small
    ones, which mean nothing."""
    constant = np.zeros(objective.shape)
    if objective.X.scaling.bias:
        constant[0] = Laplace().best_constant(objective.y, objective.sample_weight)
    fitted, plain = (
        float(np.abs(objective.logits(weights) - objective.y) @ objective.sample_weight)
        for weights in (solution.weights, constant)
    )
    return solution if fitted < plain else Solution(constant, [*solution.losses, plain], True)
