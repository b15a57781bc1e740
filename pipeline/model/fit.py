"""Fit a model: scale, solve, check the result, and return it in the columns' own units."""

import math
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from pipeline.arrays import Floats
from pipeline.errors import InputError
from pipeline.model.descent import descend, starting_weights
from pipeline.model.family import Laplace
from pipeline.model.median import fit_median
from pipeline.model.penalty import tune_penalties
from pipeline.model.problem import Problem
from pipeline.model.scaling import Outlying
from pipeline.model.separation import separating_columns
from pipeline.model.settings import Settings
from pipeline.model.solvers.blocked import BlockedObjective, Coefficients, Solution
from pipeline.model.solvers.history import gradient_descent
from pipeline.model.solvers.lbfgs import lbfgs
from pipeline.model.solvers.matrix import Matrix
from pipeline.model.solvers.newton import auto, full_newton, usable_start
from pipeline.parallel import one_blas_thread

__all__ = ["Coefficients", "Fit", "fit"]

CONVERGED = 1e-8  # how far above the lowest loss gradient descent and L-BFGS may stop
NO_ROWS = 1e-10  # a class's part of the weight, if it is only rounding


@dataclass(frozen=True)
class Fit:
    objective: BlockedObjective
    first_weights: Floats  # in the objective's units, as the solution's are
    solution: Solution
    l2: float
    lowest: float  # the loss that there is to reach, in the solution's units
    separating: tuple[int, ...]  # columns whose weights can grow for ever, each time lowering the loss
    of_median: bool = False  # then the solution's losses are of absolute errors, and not the objective's

    @property
    def outlying(self) -> Outlying:
        """For each column whose scale leaves out far values: how many rows have one, and the farthest."""
        return self.objective.outlying

    @property
    def coefficients(self) -> Coefficients:
        return self.objective.coefficients(self.solution.weights)

    @property
    def start(self) -> Coefficients:
        return self.objective.coefficients(self.first_weights)

    @property
    def converged(self) -> bool:
        return self.solution.converged and not self.separating

    @property
    def losses(self) -> list[float]:
        """With the penalty, at the start and after each step."""
        return [loss * self._loss_unit for loss in self.solution.losses]

    @property
    def optimum(self) -> float:
        return self.lowest * self._loss_unit

    @property
    def _loss_unit(self) -> float:
        return self.objective.y_scale if self.of_median else self.objective.y_scale**2

    @property
    def accuracies(self) -> list[float] | None:
        """Beside each loss, if gradient descent fitted classes."""
        return self.solution.accuracies if self.objective.family.classes else None

    @property
    def rate(self) -> float | None:
        """Gradient descent's last learning rate."""
        return self.solution.rate

    @property
    def loss(self) -> float:
        """The objective's, without the penalty."""
        objective = self.objective
        return objective.mean_loss(objective.logits(self.solution.weights)) * objective.y_scale**2

    def first_logits(self) -> Floats:
        """The training rows' z before the first step."""
        return self._logits(self.first_weights)

    def logits(self) -> Floats:
        """The training rows' z."""
        return self._logits(self.solution.weights)

    def _logits(self, weights: Floats) -> Floats:
        return self.objective.logits(weights) * self.objective.y_scale + self.objective.y_shift


def fit(problem: Problem, settings: Settings, start: Coefficients | None = None, final: bool = True) -> Fit:
    """`start` is a guess at the answer: it may change the time taken, and nothing else. A fit that is not
    `final`, such as a validation fold's, works out no more than its predictions and `converged` need."""
    with one_blas_thread():
        if settings.scale == "none":  # any other scale meets every cell anyway
            _check_finite(problem.X)
        for_newton = msgspec.structs.replace(settings, solver="auto")
        guess: Floats | None
        if settings.l2 == "auto":
            objective, guess, l2 = tune_penalties(problem, for_newton)
        else:
            objective, l2 = problem.objective(for_newton, settings.l2), settings.l2
            guess = _guess(objective, start)
        if settings.solver == "gradient_descent":
            return _by_descent(problem, settings, objective, l2, final)

        solution = best = _minimise(objective, settings, guess, final)
        if settings.solver == "lbfgs":
            # Only Newton's method can tell what is left to gain. It goes on where L-BFGS has stalled.
            best = auto(objective, solution.weights, None, final)
            if solution.losses[-1] - best.losses[-1] > (settings.tolerance or CONVERGED):
                solution = Solution(best.weights, solution.losses + best.losses[1:], False)
            solution = solution._replace(converged=best.converged)
        first = np.zeros(objective.shape)
        if isinstance(problem.outcomes.family, Laplace):
            median = fit_median(objective, best.weights, settings.tolerance)
            return Fit(objective, best.weights, median, l2, median.losses[-1], (), of_median=True)
        return _result(objective, first, solution, l2, best.losses[-1], separating_columns(objective, best))


