"""The metrics of predicted probabilities."""

import numpy as np

from pipeline.arrays import Bools, Floats
from pipeline.data.predictions import Predictions
from pipeline.metrics.metric import mean, metric
from pipeline.model.outcomes import Outcomes

LEAST_PROBABILITY = 1e-15  # Kaggle clips here, so that one row cannot decide a score


@metric("log loss", "probabilities", greater_is_better=False)
def log_loss(predictions: Predictions, outcomes: Outcomes) -> float:
    """How surprised the model is by the true labels, on average."""
    losses = outcomes.family.loss(predictions.logits, outcomes.y)
    return mean(np.minimum(losses, -np.log(LEAST_PROBABILITY)), outcomes)


@metric("AUC", "probabilities")
def auc(predictions: Predictions, outcomes: Outcomes) -> float:
    """The chance that a row of a class ranks above a row outside it.

    With more than two classes, the mean of each against the rest. NaN if the rows are all of one class.
    """
    logits = predictions.logits
    ranked = {1: logits} if logits.ndim == 1 else dict(enumerate(predictions.probabilities))
    curves = [roc(scores, outcomes.values == index, outcomes.weights) for index, scores in ranked.items()]
    areas = [
        float(np.trapezoid(true, false) / (true[-1] * false[-1]))
        for false, true in curves
        if true[-1] and false[-1]
    ]
    return sum(areas) / len(areas) if areas else np.nan


def roc(scores: Floats, positive: Bools, weights: Floats | None) -> tuple[Floats, Floats]:
    """The false and the true positives so far, as the threshold falls past each distinct score."""
    order = np.argsort(scores)[::-1]
    ordered = scores[order]
    ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(order) - 1)
    counts = np.ones(len(order)) if weights is None else weights[order]
    true = counts * positive[order]
    return np.append(0, np.cumsum(counts - true)[ends]), np.append(0, np.cumsum(true)[ends])
