"""Batch gradient descent: step downhill, again and again."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.objective import Objective

Start = Literal["zeros", "uniform", "normal"]

ROUNDING = 1 + 1e-14  # at the optimum the loss varies in its last digits, which is no rise


def descend(objective: Objective, weights: Floats, rate: float) -> Iterator[tuple[Floats, float]]:
    """The weights and the learning rate after each step, for as many steps as the caller takes."""
    gradient = objective.gradient(weights)
    while rate > 0:
        new_weights = weights - rate * gradient
        new_gradient = objective.gradient(new_weights)
        # The loss is convex: if it is still falling at the end of the step, it fell all the way there.
        still_falling = 0 <= np.vdot(new_gradient, gradient) < np.inf
        if still_falling or objective.loss(new_weights) <= objective.loss(weights) * ROUNDING:
            weights, gradient = new_weights, new_gradient
            yield weights, rate
        else:  # the step overshot the minimum
            rate /= 2


def starting_weights(start: Start, shape: tuple[int, ...], seed: int) -> Floats:
    if start == "zeros":
        return np.zeros(shape)
    random = np.random.default_rng(seed)
    return random.random(shape) if start == "uniform" else random.standard_normal(shape)
