"""Newton's method: jump to the minimum of the quadratic that matches the objective here, and repeat."""

from dataclasses import replace

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.solvers import choice
from pipeline.model.solvers.blocked import BlockedObjective, Point, Solution
from pipeline.model.solvers.curvature import Exact, Orthogonal, Sampled
from pipeline.model.solvers.identical import merge_identical
from pipeline.model.solvers.implicit import Implicit
from pipeline.model.solvers.lasso import lasso_step

MOST_STEPS = 200
SMALLEST_LOSS = 1e-3  # the tolerance is relative to the loss, which under separation heads for zero
SUFFICIENT_FALL = 1e-4  # of the fall that the gradient predicts; the usual choice for Armijo's rule
ROUNDING = 1 + 1e-15  # of a loss

# A fit that needs more of these has met a far value, and starts again as a careful one.
MOST_HALVINGS = 12  # of one step
MOST_FALSE_STOPS = 3  # steps that predict no gain although the gradient is not zero
MOST_TERMS = 1000  # in the size of a gradient's terms, which is below 1 in standard units
CAREFUL_HALVINGS = 200  # enough for values of 1e60

ROUGH_ROWS, ROUGH_ROWS_PER_COLUMN = 2000, 10  # the least that give a usable H for a rough start
ROUGHEST = 0.01  # tolerance; a start that is rougher than this saves no step


def auto(
    objective: BlockedObjective, guess: Floats | None, tolerance: float | None, final: bool = True
) -> Solution:
    """Newton's method with the cheapest curvature that suits the data's shape."""
    start = usable_start(objective, guess)
    if choice.sampled_hessian_pays(objective, final):
        curvature = Sampled(objective, choice.sample_rows(objective))
        if start is None:
            start = _rough_start(objective, curvature.sample)
        solution = newton(
            objective, start, curvature, tolerance or choice.default_tolerance(objective, final)
        )
        solution = _or_carefully(objective, solution, tolerance)
    else:
        solution = full_newton(objective, start or objective.at(objective.baseline()), tolerance, final)
    if guess is None:  # the history starts from zeros
        return solution._replace(losses=[objective.loss_at_zero, *solution.losses])
    return solution


def full_newton(
    objective: BlockedObjective, start: Point, tolerance: float | None, final: bool = True
) -> Solution:
    """Newton's method on the curvature of all the rows."""
    if choice.exact_hessian_pays(objective):
        solution = newton(objective, start, Exact(objective), tolerance or choice.BEFORE_EXACT_STEP)
        return _or_carefully(objective, solution, tolerance)
    stop = tolerance or choice.default_tolerance(objective, final, by_products=True)
    solution = _by_products(objective, start, stop)
    if solution.last_move is None and objective.size <= choice.MOST_WEIGHTS:  # they were too slow, or stalled
        reached = objective.at(solution.weights)
        rest = newton(objective, reached, Exact(objective), tolerance or choice.BEFORE_EXACT_STEP)
        solution = rest._replace(losses=solution.losses + rest.losses[1:])
    return _or_carefully(objective, solution, tolerance)


def _by_products(objective: BlockedObjective, start: Point, tolerance: float) -> Solution:
    budget, merged = choice.product_budget(objective), merge_identical(objective)
    if merged is None:
        return newton(objective, start, Implicit(objective, budget), tolerance)
    start = merged.objective.at(merged.gather(start.weights))
    curvature = Implicit(merged.objective, budget, merged.counts)
    return merged.scatter(newton(merged.objective, start, curvature, tolerance))


def usable_start(objective: BlockedObjective, guess: Floats | None) -> Point | None:
    """The guess, unless it is worse than ignoring the features. Out there the probabilities are all 0 or
    1, and the curvature, being 0, shows no way back."""
    if guess is None:
        return None
    with np.errstate(all="ignore"):
        start = objective.at(guess)
    return start if start.loss <= objective.baseline_loss else None


