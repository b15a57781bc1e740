"""Scores of predictions against the true outcomes. Row weights count in all of them."""

from collections.abc import Callable

import numpy as np

from pipeline.arrays import Bools, Floats
from pipeline.data.predictions import Predictions
from pipeline.model.outcomes import Outcomes


def accuracy(predictions: Predictions, outcomes: Outcomes) -> float:
    return _mean(predictions.decided == outcomes.values, outcomes)


def log_loss(predictions: Predictions, outcomes: Outcomes) -> float:
    return _mean(outcomes.family.loss(predictions.logits, outcomes.y), outcomes)


def f1(predictions: Predictions, outcomes: Outcomes) -> float:
    """Of the positive class; with more classes, the mean over those that occur or are predicted."""
    counts = confusion(predictions, outcomes)
    occurring = counts.sum(axis=0) + counts.sum(axis=1)
    each = 2 * counts.diagonal() / np.where(occurring > 0, occurring, 1)
    return float(each[1] if len(each) == 2 else each[occurring > 0].mean())


def auc(predictions: Predictions, outcomes: Outcomes) -> float:
    """The chance that a positive row ranks above a negative one; with more classes, the mean of each
    against the rest. NaN if the rows are all of one class."""
    logits = predictions.logits
    ranked = {1: logits} if logits.ndim == 1 else dict(enumerate(predictions.probabilities))
    curves = [roc(scores, outcomes.values == index, outcomes.weights) for index, scores in ranked.items()]
    areas = [
        float(np.trapezoid(hits, alarms) / (hits[-1] * alarms[-1]))
        for alarms, hits in curves
        if hits[-1] and alarms[-1]
    ]
    return sum(areas) / len(areas) if areas else np.nan


def roc(scores: Floats, positive: Bools, counts: Floats | None) -> tuple[Floats, Floats]:
    """The false alarms and the hits so far, as the threshold falls past each distinct score."""
    order = np.argsort(scores)[::-1]
    ordered = scores[order]
    ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(order) - 1)
    weights = np.ones(len(order)) if counts is None else counts[order]
    hits = weights * positive[order]
    return np.append(0, np.cumsum(weights - hits)[ends]), np.append(0, np.cumsum(hits)[ends])


def confusion(predictions: Predictions, outcomes: Outcomes) -> Floats:
    """Rows by true class, columns by predicted."""
    classes = outcomes.family.classes
    cells = outcomes.values.astype(np.int64) * classes + predictions.decided
    return np.bincount(cells, outcomes.weights, classes**2).reshape(classes, -1).astype(np.float64)


def _mean(values: Floats | Bools, outcomes: Outcomes) -> float:
    return float((values.sum() if outcomes.weights is None else values @ outcomes.weights) / outcomes.total)


METRICS: dict[str, Callable[[Predictions, Outcomes], float]] = {
    "accuracy": accuracy,
    "log_loss": log_loss,
    "auc": auc,
    "f1": f1,
}
