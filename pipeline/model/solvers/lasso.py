"""Newton's step under an l1 penalty, which holds some weights at exactly zero.

The step minimises the local model  g . d + d' H d / 2 + sum(l1 * |w + d|).
"""

from collections.abc import Callable

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.solvers.blocked import Point
from pipeline.model.solvers.centring import Centring
from pipeline.model.solvers.curvature import Exact
from pipeline.model.solvers.implicit import MOST_PRODUCTS, Implicit

ROUNDS = 100
FEW_WEIGHTS = 100  # up to here, solving with H costs little more than multiplying by it


def lasso_step(here: Point, curvature: Exact | Implicit, l1: Floats) -> Floats:
    if isinstance(curvature, Implicit):
        return _by_shrinking(here, curvature.times, curvature.centring, l1)
    if here.weights.size > FEW_WEIGHTS:
        # Shrinking settles many signs at once, which solving does one by one. Solving finds the last digits.
        H = np.minimum(curvature.H, 1e30).astype(np.float32)
        move = _by_shrinking(
            here, lambda v: (H @ v.astype(np.float32).ravel()).reshape(v.shape), curvature.centring, l1
        )
        if np.vdot(move, curvature.times(move)) > 1e-7 * here.loss:
            return move
    return _by_signs(here, curvature, l1)


def _by_signs(here: Point, curvature: Exact, l1: Floats) -> Floats:
    """While no weight changes sign, the model is a plain quadratic. So fix the signs, solve, stop at zero
    any weight that would cross it, and go round again."""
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


def _by_shrinking(here: Point, times: Callable[[Floats], Floats], centring: Centring, l1: Floats) -> Floats:
    """Only ever multiplies by H: step downhill, shrink towards zero, and gather momentum
    (Beck and Teboulle's FISTA). It works on centred columns, each in units of its own curvature."""
    start = here.weights
    diagonal = np.where(centring.diagonal > 1e-30, centring.diagonal, 1).astype(np.float64)
    first_slope = centring.centred(here.gradient)
    x = ahead = start
    slope = slope_ahead = first_slope
    stiffness, run, first_size = 1.0, 0, None
    for _ in range(4 * MOST_PRODUCTS):
        stride = 1 / (stiffness * diagonal)
        target, reach = ahead - stride * slope_ahead, stride * l1
        new = target - np.minimum(np.maximum(target, -reach), reach)
        new_slope = first_slope + centring.centred(times(centring.uncentred(new - start)))
        change = new - ahead
        pull = change / stride
        size = float(np.vdot(pull, change))
        if np.vdot(change, new_slope - slope_ahead) > 1.01 * size:
            stiffness *= 2  # the valley is narrower than we took it for
            continue
        run = 0 if np.vdot(pull, new - x) < 0 else run + 1  # momentum that leads uphill is dropped
        momentum = run / (run + 3)
        ahead, slope_ahead = new + momentum * (new - x), new_slope + momentum * (new_slope - slope)
        x, slope, first_size = new, new_slope, first_size or size * stiffness
        if size * stiffness <= 1e-2 * first_size:
            break
    return centring.uncentred(x - start)
