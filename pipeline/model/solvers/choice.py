"""Which curvature suits the data's shape, and how many digits are worth their cost.

None of this changes the optimum. Costs are counted in products with the Hessian H, one of which reads the
data twice.
"""

import math

from pipeline.model.solvers.blocked import BlockedObjective

FEW_WEIGHTS = 400  # H is then solved in a few milliseconds, whatever the data
MOST_WEIGHTS = 2500  # beyond this H takes more than 50 MB, and is never formed
DATA_PER_HESSIAN = 10  # a product reads this many times as many cells as H has, or H is too dear
PRODUCTS_PER_FIT = 70  # that conjugate gradients typically need; l1 needs twice as many
STEPS_PER_FIT = 5  # that Newton's method typically needs with the exact H
BLAS_SPEED = 10  # multiplications in forming or solving H that take as long as one cell of a product
PASSES_OVER_H = 20  # to scale, correct and copy it during a fit

ROWS_PER_COLUMN = 40  # a sample needs this many to give H within about a third
MOST_ROWS_PER_COLUMN = 3000  # with this many H is right to 4%, and more would save no step
SAMPLE_PASSES = 3  # a sample's H may cost as many passes over the data as a good H saves
ROW_OVERHEAD = 20  # drawing and scaling a sample's row costs as much as this many passes over a row
WEIGHTS_PER_PASS = 8  # and its part of H costs one more pass for every so many weights

LARGE_CELLS, LARGE_ROWS = 1_000_000, 20_000  # from here on, a pass over the data is long enough to notice
LARGE_ROWS_FOR_PRODUCTS = 5_000  # conjugate gradients spend several passes on a digit, not one
LAST_DIGITS = 1e-14  # of the loss
ENOUGH_DIGITS = 5e-9  # with room to spare for the 1e-8 that the docs promise
BEFORE_EXACT_STEP = 1e-9  # a step with the exact H squares the error, which leaves none


def exact_hessian_pays(objective: BlockedObjective) -> bool:
    """Whether a fresh H at every step is better than the many products of conjugate gradients."""
    weights = objective.size
    if weights <= FEW_WEIGHTS or weights > MOST_WEIGHTS:
        return weights <= FEW_WEIGHTS
    if objective.family.quadratic and _one_hessian_pays(objective):
        return True
    if objective.l2 is None and objective.X.raw.sparse is None:
        # No penalty bounds the products that a solve may need, so H is used unless it is mostly null.
        return bool(objective.X.columns <= 2 * objective.X.rows)
    return DATA_PER_HESSIAN * weights**2 <= _product_cells(objective)


def sampled_hessian_pays(objective: BlockedObjective, final: bool) -> bool:
    """Whether to form H once, from a sample, and correct it from then on."""
    if objective.family.quadratic:  # one exact H gives every digit in one step, but a fold needs only some
        forming = objective.X.rows * objective.size**2 / BLAS_SPEED
        if final or forming <= STEPS_PER_FIT * _product_cells(objective):
            return False
    return len(objective.blocks) > 1 if exact_hessian_pays(objective) else _one_hessian_pays(objective)


def product_budget(objective: BlockedObjective) -> float:
    """When to give up conjugate gradients: once they have cost as much as a whole fit with H would."""
    if objective.size > MOST_WEIGHTS:
        return math.inf
    multiplications: int = objective.size**3 + objective.X.rows * objective.size**2
    return STEPS_PER_FIT * multiplications / BLAS_SPEED / _product_cells(objective)


def _one_hessian_pays(objective: BlockedObjective) -> bool:
    weights, product = objective.size, _product_cells(objective)
    forming = 2 * product / objective.X.rows  # each pair of a row's cells, against each cell
    handling = (PASSES_OVER_H * weights**2 + weights**3 / BLAS_SPEED) / product
    budget = PRODUCTS_PER_FIT if objective.l1 is None else 2 * PRODUCTS_PER_FIT
    return weights <= MOST_WEIGHTS and forming + handling <= budget


def _product_cells(objective: BlockedObjective) -> int:
    return max(1, objective.X.raw.cells * objective.outputs)


def sample_rows(objective: BlockedObjective) -> int:
    """How many rows to measure H on."""
    columns = objective.X.columns
    affordable = SAMPLE_PASSES * objective.X.rows // (ROW_OVERHEAD + objective.size // WEIGHTS_PER_PASS)
    return max(ROWS_PER_COLUMN * columns, min(affordable, MOST_ROWS_PER_COLUMN * columns))


def default_tolerance(objective: BlockedObjective, final: bool, by_products: bool = False) -> float:
    """For steps with an approximate H, where each digit costs passes over the data."""
    large_rows = LARGE_ROWS_FOR_PRODUCTS if by_products else LARGE_ROWS
    large = objective.X.raw.cells >= LARGE_CELLS or objective.X.rows >= large_rows
    return LAST_DIGITS if final and not large else ENOUGH_DIGITS
