"""How sure each weight is."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pipeline import limits
from pipeline.arrays import Floats
from pipeline.model.duplicates import find_duplicates
from pipeline.model.family import Gaussian
from pipeline.model.fit import Fit
from pipeline.model.solvers.blocked import BlockedObjective
from pipeline.model.solvers.curvature import unit_diagonal
from pipeline.model.solvers.hessian import hessian, pin_class_sums
from pipeline.parallel import one_blas_thread

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Inference:
    errors: Floats | None  # standard errors in own units, the bias first; NaN where a weight is arbitrary
    duplicates: list[list[int]]  # sets of columns of which one is a mix of the others; -1 is the bias
    covariance_factor: Floats | None = None  # F, shaped (any, *errors.shape): the covariance is F' F
    degrees_of_freedom: float | None = None  # of the residuals, for amounts: their intervals use Student's t


def infer(fit: Fit, rows: float) -> Inference:
    """`rows` counts the training rows by their weights."""
    objective, scaling = fit.objective, fit.objective.X.scaling
    if objective.size > limits.INFERENCE_TERMS:
        return Inference(None, [])
    with one_blas_thread():
        if not fit.converged or fit.of_median or objective.l1 is not None:
            plain = replace(objective, family=Gaussian(), l2=None)  # its Hessian is X' X
            return Inference(None, find_duplicates(hessian(plain, np.zeros(plain.shape)), scaling).sets)
        H = hessian(replace(objective, l2=None), fit.solution.weights)
        by_class = H.reshape(2 * (objective.outputs, objective.X.columns))
        duplicates, flat = find_duplicates(np.einsum("kikj->ij", by_class), scaling)
        factor = _covariance_factor(objective, H, flat)

    variance, freedom = 1.0, None
    if not objective.family.classes:  # the noise in amounts has a size of its own, which the residuals tell
        shrinkage = 0 if objective.l2 is None else float((factor**2 * objective.l2).sum())
        freedom = rows - (objective.size - len(flat) - shrinkage)
        if freedom < 1:
            return Inference(None, duplicates)
        variance = 2 * fit.loss * rows / freedom
    weights, bias = scaling.to_own_units(factor * math.sqrt(variance / rows))
    factor = scaling.with_bias(bias, weights)
    errors = np.linalg.norm(factor, axis=0)
    if objective.l2 is None:
        for column in {column for columns in duplicates for column in columns}:
            errors[..., column + scaling.bias] = np.nan
    return Inference(errors, duplicates, factor, freedom)


def p_value(z: float, degrees_of_freedom: float | None = None) -> float:
    """The chance that a standard normal, or else Student's t, lands further from zero than z."""
    if degrees_of_freedom is None:
        return math.erfc(abs(z) / math.sqrt(2))
    from scipy.special import stdtr

    return 2 * float(stdtr(degrees_of_freedom, -abs(z)))


def critical_value(degrees_of_freedom: float | None = None) -> float:
    """How many standard errors a 95% interval reaches to each side."""
    if degrees_of_freedom is None:
        return Z_95
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))


def _covariance_factor(objective: BlockedObjective, H: Floats, flat: Floats) -> Floats:
    """F such that F' F is the inverse of the objective's Hessian, given that of the loss alone.

    Where the data say nothing, as of raising all of a category's levels and lowering the bias to match,
    only the penalty decides, and always the same way. That is no doubt about the weights, so those `flat`
    directions are left out.
    """
    outputs, columns = objective.outputs, objective.X.columns
    if objective.l2 is not None:
        H = H + np.diag(np.tile(objective.l2, outputs))
    if len(flat):
        # The penalty keeps the weights where fixed' w = 0. Curvature across that makes H invertible.
        units = np.sqrt(H.diagonal().reshape(outputs, columns).mean(axis=0))
        units = np.where(units > 0, units, 1)
        penalty = units**2 if objective.l2 is None else objective.l2
        fixed = np.linalg.qr((flat * penalty / units).T).Q * units[:, None]
        H = H + np.kron(np.eye(outputs), fixed @ fixed.T)
    H, all_units = unit_diagonal(pin_class_sums(H, objective))
    H.flat[:: len(H) + 1] = 1 + len(H) * np.finfo(float).eps  # more than rounding can take away
    factor = (np.linalg.inv(np.linalg.cholesky(H)) / all_units).reshape(len(H), *objective.shape)
    if len(flat):
        factor -= (factor @ fixed) @ np.linalg.solve(flat @ fixed, flat)
    return np.asarray(factor - objective.family.redundant(factor))
