"""Scores of some logits against the true labels. Row weights count in all of them."""

from collections.abc import Callable

import numpy as np

from pipeline.arrays import Bools, Floats
from pipeline.model.logistic import decide, row_losses, softmax, targets
from pipeline.model.problem import Labels


def accuracy(logits: Floats, labels: Labels, threshold: float) -> float:
    return _mean(decide(logits, threshold) == labels.codes, labels)


def log_loss(logits: Floats, labels: Labels, threshold: float = 0.5) -> float:
    return _mean(row_losses(logits, targets(labels.codes, labels.classes)), labels)


def f1(logits: Floats, labels: Labels, threshold: float) -> float:
    """Of the positive class; with more classes, the mean over those that occur or are predicted."""
    counts = confusion(logits, labels, threshold)
    occurring = counts.sum(axis=0) + counts.sum(axis=1)
    each = 2 * counts.diagonal() / np.where(occurring > 0, occurring, 1)
    return float(each[1] if labels.classes == 2 else each[occurring > 0].mean())


def auc(logits: Floats, labels: Labels, threshold: float = 0.5) -> float:
    """The chance that a positive row ranks above a negative one; with more classes, the mean of each
    against the rest. NaN if the rows are all of one class."""
    ranked = {1: logits} if logits.ndim == 1 else dict(enumerate(softmax(logits)))
    curves = [roc(scores, labels.codes == index, labels.counts) for index, scores in ranked.items()]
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


def confusion(logits: Floats, labels: Labels, threshold: float) -> Floats:
    """Rows by true class, columns by predicted."""
    cells = labels.codes.astype(np.int64) * labels.classes + decide(logits, threshold)
    return np.bincount(cells, labels.counts, labels.classes**2).reshape(labels.classes, -1).astype(np.float64)


def _mean(values: Floats | Bools, labels: Labels) -> float:
    return float((values.sum() if labels.counts is None else values @ labels.counts) / labels.total)


METRICS: dict[str, Callable[[Floats, Labels, float], float]] = {
    "accuracy": accuracy,
    "log_loss": log_loss,
    "auc": auc,
    "f1": f1,
}
