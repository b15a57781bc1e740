"""Fit a model: scale, solve, check the result, and return it in the columns' own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.arrays import Floats
from pipeline.errors import InputError
from pipeline.model.descent import starting_weights
from pipeline.model.penalty import choose_l2
from pipeline.model.problem import Problem
from pipeline.model.settings import Settings
from pipeline.model.solvers.blocked import BlockedObjective, Coefficients, Solution
from pipeline.model.solvers.history import gradient_descent
from pipeline.model.solvers.lbfgs import lbfgs
from pipeline.model.solvers.newton import auto, full_newton
from pipeline.parallel import one_blas_thread

__all__ = ["Coefficients", "Fit", "fit"]


class _Start(Coefficients):
    scaled: Floats

    def __array__(self, dtype: object = None, copy: object = None) -> Floats:
        return self.scaled


@dataclass(frozen=True)
class Fit:
    objective: BlockedObjective
    first_weights: Floats  # in the objective's units, as the solution's are
    solution: Solution
    l2: float
    optimum: float  # the lowest loss that there is to reach
    separating: tuple[int, ...]  # columns whose weights can grow for ever, each time lowering the loss
    outlying: dict[int, tuple[int, float]]  # column: how many values its scale leaves out, and the farthest

    @property
    def coefficients(self) -> Coefficients:
        return self.objective.coefficients(self.solution.weights)

    @property
    def start(self) -> Any:
        start = _Start(*self.objective.coefficients(self.first_weights))
        start.scaled = self.first_weights
        return start

    @property
    def converged(self) -> bool:
        return self.solution.converged and not self.separating

    @property
    def losses(self) -> list[float]:
        """With the penalty, at the start and after each step."""
        return [loss * self.objective.y_scale**2 for loss in self.solution.losses]

    @property
    def accuracies(self) -> list[float] | None:
        """Beside each loss, if gradient descent fitted classes."""
        return self.solution.accuracies if self.objective.family.classes else None

    @property
    def rate(self) -> float | None:
        """Gradient descent's last learning rate."""
        return self.solution.rate

    @property
    def initial_loss(self) -> float:
        """Without the penalty."""
        return self._mean_loss(self.first_weights)

    @property
    def loss(self) -> float:
        """Without the penalty."""
        return self._mean_loss(self.solution.weights)

    def logits(self) -> Floats:
        """The training rows' z."""
        return self.objective.logits(self.solution.weights) * self.objective.y_scale + self.objective.y_shift

    def _mean_loss(self, weights: Floats) -> float:
        return self.objective.mean_loss(self.objective.logits(weights)) * self.objective.y_scale**2

    line = coefficients


def fit(
    problem: Problem, settings: Settings, start: tuple[Floats, Floats] | None = None, final: bool = True
) -> Fit:
    """`start` is a guess at the answer. It is used only where the answer cannot depend on it."""
    with one_blas_thread():
        l2 = choose_l2(problem, settings) if settings.l2 == "auto" else settings.l2
        objective = problem.objective(settings, l2)
        descending = settings.solver == "gradient_descent"
        warm = (
            objective.weights_of(Coefficients(*start))
            if start is not None and l2 and not descending
            else None
        )
        first = warm
        if first is None:
            first = starting_weights(settings.init if descending else "zeros", objective.shape, settings.seed)
        if settings.scale == "none":  # any other scale has met every cell already
            _check_finite(objective)

        if settings.solver == "auto":
            solution = best = auto(objective, warm, settings.tolerance)
        elif settings.solver == "newton":
            solution = best = full_newton(objective, first, settings.tolerance)
        else:
            if descending:
                solution = gradient_descent(objective, first, settings.learning_rate, settings.steps)
            else:
                solution = lbfgs(objective, first, settings.tolerance)
            best = auto(objective, None, None)
            gap = solution.losses[-1] - best.losses[-1]
            solution = solution._replace(converged=best.converged and gap <= (settings.tolerance or 1e-8))

        if not settings.l1:  # only differences between classes matter
            solution = solution._replace(
                weights=solution.weights - objective.family.redundant(solution.weights)
            )
        separable = objective.family.classes and not settings.penalised
        separating = _pure_levels(objective) or _separating(objective, best) if separable else ()
        return Fit(objective, first, solution, l2, best.losses[-1] * objective.y_scale**2, separating, {})


def _check_finite(objective: BlockedObjective) -> None:
    with np.errstate(all="ignore"):
        if not np.isfinite(objective.logits(np.ones(objective.X.columns))).all():
            raise InputError("the features hold NaN or infinity. Fill or remove those cells.")


def _pure_levels(objective: BlockedObjective) -> tuple[int, ...]:
    """The sparse indicators whose rows lack a class: separation's commonest cause, and plain to see."""
    X, y = objective.X.raw, objective.y
    if X.sparse is None or X.sparse.data.min(initial=0) < 0:
        return ()
    by_class = X.transposed_times((np.array([1 - y, y]) if y.ndim == 1 else y) * objective.sample_weight)[
        :, X.split :
    ]
    return tuple((np.flatnonzero(by_class.any(axis=0) & ~by_class.all(axis=0)) + X.split).tolist())


def _separating(objective: BlockedObjective, solution: Solution) -> tuple[int, ...]:
    """At a true optimum Newton's steps shrink to nothing. Under separation the loss stops falling,
    yet every step still moves some rows' logits by about 1, and its direction shows the culprits."""
    for _ in range(2):
        move = solution.last_move
        if move is None or np.abs(objective.logits(move))[..., objective.sample_weight > 0].max() < 0.01:
            return ()
        solution = full_newton(objective, solution.weights, None)
    move = solution.last_move
    if move is None or np.abs(objective.logits(move)).max() < 0.1:
        return ()
    size = np.abs(np.atleast_2d(move)).max(axis=0)[objective.X.scaling.bias :]
    return tuple(np.flatnonzero(size > 0.05 * size.max(initial=0)).tolist())