def _by_descent(
    problem: Problem, settings: Settings, standard: BlockedObjective, l2: float, final: bool
) -> Fit:
    """Descent's path depends on the units, so it takes the objective in those that `scale` chooses."""
    objective = problem.objective(settings, 0.0)
    if standard.l2 is not None:
        ratio = standard.X.scaling.scale / objective.X.scaling.scale
        objective = replace(objective, l2=standard.l2 * objective.X.scaling.with_bias(0.0, ratio**2))
    first = starting_weights(settings.init, objective.shape, settings.seed)
    solution = gradient_descent(objective, first, settings.learning_rate, settings.steps, every_step=final)
    if not final and _still_falling(objective, solution):
        return _result(objective, first, solution, l2, math.nan, ())

    best = auto(standard, standard.weights_of(objective.coefficients(solution.weights)), None, final)
    optimum = best.losses[-1]
    solution = solution._replace(converged=best.converged and solution.losses[-1] - optimum <= CONVERGED)
    return _result(objective, first, solution, l2, optimum, separating_columns(standard, best))


def _minimise(objective: BlockedObjective, settings: Settings, guess: Floats | None, final: bool) -> Solution:
    if settings.solver == "auto":
        return auto(objective, guess, settings.tolerance, final)
    start = usable_start(objective, guess) or objective.at(np.zeros(objective.shape))
    if settings.solver == "newton":
        return full_newton(objective, start, settings.tolerance, final)
    return lbfgs(objective, start, settings.tolerance)


def _guess(objective: BlockedObjective, start: Coefficients | None) -> Floats | None:
    """The start in the objective's units, if there is exactly one optimum for it to lead to. There may be
    many without l2, and there is none if a class has no rows."""
    if start is None or objective.l2 is None:
        return None
    if objective.family.classes and np.minimum(objective.mean_y, 1 - objective.mean_y).min() < NO_ROWS:
        return None
    with np.errstate(all="ignore"):
        guess = objective.weights_of(start)
        return guess - _redundant(objective, guess)


def _redundant(objective: BlockedObjective, weights: Floats) -> Floats:
    """Only differences between classes matter, so their weights are made to sum to 0. An l1 penalty
    prefers a level of its own."""
    redundant = objective.family.redundant(weights)
    return redundant if objective.l1 is None else redundant * (objective.l1 == 0)


def _still_falling(objective: BlockedObjective, solution: Solution) -> bool:
    """Whether one more step of descent is enough to show that it has not converged."""
    assert solution.rate is not None
    with np.errstate(over="ignore", invalid="ignore"):
        weights, _ = next(descend(objective, solution.weights, solution.rate), (solution.weights, 0))
    return solution.losses[-1] - objective.loss(weights) > CONVERGED


def _result(
    objective: BlockedObjective,
    first: Floats,
    solution: Solution,
    l2: float,
    optimum: float,
    separating: tuple[int, ...],
) -> Fit:
    solution = solution._replace(weights=solution.weights - _redundant(objective, solution.weights))
    return Fit(objective, first, solution, l2, optimum, separating)


def _check_finite(X: Matrix) -> None:
    with np.errstate(all="ignore"):
        if not np.isfinite(X.times(np.ones(X.columns))).all():
            raise InputError("the features hold NaN or infinity. Fill or remove those cells.")
