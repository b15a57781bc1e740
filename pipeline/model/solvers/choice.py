"""Which curvature suits the data's shape, and how many digits are worth their cost.

None of this changes the optimum. Costs are counted in products with the Hessian H, one of which reads the
data twice.
"""

from pipeline.model.solvers.blocked import BlockedObjective

FEW_WEIGHTS = 400  # H is then solved in a few milliseconds, whatever the data
MOST_WEIGHTS = 2500  # beyond this H takes more than 50 MB, and is never formed
PRODUCTS_PER_FIT = 70  # that conjugate gradients typically need; l1 needs twice as many
SOLVE_SPEED = 10  # cells of H that BLAS factors in the time that a product takes to read one of the data
PASSES_OVER_H = 20  # to scale, correct and copy it during a fit

ROWS_PER_COLUMN = 40  # a sample needs this many to give H within about a third
MOST_ROWS_PER_COLUMN = 3000  # with this many H is right to 4%, and more would save no step
SAMPLE_PASSES = 3  # a sample's H may cost as many passes over the data as a good H saves
ROW_OVERHEAD = 20  # drawing and scaling a sample's row costs as much as this many passes over a row
WEIGHTS_PER_PASS = 8  # and its part of H costs one more pass for every so many weights

LARGE_CELLS, LARGE_ROWS = 1_000_000, 20_000  # from here on, a pass over the data is long enough to notice
LAST_DIGITS = 1e-14  # of the loss
ENOUGH_DIGITS = 5e-9  # with room to spare for the 1e-8 that the docs promise
BEFORE_EXACT_STEP = 1e-9  # a step with the exact H squares the error, which leaves none


def exact_hessian_pays(objective: BlockedObjective) -> bool:
    """Whether a fresh H at every step costs less than the many products of conjugate gradients."""
    raw, weights = objective.X.raw, objective.size
    if objective.family.quadratic and _one_hessian_pays(objective):
        return True
    # H may hold twice as many numbers as dense data. Sparse products are cheaper, and H no smaller.
    allowance = 2 if raw.sparse is None else 0.1
    small_enough = weights**2 <= allowance * raw.cells * objective.outputs
    return weights <= FEW_WEIGHTS or (weights <= MOST_WEIGHTS and small_enough)


def sampled_hessian_pays(objective: BlockedObjective) -> bool:
    """Whether to form H once, from a sample, and correct it from then on."""
    if objective.family.quadratic:  # one exact H reaches the optimum in one step
        return False
    return len(objective.blocks) > 1 if exact_hessian_pays(objective) else _one_hessian_pays(objective)


def _one_hessian_pays(objective: BlockedObjective) -> bool:
    raw, weights = objective.X.raw, objective.size
    product = max(1, raw.cells * objective.outputs)
    forming = 2 * product / raw.rows + PASSES_OVER_H * weights**2 / product
    solving = weights**3 / SOLVE_SPEED / product
    budget = PRODUCTS_PER_FIT if objective.l1 is None else 2 * PRODUCTS_PER_FIT
    return weights <= MOST_WEIGHTS and forming + solving <= budget


def sample_rows(objective: BlockedObjective) -> int:
    """How many rows to measure H on."""
    columns = objective.X.columns
    affordable = SAMPLE_PASSES * objective.X.rows // (ROW_OVERHEAD + objective.size // WEIGHTS_PER_PASS)
    return max(ROWS_PER_COLUMN * columns, min(affordable, MOST_ROWS_PER_COLUMN * columns))


def default_tolerance(objective: BlockedObjective, final: bool) -> float:
    """For steps with an approximate H, where each digit costs passes over the data."""
    large = objective.X.raw.cells >= LARGE_CELLS or objective.X.rows >= LARGE_ROWS
    return LAST_DIGITS if final and not large else ENOUGH_DIGITS
