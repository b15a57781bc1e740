"""`l2: auto`: a penalty for each term, set from the training rows. evidence.py has the method."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.evidence import FIRST_PENALTY, GroupedProblem, maximise_evidence
from pipeline.model.outcomes import Outcomes
from pipeline.model.problem import Problem
from pipeline.model.settings import Settings
from pipeline.model.solvers.blocked import BlockedObjective
from pipeline.model.solvers.newton import auto

DOUBLE_PRECISION_CELLS = 300_000  # larger matrices are tuned in single precision, which halves the time
TUNING_ROWS = 100_000  # a penalty says how large weights are, which more rows would not change
WIDE = 200  # columns in a group, beyond which most are likely to be rare
NEARLY_SEPARATED = 0.3  # of the loss without features
FRACTIONS = (1, 1 / 3, 1 / 9, 1 / 27, 1 / 81)  # of a doubtful penalty, to be tried in turn
INNER_FOLDS = 5
ENOUGH_ROWS = 1500  # to tell one fraction from the next; once so many are scored, the other folds are skipped


class Tuned(NamedTuple):
    objective: BlockedObjective  # with the penalties in it
    weights: Floats  # close to its optimum
    typical: float  # the geometric mean of the penalties, each counted by its effective parameters


def tune_penalties(problem: Problem, settings: Settings) -> Tuned:
    """It takes no warm start, so that the penalties depend on the rows alone."""
    objective = problem.objective(settings, 1.0)
    if not problem.X.columns:
        return Tuned(objective, objective.baseline(), 1.0)
    some, outcomes = objective, problem.outcomes
    if problem.X.rows > TUNING_ROWS:
        rows = outcomes.sample(TUNING_ROWS // max(outcomes.family.classes, 1))
        some, outcomes = objective.on_rows(rows, objective.sample_weight[rows]), outcomes.take(rows)
    grouped = grouped_problem(problem, some)
    posterior = maximise_evidence(grouped, some.baseline(), np.full(grouped.groups.max() + 1, FIRST_PENALTY))

    def penalised(objective: BlockedObjective, penalties: Floats) -> BlockedObjective:
        return replace(objective, l2=grouped.relative * penalties[grouped.groups] / problem.outcomes.total)

    penalties = posterior.penalties
    # The evidence is worked out as if the loss were a parabola. That is true of amounts, and of classes where
    # each column has many rows in doubt. For rare levels and words it asks for too strong a penalty, and
    # for every term if the classes are nearly separated.
    doubtful = grouped.sum_by_group(np.ones(len(grouped.groups))) > WIDE
    if objective.family.classes and some.mean_loss(posterior.z) < NEARLY_SEPARATED * some.baseline_loss:
        doubtful[:] = True
        if outcomes.groups is None:  # a row's copy in another fold would ask for no penalty at all
            fingerprints = some.X.times(np.random.default_rng(0).normal(size=some.X.columns)).round(9)
            outcomes = replace(outcomes, groups=np.unique(fingerprints, return_inverse=True)[1])
    if objective.family.classes and doubtful.any():
        trials = [np.where(doubtful, fraction * penalties, penalties) for fraction in FRACTIONS]
        penalties = trials[_best_on_inner_folds([penalised(some, trial) for trial in trials], outcomes)]
    typical = np.exp(np.average(np.log(penalties), weights=posterior.parameters + 1e-12))
    # A sample has the classes in other shares than the table, which changes the bias alone.
    weights = posterior.weights + objective.baseline() - some.baseline()
    return Tuned(penalised(objective, penalties), weights, float(typical))


def grouped_problem(problem: Problem, objective: BlockedObjective) -> GroupedProblem:
    """`objective` is the problem's, or that of some of its rows, at any l2 above 0."""
    assert objective.l2 is not None
    bias, columns = int(objective.X.scaling.bias), problem.X.columns
    given = np.zeros(columns, np.int64) if problem.penalty_groups is None else problem.penalty_groups
    groups = np.unique(given, return_inverse=True)[1]
    # Under `scale: none` the columns' penalties differ by their units. Within a group they still do.
    logs = np.log(np.maximum(objective.l2[bias:], 1e-300))
    relative = np.exp(logs - (np.bincount(groups, logs) / np.bincount(groups))[groups])
    return GroupedProblem(
        objective.X.written_out(np.float32 if problem.X.cells > DOUBLE_PRECISION_CELLS else np.float64),
        objective.y,
        objective.sample_weight * problem.outcomes.total,
        objective.family,
        np.pad(groups, (bias, 0), constant_values=-1),
        np.pad(relative, (bias, 0)),
    )


def _best_on_inner_folds(objectives: list[BlockedObjective], outcomes: Outcomes) -> int:
    """The place of the last objective that predicts better than the one before it."""
    units = np.arange(len(outcomes.values)) if outcomes.groups is None else outcomes.groups
    folds = np.random.default_rng(0).integers(INNER_FOLDS, size=units.max() + 1)[units]
    scored = np.unique(folds)[: 1 + INNER_FOLDS * ENOUGH_ROWS // len(np.unique(units))]
    guesses: dict[int, Floats] = {}
    best = np.inf
    for place, whole in enumerate(objectives):
        loss = 0.0
        for fold in scored:
            training = replace(whole, sample_weight=whole.sample_weight * (folds != fold))
            guesses[fold] = auto(training, guesses.get(fold), 1e-4).weights
            losses = whole.family.loss(training.logits(guesses[fold]), whole.y)
            loss += float(losses @ (whole.sample_weight * (folds == fold)))
        if loss >= best:
            return place - 1
        best = loss
    return len(objectives) - 1
