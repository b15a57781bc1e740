"""Weigh several models by their out-of-fold logits, and score the mean without letting a row help itself."""

from collections.abc import Callable, Iterator

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.evaluation.paired import difference
from pipeline.evaluation.rule import rule_from
from pipeline.evaluation.scores import Scores
from pipeline.evaluation.study import Study
from pipeline.evaluation.validate import FoldResult, Validation, score_fold, summarise
from pipeline.metrics.decision import Rule
from pipeline.metrics.metric import mean
from pipeline.model.outcomes import Outcomes

Weigh = Callable[[Floats, Outcomes], Floats]  # from (members, outputs?, rows) logits, a weight for each
LEAST_WEIGHT = 1e-6  # below this, a weight is only what the solver left of a 0


def blend_logits(study: Study, logits: Floats, fair: Ints) -> tuple[Floats, Rule, Validation]:
    """The weights, the decision rule and the scores, from logits of shape (repeats, members, outputs?, rows).

    Only the `fair` rows choose the weights: on any others, an optimistic member seems better than it is.
    """
    loss = study.config.metric.loss
    trial = (_losses(study, logits, fair, weigh) for weigh in (equal_weights, fitted_weights))
    change = difference(next(trial), next(trial), loss)
    weigh = fitted_weights if change and change.verdict == "better" else equal_weights

    config, outcomes, results = study.config, study.outcomes, []
    for own, train, validation in _folds(study, logits):
        chosen_by = np.intersect1d(train, fair, assume_unique=True)
        blended = _mean(weigh(own[..., chosen_by], outcomes.take(chosen_by)), own)
        rule = rule_from(config, blended[..., train], outcomes.take(train))
        results.append(FoldResult(rule.apply(outcomes.family, blended[..., validation]), converged=True))

    repeated = outcomes.take(np.tile(fair, len(logits)))
    weights = weigh(np.concatenate(list(logits[..., fair]), axis=-1), repeated)
    rule = rule_from(config, _mean(weights, logits[0]), outcomes)
    return weights, rule, summarise(study, results, config.metric.reported)


def equal_weights(logits: Floats, outcomes: Outcomes) -> Floats:
    return np.full(len(logits), 1 / len(logits))


def fitted_weights(logits: Floats, outcomes: Outcomes) -> Floats:
    """Of least loss, among those that are not negative and add up to 1."""
    from scipy.optimize import LinearConstraint, minimize

    family, y, start = outcomes.family, outcomes.y, equal_weights(logits, outcomes)
    if not len(outcomes.values):
        return start
    unit = mean(family.loss(_mean(start, logits), y), outcomes) or 1.0  # so that one tolerance suits amounts
    departures = logits - _mean(start, logits)  # the same gradient along the constraint, with less rounding

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        z = _mean(start, logits) + _mean(weights, departures)
        by_row = (family.exact_errors(z, y) * departures).reshape(len(logits), family.outputs, -1).sum(axis=1)
        gradient = np.average(by_row, axis=-1, weights=outcomes.weights)
        return mean(family.loss(z, y), outcomes) / unit, gradient / unit

    found = minimize(
        loss_and_gradient,
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(start),
        constraints=LinearConstraint(np.ones(len(start)), 1, 1),
        tol=1e-10,
    ).x
    weights = np.where(found < LEAST_WEIGHT, 0, found)
    return np.asarray(weights / weights.sum())


def _losses(study: Study, logits: Floats, fair: Ints, weigh: Weigh) -> Scores:
    """Of each fold's fair rows, with weights from those of the other folds."""
    outcomes, loss, scores = study.outcomes, study.config.metric.loss, []
    for own, *split in _folds(study, logits):
        train, validation = (np.intersect1d(rows, fair, assume_unique=True) for rows in split)
        z = _mean(weigh(own[..., train], outcomes.take(train)), own[..., validation])
        scores.append(score_fold(loss, Rule().apply(outcomes.family, z), outcomes.take(validation)))
    return Scores(loss.name, len(scores) // len(logits), {loss.name: scores}, converged=True)


def _folds(study: Study, logits: Floats) -> Iterator[tuple[Floats, Ints, Ints]]:
    """Each fold's training and validation rows, with the members' logits in its repeat."""
    folds = int(study.folds.max()) + 1
    for number, (train, validation) in enumerate(study.splits()):
        yield logits[number // folds], train, validation


def _mean(weights: Floats, logits: Floats) -> Floats:
    return np.asarray(np.einsum("m,m...->...", weights, logits))
