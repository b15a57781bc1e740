"""Batch gradient descent: step downhill, again and again."""

from typing import Literal

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.objective import Objective, Solution

Start = Literal["zeros", "uniform", "normal"]

ROUNDING = 1 + 1e-14  # at the optimum the loss wobbles in its last digits, which is no rise
STRETCH_CELLS = 15_000  # logits to work out at once; more would spill out of the cache


def descend(objective: Objective, weights: Floats, rate: float, steps: int) -> Floats:
    """The weights after each step."""
    path = []
    for _ in range(steps):
        weights = weights - rate * objective.gradient(weights)
        path.append(weights)
    return np.array(path)


def gradient_descent(objective: Objective, weights: Floats, rate: float, steps: int) -> Solution:
    """Descend a stretch, then score all its steps at once. If one raised the loss, it overshot the
    valley: go back to just before it, and halve the rate."""
    objective = objective.merged()  # Titanic's 891 rows hold about 350 distinct ones
    losses, accuracies = (scores.tolist() for scores in objective.along(weights[None]))
    stretch = max(1, STRETCH_CELLS // max(objective.y.size, weights.size))
    with np.errstate(over="ignore", invalid="ignore"):  # a wild rate overflows before it is halved
        while (left := steps + 1 - len(losses)) and rate > 0:
            path = descend(objective, weights, rate, min(stretch, left))
            new_losses, new_accuracies = objective.along(path)
            fell = new_losses <= np.append(losses[-1], new_losses[:-1]) * ROUNDING
            sound = len(path) if fell.all() else int(fell.argmin())
            losses += new_losses[:sound].tolist()
            accuracies += new_accuracies[:sound].tolist()
            weights = path[sound - 1] if sound else weights
            rate = rate if fell.all() else rate / 2
    return Solution(weights, losses, False, accuracies, rate)  # the caller finds out if that is the optimum


def starting_weights(start: Start, shape: tuple[int, ...], seed: int) -> Floats:
    if start == "zeros":
        return np.zeros(shape)
    random = np.random.default_rng(seed)
    return random.random(shape) if start == "uniform" else random.standard_normal(shape)
