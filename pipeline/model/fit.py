"""Fit a model: scale, solve, check the result, and return it in the columns' own units."""

from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Floats
from pipeline.errors import InputError
from pipeline.model.descent import gradient_descent, starting_weights
from pipeline.model.lbfgs import lbfgs
from pipeline.model.newton import auto, full_newton
from pipeline.model.objective import Objective, Solution
from pipeline.model.penalty import choose_l2
from pipeline.model.problem import Problem
from pipeline.model.settings import Settings
from pipeline.parallel import one_blas_thread

Line = tuple[Floats, Floats]  # slopes and bias, in the columns' own units


@dataclass(frozen=True)
class Fit:
    objective: Objective
    start: Floats
    solution: Solution
    l2: float
    optimum: float  # the lowest loss that there is to reach
    separating: tuple[int, ...]  # columns whose weights can grow for ever, each time lowering the loss

    @property
    def line(self) -> Line:
        return self.objective.X.scaling.to_own_units(self.solution.weights)

    @property
    def converged(self) -> bool:
        return self.solution.converged and not self.separating


def fit(problem: Problem, settings: Settings, warm: Line | None = None) -> Fit:
    """`warm` is a guess at the answer. It is used only where the answer cannot depend on it."""
    with one_blas_thread():
        l2 = choose_l2(problem, settings) if settings.l2 == "auto" else settings.l2
        objective = problem.objective(settings, l2)
        descending = settings.solver == "gradient_descent"
        warm = warm if l2 and not descending else None
        if warm is not None:
            start = objective.X.scaling.from_own_units(*warm)
        else:
            start = starting_weights(settings.init if descending else "zeros", objective.shape, settings.seed)
        if settings.scale == "none":  # any other scale has met every cell already
            _check_finite(objective)

        if settings.solver == "auto":
            solution = best = auto(objective, start if warm else None, settings.tolerance)
        elif settings.solver == "newton":
            solution = best = full_newton(objective, start, settings.tolerance)
        else:
            if descending:
                solution = gradient_descent(objective, start, settings.learning_rate, settings.steps)
            else:
                solution = lbfgs(objective, start, settings.tolerance)
            best = auto(objective, None, None)
            gap = solution.losses[-1] - best.losses[-1]
            solution = solution._replace(converged=best.converged and gap <= (settings.tolerance or 1e-8))

        if objective.outputs > 1 and not settings.l1:  # only differences between classes matter
            solution = solution._replace(weights=solution.weights - solution.weights.mean(axis=0))
        separating = () if settings.penalised else _pure_levels(objective) or _separating(objective, best)
        return Fit(objective, start, solution, l2, best.losses[-1], separating)


def _check_finite(objective: Objective) -> None:
    with np.errstate(all="ignore"):
        if not np.isfinite(objective.logits(np.ones(objective.X.columns))).all():
            raise InputError("the features hold NaN or infinity. Fill or remove those cells.")


def _pure_levels(objective: Objective) -> tuple[int, ...]:
    """The sparse indicators whose rows lack a class: separation's commonest cause, and plain to see."""
    X, y = objective.X.raw, objective.y
    if X.sparse is None or X.sparse.data.min(initial=0) < 0:
        return ()
    by_class = X.transposed_times((np.array([1 - y, y]) if y.ndim == 1 else y) * objective.share)[
        :, X.split :
    ]
    return tuple((np.flatnonzero(by_class.any(axis=0) & ~by_class.all(axis=0)) + X.split).tolist())


def _separating(objective: Objective, solution: Solution) -> tuple[int, ...]:
    """At a true optimum Newton's steps shrink to nothing. Under separation the loss stops falling,
    yet every step still moves some rows' logits by about 1, and its direction shows the culprits."""
    for _ in range(2):
        move = solution.last_move
        if move is None or np.abs(objective.logits(move))[..., objective.share > 0].max() < 0.01:
            return ()
        solution = full_newton(objective, solution.weights, None)
    move = solution.last_move
    if move is None or np.abs(objective.logits(move)).max() < 0.1:
        return ()
    size = np.abs(np.atleast_2d(move)).max(axis=0)[objective.X.scaling.bias :]
    return tuple(np.flatnonzero(size > 0.05 * size.max(initial=0)).tolist())
