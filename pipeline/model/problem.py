"""A training set, and the objective that some settings make of it."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.model.family import Gaussian
from pipeline.model.outcomes import Outcomes
from pipeline.model.scaling import learn_scaling
from pipeline.model.settings import Settings
from pipeline.model.solvers.blocked import BlockedObjective
from pipeline.model.solvers.matrix import Matrix, Scaled

WORKING_ROWS = 1000  # Newton's method and L-BFGS need only roughly standard units


@dataclass(frozen=True)
class Problem:
    X: Matrix
    outcomes: Outcomes
    preset: Floats  # each column's scale, or NaN where it is to be learned
    penalty_groups: Ints | None = None  # each column's group, which shares a penalty under `l2: auto`

    def take(self, rows: Ints) -> "Problem":
        return replace(self, X=self.X.take(rows), outcomes=self.outcomes.take(rows))

    def objective(self, settings: Settings, l2: float) -> BlockedObjective:
        X, outcomes = self.X, self.outcomes
        descending = settings.solver == "gradient_descent"
        chosen, outlying = learn_scaling(settings.scale, X, outcomes.weights, settings.bias, self.preset)
        # The solver may work in other units than the chosen ones, which then live on in the penalty.
        working = chosen
        if descending and outlying:  # one rate serves all columns, and a far value would force it to 0
            working, _ = learn_scaling(
                "standard", X, outcomes.weights, settings.bias, self.preset, robust=False
            )
        elif settings.scale != "standard" and not descending:
            some = Matrix(X.dense[:: max(1, X.rows // WORKING_ROWS)], X.sparse)
            working, _ = learn_scaling("standard", some, None, settings.bias, self.preset)
        ratio = working.with_bias(0.0, chosen.scale / working.scale)
        total = outcomes.total
        sample_weight = (
            np.broadcast_to(1 / total, X.rows) if outcomes.weights is None else outcomes.weights / total
        )
        y, y_shift, y_scale = _standard_targets(outcomes, centred=settings.bias and not descending)
        return BlockedObjective(
            Scaled(X, working),
            y,
            sample_weight,
            outcomes.family if outcomes.family.classes else Gaussian(),
            l2 / total * ratio**2 if l2 else None,
            settings.l1 / y_scale / total * ratio if settings.l1 else None,
            y_shift,
            y_scale,
            outlying,
        )


def _standard_targets(outcomes: Outcomes, centred: bool) -> tuple[Floats, float, float]:
    """Amounts are fitted in standard units, so that tolerances mean the same for cents and for billions."""
    y = outcomes.y
    if outcomes.family.classes:
        return y, 0.0, 1.0
    size = float(np.abs(y).max()) or 1.0  # dividing by it first keeps the squares in range
    mean = float(np.average(y / size, weights=outcomes.weights))
    deviation = float(np.sqrt(np.average((y / size - mean) ** 2, weights=outcomes.weights))) or 1.0
    shift, scale = mean * size if centred else 0.0, deviation * size
    return (y - shift) / scale, shift, scale