def newton(
    objective: BlockedObjective, here: Point, curvature: Exact | Implicit, tolerance: float
) -> Solution:
    losses, false_stops = [here.loss], 0
    # One row on the wrong side would cost at least log 2 times its sample weight.
    all_right = SMALLEST_LOSS * objective.sample_weight.min() if objective.separable else 0
    for _ in range(MOST_STEPS):
        if here.loss < all_right:  # then larger weights are always better, and there is no optimum
            return Solution(here.weights, losses, False, last_move=here.weights)
        curvature.move_to(here)
        if objective.l1 is None:
            move = -curvature.solve(here.gradient)
            move -= objective.family.redundant(move)
        else:
            move = lasso_step(here, curvature, objective.l1)
        # The fall that the gradient predicts. Near the optimum, half of it is all there is left to gain.
        predicted = -float(np.vdot(here.gradient, move))
        predicted += objective.l1_penalty(here.weights) - objective.l1_penalty(here.weights + move)
        negligible = 2 * tolerance * max(here.loss, SMALLEST_LOSS)
        if abs(predicted) <= negligible:
            if _is_stationary(objective, here, negligible):
                weights = _last_step(objective, here, move, negligible)
                return Solution(weights, losses, True, last_move=move)
            false_stops += 1
        there = _line_search(objective, here, move, predicted)
        if there is None:
            break
        here = there
        losses.append(here.loss)
        if curvature.exhausted or (false_stops > MOST_FALSE_STOPS and not objective.careful):
            break
    return Solution(here.weights, losses, False)


def _is_stationary(objective: BlockedObjective, here: Point, negligible: float) -> bool:
    """Whether the gradient is as small as a negligible gain implies.

    In standard units no column's curvature exceeds 1 + l2, so gradient^2 / (1 + l2) never exceeds the
    predicted fall. A far value breaks that: its one row's curvature makes every step tiny, and so the
    gain, until the row is fitted and its curvature is gone. A gradient is also as good as zero if it is
    that small beside the terms that it is the sum of.
    """
    gradient = np.abs(here.gradient)
    if objective.l1 is not None:
        moving = np.abs(here.gradient + objective.l1 * np.sign(here.weights))
        gradient = np.where(here.weights == 0, gradient - objective.l1, moving)
    allowed = np.sqrt(negligible)
    large = gradient > allowed * np.sqrt(1 if objective.l2 is None else 1 + objective.l2)
    if not large.any():
        return True
    terms = objective.gradient_terms(here.weights)
    if not objective.careful:
        terms = np.minimum(terms, MOST_TERMS)
    return bool((gradient <= allowed * terms)[large].all())


def _last_step(objective: BlockedObjective, here: Point, move: Floats, negligible: float) -> Floats:
    """It adds digits for free. But a far value can turn even so small a step into a large loss."""
    weights = here.weights + move
    if (objective.careful or objective.outlying) and not objective.loss(weights) <= here.loss + negligible:
        return here.weights
    return weights


def _line_search(objective: BlockedObjective, here: Point, move: Floats, predicted: float) -> Point | None:
    """Halve the move until the loss falls by a fair part of what was predicted (Armijo's rule)."""
    if not predicted > 0:
        return None
    for halvings in range(CAREFUL_HALVINGS if objective.careful else MOST_HALVINGS):
        length = 0.5**halvings
        there = objective.at(here.weights + length * move)
        if there.loss <= here.loss * ROUNDING - SUFFICIENT_FALL * length * predicted:
            return there
    return None


def _or_carefully(objective: BlockedObjective, solution: Solution, tolerance: float | None) -> Solution:
    """If the quick way failed, start again with no sample, no single precision and no rounded errors."""
    if solution.converged or solution.last_move is not None or objective.careful:
        return solution
    objective = replace(objective, careful=True)
    curvature: Exact | Implicit
    if objective.size > choice.MOST_WEIGHTS:
        curvature = Implicit(objective)
    elif objective.l1 is None and objective.X.raw.mostly_full():
        curvature = Orthogonal(objective)
    else:  # another basis would lose the zeros, of l1's weights or of the data
        curvature = Exact(objective)
    start = objective.at(objective.baseline())
    return newton(objective, start, curvature, tolerance or choice.BEFORE_EXACT_STEP)


def _rough_start(objective: BlockedObjective, sample: BlockedObjective) -> Point:
    """Near the optimum of a sample, for the price of about one pass over all the rows."""
    noise = sample.size / sample.X.rows  # how far the sample's optimum is from the true one, in loss
    start = sample.at(objective.baseline())
    if sample.X.raw.mostly_full():
        rows = max(ROUGH_ROWS, ROUGH_ROWS_PER_COLUMN * sample.X.columns)
        rough = newton(sample, start, Sampled(sample, rows), noise)
    else:  # rare columns would keep a smaller sample from being small
        rough = newton(sample, start, Implicit(sample), min(noise, ROUGHEST))
    return usable_start(objective, rough.weights) or objective.at(objective.baseline())
