"""Newton's method: jump to the bottom of the parabola that matches the objective here, and repeat."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.solvers.blocked import BlockedObjective, Point, Solution
from pipeline.model.solvers.curvature import Exact, Sampled
from pipeline.model.solvers.implicit import Implicit
from pipeline.model.solvers.lasso import lasso_step
from pipeline.model.solvers.twins import merge_twins

MOST_STEPS = 200
MOST_WEIGHTS = 2500  # for H to be formed at all
SMALLEST_LOSS = 1e-3  # the tolerance is relative to the loss, which under separation heads for zero


def newton(
    objective: BlockedObjective, weights: Floats, curvature: Exact | Implicit, tolerance: float
) -> Solution:
    here = objective.at(weights)
    losses = [here.loss]
    separable = objective.family.classes and objective.l2 is None and objective.l1 is None
    # One row on the wrong side would cost at least its share of log 2.
    all_right = 1e-3 * objective.sample_weight.min() if separable else 0
    for _ in range(MOST_STEPS):
        if here.loss < all_right:  # then larger weights are always better, and there is no optimum
            return Solution(here.weights, losses, False, last_move=here.weights)
        curvature.move_to(here)
        if objective.l1 is None:
            move = -curvature.solve(here.gradient)
        else:
            move = lasso_step(here, curvature, objective.l1)
        # The fall that the slope promises. Near the optimum, half of it is all there is left to gain.
        promised = -float(np.vdot(here.gradient, move))
        promised += objective.l1_penalty(here.weights) - objective.l1_penalty(here.weights + move)
        if abs(promised) / 2 <= tolerance * max(here.loss, SMALLEST_LOSS):
            return Solution(here.weights + move, losses, True, last_move=move)
        there = _line_search(objective, here, move, promised)
        if there is None:
            break
        here = there
        losses.append(here.loss)
    return Solution(here.weights, losses, False)


def _line_search(objective: BlockedObjective, here: Point, move: Floats, promised: float) -> Point | None:
    """Shorten the move until the loss falls by a fair part of what was promised (Armijo's rule)."""
    for length in (0.5**halvings for halvings in range(60 if promised > 0 else 0)):
        there = objective.at(here.weights + length * move)
        if there.loss <= here.loss * (1 + 1e-15) - 1e-4 * length * promised:
            return there
    return None


def hessian_fits(objective: BlockedObjective) -> bool:
    """Whether forming and solving H costs less than the many products that conjugate gradients need."""
    size = objective.X.columns * objective.outputs
    raw = objective.X.raw
    worth = 2 if raw.sparse is None else 0.1  # sparse columns make products cheaper, and H no smaller
    return size <= 400 or (size <= MOST_WEIGHTS and size**2 <= worth * raw.cells * objective.outputs)


def _one_hessian_pays(objective: BlockedObjective) -> bool:
    """Whether to form H once and correct it from then on. It beats a fresh H at every step if there are
    many rows. Against never forming it, costs are counted in products with H, of which a fit needs about
    70, and twice that under l1."""
    if hessian_fits(objective):
        return len(objective.blocks) > 1
    raw, size = objective.X.raw, objective.X.columns * objective.outputs
    product = max(1, raw.cells * objective.outputs)
    forming = 2 * product / raw.rows + 20 * size**2 / product
    solving = size**3 / 10 / product
    return size <= MOST_WEIGHTS and forming + solving <= (70 if objective.l1 is None else 140)


def full_newton(objective: BlockedObjective, weights: Floats, tolerance: float | None) -> Solution:
    """Newton's method on the true curvature. Its last step squares the error, so 1e-9 leaves none."""
    if hessian_fits(objective):
        return newton(objective, weights, Exact(objective), tolerance or 1e-9)
    tolerance = tolerance or _loose_if_large(objective)
    if merged := merge_twins(objective):
        return merged.share_out(
            newton(
                merged.objective, merged.gather(weights), Implicit(merged.objective, merged.twins), tolerance
            )
        )
    return newton(objective, weights, Implicit(objective), tolerance)


def auto(objective: BlockedObjective, guess: Floats | None, tolerance: float | None) -> Solution:
    """Newton's method with the cheapest curvature that suits the data's shape."""
    weights = _bias_alone(objective) if guess is None else guess
    if _one_hessian_pays(objective):
        rows, columns = objective.X.rows, objective.X.columns
        curvature = Sampled(
            objective,
            max(40 * columns, min(3 * rows // (20 + columns * objective.outputs // 8), 3000 * columns)),
        )
        weights = _rough_fit(curvature.sample, weights) if guess is None else guess
        solution = newton(objective, weights, curvature, tolerance or _loose_if_large(objective))
    else:
        solution = full_newton(objective, weights, tolerance)
    if guess is None:  # the history starts from zeros
        solution.losses.insert(0, objective.loss_at_zero)
    return solution


def _bias_alone(objective: BlockedObjective) -> Floats:
    """The best model that ignores the features: a first step that costs next to nothing."""
    weights = np.zeros(objective.shape)
    if objective.X.scaling.bias:
        weights[..., 0] = objective.family.link(
            np.einsum("...i,i->...", objective.y, objective.sample_weight)
        )
    return weights


def _rough_fit(objective: BlockedObjective, weights: Floats) -> Floats:
    """A start near the optimum of a sample, for the price of about one pass over all the rows."""
    noise = weights.size / objective.X.rows
    if not objective.X.raw.mostly_full():  # rare columns would keep a smaller sample from being small
        return newton(objective, weights, Implicit(objective), min(noise, 0.01)).weights
    return newton(objective, weights, Sampled(objective, max(2000, 10 * objective.X.columns)), noise).weights


def _loose_if_large(objective: BlockedObjective) -> float:
    """Digits cost passes over the data here, so large fits stop once they are well within 1e-8."""
    return 1e-14 if objective.X.raw.cells < 1_000_000 and objective.X.rows < 20_000 else 5e-9
