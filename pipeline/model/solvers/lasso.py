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
LAST_DIGITS = 1e-7  # of the loss: a smaller gain is beyond shrinking in single precision
SETTLED = 1e-3  # of a step's gain so far: a round that adds less is the last
LEFT_OVER = 1e-2  # of the first squared change. A rough step will do, since Newton's next one mends it


def lasso_step(here: Point, curvature: Exact | Implicit, l1: Floats) -> Floats:
    if isinstance(curvature, Implicit):
        return _by_shrinking(here, curvature.times, curvature.centring, l1)
    if here.weights.size > FEW_WEIGHTS:
        # Shrinking settles many signs at once, which solving does one by one. Solving finds the last digits.
        H = np.minimum(curvature.H, 1e30).astype(np.float32)
        move = _by_shrinking(
            here, lambda v: (H @ v.astype(np.float32).ravel()).reshape(v.shape), curvature.centring, l1
        )
        if np.vdot(move, curvature.times(move)) > LAST_DIGITS * here.loss:
            return move
    return _by_signs(here, curvature, l1)


def _by_signs(here: Point, curvature: Exact, l1: Floats) -> Floats:
    """While no weight changes sign, the model is a plain quadratic. So fix the signs, solve, stop at zero
    any weight that would cross it, and go round again."""
    x, gradient, gained = here.weights, here.gradient, 0.0
    for _ in range(ROUNDS):
        signs = np.where(x != 0, np.sign(x), -np.sign(gradient))
        free = (x != 0) | (np.abs(gradient) > l1) | (l1 == 0)
        signed_gradient = gradient + l1 * signs
        while True:  # a weight at zero may leave it only on the side that its gradient favours
            move = -curvature.solve(signed_gradient, free)
            backwards = (x == 0) & (move * signs < 0) & (l1 > 0)
            if not backwards.any():
                break
            free &= ~backwards

        with np.errstate(divide="ignore", invalid="ignore"):
            reaches_zero = np.where((move * signs < 0) & (l1 > 0), -x / move, np.inf)
        length, safe = 1.0, reaches_zero.min()  # up to the first zero, the model is sure to fall
        while True:
            change = np.where(reaches_zero <= length, -x, length * move)
            gradient_change = curvature.times(change)
            gain = -float(np.vdot(signed_gradient + gradient_change / 2, change))
            if gain > 0 or length <= safe:
                break
            length = max(length / 4, safe)
        x, gradient, gained = x + change, gradient + gradient_change, gained + gain
        if length == 1 and gain <= SETTLED * gained:
            break
    return x - here.weights


def _by_shrinking(here: Point, times: Callable[[Floats], Floats], centring: Centring, l1: Floats) -> Floats:
    """Only ever multiplies by H: step downhill, shrink towards zero, and gather momentum
    (Beck and Teboulle's FISTA). It works on centred columns, each in units of its own curvature."""
    start = here.weights
    diagonal = np.where(centring.diagonal > 1e-30, centring.diagonal, 1).astype(np.float64)
    first_gradient = centring.centred(here.gradient)
    x = ahead = start
    gradient = gradient_ahead = first_gradient
    lipschitz, run, first_size = 1.0, 0, None
    for _ in range(4 * MOST_PRODUCTS):
        step_size = 1 / (lipschitz * diagonal)
        target, threshold = ahead - step_size * gradient_ahead, step_size * l1
        new = target - np.minimum(np.maximum(target, -threshold), threshold)
        new_gradient = first_gradient + centring.centred(times(centring.uncentred(new - start)))
        change = new - ahead
        scaled_change = change / step_size
        size = float(np.vdot(scaled_change, change))
        if np.vdot(change, new_gradient - gradient_ahead) > 1.01 * size:
            lipschitz *= 2  # the curvature is greater than the step size assumed
            continue
        run = 0 if np.vdot(scaled_change, new - x) < 0 else run + 1  # momentum that leads uphill is dropped
        momentum = run / (run + 3)
        ahead, gradient_ahead = (
            new + momentum * (new - x),
            new_gradient + momentum * (new_gradient - gradient),
        )
        x, gradient, first_size = new, new_gradient, first_size or size * lipschitz
        if size * lipschitz <= LEFT_OVER * first_size:
            break
    return centring.uncentred(x - start)
