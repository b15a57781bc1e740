"""Fits on plain arrays."""

import numpy as np

from pipeline.model.family import family_for
from pipeline.model.fit import fit
from pipeline.model.outcomes import Outcomes
from pipeline.model.problem import Problem
from pipeline.model.settings import Settings
from pipeline.model.solvers.matrix import Matrix


def random_problem(rows=400, columns=5, classes=2, seed=0):
    """0 classes gives amounts."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    z = X @ random.normal(size=(columns, max(1, classes))) / np.sqrt(columns)
    z += random.gumbel(size=z.shape)
    return X, z.argmax(axis=1) if classes else z[:, 0]


def problem_of(X, y, classes=2, weights=None):
    matrix = Matrix(X) if isinstance(X, np.ndarray) else Matrix(np.empty((len(y), 0)), X)
    return Problem(matrix, Outcomes(y, family_for(classes), weights), np.full(X.shape[1], np.nan))


def fitted(X, y, classes=2, weights=None, start=None, final=True, **settings):
    return fit(problem_of(X, y, classes, weights), Settings(**settings), start, final)


def objective_at(X, y, weights, bias, l2):
    """The summed log loss of two classes, and a penalty on the unscaled weights."""
    z = X @ weights + bias
    return np.logaddexp(0, np.where(y == 1, -z, z)).sum() + l2 * weights @ weights / 2
