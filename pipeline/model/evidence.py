"""Set one penalty for each group of weights, by the evidence that the training rows give for it.

A penalty says that a group's weights were drawn from a normal distribution, of variance
dispersion / penalty. The evidence is the probability of the rows under that belief.
It is highest where (MacKay's update)

    penalty = dispersion * effective parameters / sum of squared weights,

so Newton steps on the weights take turns with that update. No row is held out. A weight counts as one
effective parameter if the rows settle it, and as none if the penalty does: 1 - penalty * inverse(H)_jj.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.model.family import Family
from pipeline.model.solvers.matrix import Matrix
from pipeline.parallel import parallel_map, split

FIRST_PENALTY = 10.0  # strong enough that the first steps cannot run away on separable rows
PENALTY_RANGE = (1e-4, 1e8)
ROUNDS = 4  # a fixed number, so that a small change of the data makes a small change of the result
STEPS_PER_ROUND = 3  # X' W X is the costly part and changes slowly, so it serves more than one step
MOST_INVERTED = 1500  # columns whose part of H is inverted; for the rest, see `_estimated_variances`
PULL = 1.0  # each group is given this many imagined weights of the size that is usual in its kind
ROWS_PER_THREAD = 2000


@dataclass(frozen=True)
class GroupedProblem:
    X: Matrix  # scaled, and with its column of ones if there is a bias
    y: Floats
    row_weights: Floats  # 1 for an ordinary row
    family: Family
    groups: Ints  # of each column, numbered from 0; -1 for the bias
    relative: Floats  # each column's penalty is its group's times this; 0 for the bias

    def sum_by_group(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.groups + 1, values)[1:], np.float64)

    def times(self, weights: Floats) -> Floats:
        return self.X.times(weights.astype(self.X.dense.dtype)).astype(np.float64)

    def transposed_times(self, values: Floats) -> Floats:
        return self.X.transposed_times(values.astype(self.X.dense.dtype)).astype(np.float64)


class Curvature(NamedTuple):
    """X' W X, whole for the columns of the narrowest groups and as a diagonal for the others.

    Many classes share one W, the mean of theirs, and so cost no more than two."""

    of_rows: Floats  # W
    inverted: Ints  # the narrow groups' columns
    narrow: Matrix  # those columns of X
    gram: Floats
    diagonal: Floats  # of every column


class Posterior(NamedTuple):
    weights: Floats
    z: Floats
    penalties: Floats  # of each group
    parameters: Floats  # the effective number in each group
    dispersion: float  # the variance of an amount about its prediction; 1 for classes
    curvature: Curvature
    root: Floats  # R' R is the inverse of H on the inverted columns


def maximise_evidence(
    problem: GroupedProblem, weights: Floats, penalties: Floats, rounds: int = ROUNDS
) -> Posterior:
    """Improve on these weights and penalties."""
    family, z = problem.family, problem.times(weights)
    inverted, narrow = _narrow_columns(problem)
    curvature = _curvature(problem, z, inverted, narrow)
    for step in range(rounds * STEPS_PER_ROUND):
        if step and step % STEPS_PER_ROUND == 0 and family.classes:  # that of amounts never changes
            curvature = _curvature(problem, z, inverted, narrow)
        hessian = _Hessian(problem, curvature, problem.relative * penalties[problem.groups])
        weights, z = _newton_step(problem, hessian, weights, z)
        parameters = free_outputs(family) * problem.sum_by_group(hessian.effective_parameters()).clip(0)
        dispersion = _dispersion(problem, z, parameters.sum())
        posterior = Posterior(weights, z, penalties, parameters, dispersion, curvature, hessian.root)
        penalties = _updated_penalties(problem, posterior)
    return posterior


def free_outputs(family: Family) -> int:
    """Only the differences between classes matter, so k of them have k - 1 free weights to a column."""
    return max(family.classes - 1, 1)


def _updated_penalties(problem: GroupedProblem, posterior: Posterior) -> Floats:
    """MacKay's update. A few weights say little about their own variance, so each group is pulled towards
    the others of its kind: single columns are one kind, and blocks of columns the other."""
    squares = problem.relative * (np.atleast_2d(posterior.weights) ** 2).sum(axis=0)
    squares = problem.sum_by_group(squares) / posterior.dispersion + 1e-30
    parameters = posterior.parameters + 1e-12
    alone = np.log(np.clip(parameters / squares, *PENALTY_RANGE))
    kinds = (problem.sum_by_group(np.ones(len(problem.groups))) > 1).astype(np.int64)
    votes = np.minimum(parameters, 1)  # one a group, but less from a group that the rows say nothing about
    usual = np.exp(np.bincount(kinds, votes * alone)[kinds] / np.bincount(kinds, votes)[kinds])
    return np.asarray(np.clip((parameters + PULL) / (squares + PULL / usual), *PENALTY_RANGE))


def _dispersion(problem: GroupedProblem, z: Floats, parameters: float) -> float:
    if problem.family.classes:
        return 1.0
    residual_degrees = max(problem.row_weights.sum() - parameters - (problem.groups < 0).sum(), 1)
    return max(float(problem.row_weights @ (z - problem.y) ** 2 / residual_degrees), 1e-12)


def _narrow_columns(problem: GroupedProblem) -> tuple[Ints, Matrix]:
    X = problem.X
    if X.columns <= MOST_INVERTED:
        return np.arange(X.columns), X
    widths = np.bincount(problem.groups + 1)
    order = np.argsort(widths, kind="stable")
    fitting = order[np.cumsum(widths[order]) <= MOST_INVERTED]
    columns = np.flatnonzero(np.isin(problem.groups + 1, fitting))
    sparse_columns = columns[columns >= X.split] - X.split
    sparse = X.sparse[:, sparse_columns] if X.sparse is not None and len(sparse_columns) else None
    return columns, Matrix(X.dense[:, columns[columns < X.split]], sparse)


def _curvature(problem: GroupedProblem, z: Floats, inverted: Ints, narrow: Matrix) -> Curvature:
    X, family = problem.X, problem.family
    of_rows = problem.row_weights * np.atleast_2d(family.curvature(z)).sum(axis=0) / free_outputs(family)
    parts = split(X.rows, min(8, 1 + X.rows // ROWS_PER_THREAD))
    grams = parallel_map(lambda rows: narrow.take(rows).gram(of_rows[rows]), parts)
    gram = sum(grams, np.zeros((narrow.columns, narrow.columns)))
    diagonal = gram.diagonal() if narrow is X else X.squared().transposed_times(of_rows)
    return Curvature(of_rows, inverted, narrow, gram, diagonal)


class _Hessian:
    """H = X' W X + diag(ridge)."""

    def __init__(self, problem: GroupedProblem, curvature: Curvature, ridge: Floats) -> None:
        from scipy.linalg import cholesky, get_lapack_funcs

        self.problem, self.curvature, self.ridge = problem, curvature, ridge
        # Rounding can take X' W X just below zero where columns repeat one another.
        rounding = (
            np.finfo(problem.X.dense.dtype).eps * max(len(curvature.inverted), 100) * curvature.diagonal
        )
        self.padded_ridge = ridge + rounding + 1e-12
        narrow = curvature.gram.astype(problem.X.dense.dtype, order="F")
        narrow[np.diag_indices_from(narrow)] += self.padded_ridge[curvature.inverted]
        factor = cholesky(narrow, lower=True, overwrite_a=True, check_finite=False)
        invert = get_lapack_funcs("trtri", [factor])
        self.root: Floats = invert(factor, lower=True, overwrite_c=True)[0] if len(factor) else factor

    def solve(self, vector: Floats, z: Floats | None, tolerance: float) -> Floats:
        """H x = vector, by conjugate gradients: with the family's own W at z, or else the shared one."""
        from scipy.sparse.linalg import LinearOperator, cg

        problem, curvature, shape = self.problem, self.curvature, vector.shape
        response = None if z is None else problem.family.curvature_times(z, problem.row_weights)

        def times(flat: Floats) -> Floats:
            change = problem.times(flat.reshape(shape))
            errors = response(change) if response else curvature.of_rows * change
            return np.ravel(problem.transposed_times(errors) + self.ridge * flat.reshape(shape))

        def roughly_solved(flat: Floats) -> Floats:
            x = flat.reshape(shape) / (curvature.diagonal + self.padded_ridge)
            narrow = flat.reshape(shape)[..., curvature.inverted].astype(self.root.dtype)
            x[..., curvature.inverted] = narrow @ self.root.T @ self.root
            return np.ravel(x)

        size = (vector.size, vector.size)
        H, M = LinearOperator(size, times, dtype=float), LinearOperator(size, roughly_solved, dtype=float)
        return np.asarray(cg(H, vector.ravel(), rtol=tolerance, maxiter=50, M=M)[0]).reshape(shape)

    def effective_parameters(self) -> Floats:
        """Of each column. Those of the narrow groups leave out their overlap with the wide ones."""
        inverted, whole = self.curvature.inverted, len(self.curvature.inverted) == len(self.ridge)
        variances = np.empty(len(self.ridge)) if whole else self._estimated_variances()
        variances[inverted] = np.einsum("ij,ij->j", self.root, self.root)
        return np.asarray(1 - self.padded_ridge * variances)

    def _estimated_variances(self) -> Floats:
        """Hutchinson's estimate: for random signs v, v * inverse(H) v is the diagonal on average. It is
        poor for one column and good for a wide group's sum, which is all that the update needs."""
        signs = np.random.default_rng(0).choice([-1.0, 1.0], len(self.ridge))
        signs[self.curvature.inverted] = 0
        roots = np.sqrt(self.padded_ridge)
        return np.asarray(signs / roots * self.solve(signs * roots, None, 0.05))


def _newton_step(
    problem: GroupedProblem, hessian: _Hessian, weights: Floats, z: Floats
) -> tuple[Floats, Floats]:
    family, ridge = problem.family, hessian.ridge

    def objective(weights: Floats, z: Floats) -> float:
        return float(problem.row_weights @ family.loss(z, problem.y) + (ridge * weights**2).sum() / 2)

    gradient = problem.transposed_times(problem.row_weights * (family.mean(z) - problem.y)) + ridge * weights
    move = -hessian.solve(gradient, z, 0.1)
    change, before = problem.times(move), objective(weights, z)
    for length in 0.5 ** np.arange(20):
        if objective(weights + length * move, z + length * change) <= before:
            return weights + length * move, z + length * change
    return weights, z
