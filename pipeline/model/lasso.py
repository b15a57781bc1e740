"""Newton's step under an l1 penalty, which holds some weights at exactly zero.

The step minimises the local model  g . d + d' H d / 2 + sum(l1 * |w + d|).  While no weight changes
sign, that is a plain quadratic. So: fix the signs, solve, stop at zero any weight that would cross it,
and go round again.
"""

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.curvature import Curvature
from pipeline.model.objective import Point

ROUNDS = 100


def lasso_step(here: Point, curvature: Curvature, l1: Floats) -> Floats:
    x, slope, gained = here.weights, here.gradient, 0.0
    for _ in range(ROUNDS):
        signs = np.where(x != 0, np.sign(x), -np.sign(slope))
        free = (x != 0) | (np.abs(slope) > l1) | (l1 == 0)
        pull = slope + l1 * signs
        while True:  # a weight at zero may leave it only on the side that its slope favours
            move = -curvature.solve(pull, free)
            backwards = (x == 0) & (move * signs < 0) & (l1 > 0)
            if not backwards.any():
                break
            free &= ~backwards

        with np.errstate(divide="ignore", invalid="ignore"):
            reaches_zero = np.where((move * signs < 0) & (l1 > 0), -x / move, np.inf)
        length, safe = 1.0, reaches_zero.min()  # up to the first zero, the model is sure to fall
        while True:
            change = np.where(reaches_zero <= length, -x, length * move)
            bend = curvature.times(change)
            gain = -float(np.vdot(pull + bend / 2, change))
            if gain > 0 or length <= safe:
                break
            length = max(length / 4, safe)
        x, slope, gained = x + change, slope + bend, gained + gain
        if length == 1 and gain <= 1e-3 * gained:
            break
    return x - here.weights
