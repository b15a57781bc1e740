"""L-BFGS, from SciPy, on our objective."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.solvers.blocked import BlockedObjective, Point, Solution


def lbfgs(objective: BlockedObjective, start: Point, tolerance: float | None) -> Solution:
    """As with gradient descent, whether it reached the optimum is for the caller to find out."""
    from scipy.optimize import minimize

    weights = start.weights
    # L-BFGS starts out as if all columns curved alike, so strong penalties are scaled away.
    units = np.ones(1) if objective.l2 is None else np.sqrt(1 + 4 * objective.l2)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        point = objective.at(flat.reshape(weights.shape) / units)
        return point.loss, (point.gradient / units).ravel()

    losses = [start.loss]
    result = minimize(
        loss_and_gradient,
        (weights * units).ravel(),
        jac=True,
        method="L-BFGS-B",
        callback=lambda intermediate_result: losses.append(float(intermediate_result.fun)),
        options={"ftol": (tolerance or 0) / 100, "gtol": 1e-10, "maxiter": 10_000, "maxcor": 20},
    )
    return Solution(result.x.reshape(weights.shape) / units, losses, False)
