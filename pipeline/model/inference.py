"""How sure each weight is, and which columns duplicate one another."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline import limits
from pipeline.arrays import Floats
from pipeline.model.family import Binomial
from pipeline.model.fit import Fit
from pipeline.model.solvers.blocked import BlockedObjective
from pipeline.model.solvers.curvature import unit_diagonal
from pipeline.model.solvers.hessian import hessian, pin_class_sums
from pipeline.parallel import one_blas_thread

Z_95 = 1.959963984540054
FLAT = 1e-11  # of a matrix with a unit diagonal, an eigenvalue this small is a zero


class Inference(NamedTuple):
    errors: Floats | None  # standard errors in own units, the bias first; NaN where a weight is arbitrary
    duplicates: list[list[int]]  # sets of columns of which one is a mix of the others; -1 is the bias


def infer(fit: Fit, rows: float) -> Inference:
    objective = fit.objective
    if math.prod(objective.shape) > limits.INFERENCE_TERMS:
        return Inference(None, [])
    with one_blas_thread():
        H = hessian(objective, fit.solution.weights) if fit.converged else None
        duplicates = _duplicates(objective, H)
        if H is None or objective.l1 is not None:
            return Inference(None, duplicates)
        errors = _standard_errors(objective, H, rows)
    if objective.l2 is None:
        for column in {column for columns in duplicates for column in columns}:
            errors[..., column + objective.X.scaling.bias] = np.nan
    return Inference(errors, duplicates)


def p_value(z: float) -> float:
    """The chance that a standard normal lands further from zero than z."""
    return math.erfc(abs(z) / math.sqrt(2))


def _standard_errors(objective: BlockedObjective, H: Floats, rows: float) -> Floats:
    """The weights' covariance is the inverse of the summed loss's Hessian."""
    H, units = unit_diagonal(pin_class_sums(H * rows, objective))
    values, vectors = np.linalg.eigh(H)
    kept = values > FLAT
    # Each row of `spread` is an independent wobble of the weights; together they make the covariance.
    spread = (vectors[:, kept] / np.sqrt(values[kept]) / units[:, None]).T.reshape(-1, *objective.shape)
    if objective.l2 is not None:
        # Where the data say nothing, as of raising all of a category's levels and lowering the bias to
        # match, only the penalty decides, and always the same way. That is no doubt about the weights.
        flat = spread.reshape(len(spread), -1)
        from_penalty, turns = np.linalg.eigh(
            (flat * np.tile(objective.l2 * rows, objective.outputs)) @ flat.T
        )
        spread = (turns[:, from_penalty < 1 - 1e-6].T @ flat).reshape(-1, *objective.shape)
    if objective.outputs > 1:
        spread = spread - spread.mean(axis=1, keepdims=True)
    scaling = objective.X.scaling
    slopes, bias = scaling.to_own_units(spread)
    errors: Floats = np.sqrt((scaling.with_bias(bias, slopes) ** 2).sum(axis=0))
    return errors


def _duplicates(objective: BlockedObjective, H: Floats | None) -> list[list[int]]:
    """Take the columns in order, and find each one that the earlier ones explain in full."""
    columns, scaling = objective.X.columns, objective.X.scaling
    if H is None:
        gram = hessian(
            replace(objective, y=np.zeros(objective.X.rows), family=Binomial(), l2=None), np.zeros(columns)
        )
    else:
        gram = H[:columns, :columns] - (0 if objective.l2 is None else np.diag(objective.l2))
    gram, units = unit_diagonal(np.where(np.abs(gram) > 1e-18, gram, 0))
    # Row j of `mixes` is the mix of columns that gives column j's part that no earlier column has.
    mixes, found = np.zeros_like(gram), []
    for column in range(columns):
        overlaps = mixes[:column, :column] @ gram[:column, column]
        mix = np.append(-overlaps @ mixes[:column, :column], 1.0)
        left = gram[column, column] - overlaps @ overlaps
        if left > 10 * FLAT:
            mixes[column, : column + 1] = mix / np.sqrt(left)
        else:
            weights = np.pad(np.where(np.abs(mix) > 1e-5, mix, 0), (0, columns - len(mix))) / units
            slopes, bias = scaling.to_own_units(weights)
            needs_bias = abs(bias) > 1e-6 * np.abs(weights).max()
            found.append([-1] * bool(needs_bias) + np.flatnonzero(slopes).tolist())
    return found
