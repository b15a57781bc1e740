"""The metrics of predicted labels. Each is a function of the confusion matrix, whose rows are the true
classes. They take a stack of matrices, (..., classes, classes), so that many rules are tried at once."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.predictions import Predictions
from pipeline.metrics.metric import OfConfusion, metric
from pipeline.model.outcomes import Outcomes


def confusion(predictions: Predictions, outcomes: Outcomes) -> Floats:
    classes = outcomes.family.classes
    cells = outcomes.values.astype(np.int64) * classes + predictions.decided
    return np.bincount(cells, outcomes.weights, classes**2).reshape(classes, -1).astype(np.float64)


def label_metric(title: str, **traits: Any) -> Callable[[OfConfusion], OfConfusion]:
    def register(of_confusion: OfConfusion) -> OfConfusion:
        @wraps(of_confusion)
        def score(predictions: Predictions, outcomes: Outcomes) -> float:
            return float(of_confusion(confusion(predictions, outcomes)))

        metric(title, "labels", of_confusion=of_confusion, **traits)(score)
        return of_confusion

    return register


@label_metric("accuracy")
def accuracy(counts: Floats) -> Floats:
    """The share of rows that get the right label."""
    right, actual, _ = _margins(counts)
    return _ratio(right.sum(axis=-1), actual.sum(axis=-1))


@label_metric("F1", tuned=True)
def f1(counts: Floats) -> Floats:
    """The balance of finding the rows of a class and being right about those found.

    Of the positive class; with more than two, the mean over those that occur or are predicted.
    """
    right, actual, predicted = _margins(counts)
    each = _ratio(2 * right, actual + predicted)
    if counts.shape[-1] == 2:
        return each[..., 1]
    return _ratio(each.sum(axis=-1), np.count_nonzero(actual + predicted, axis=-1))


@label_metric("balanced accuracy", tuned=True)
def balanced_accuracy(counts: Floats) -> Floats:
    """The share of each class's rows that get the right label, averaged over the classes."""
    right, actual, _ = _margins(counts)
    return _ratio(_ratio(right, actual).sum(axis=-1), np.count_nonzero(actual, axis=-1))


@label_metric("MCC", tuned=True)
def mcc(counts: Floats) -> Floats:
    """The correlation of predicted and true labels: 0 is chance, and 1 is perfect."""
    right, actual, predicted = _margins(counts / counts.sum(axis=(-2, -1), keepdims=True))

    def covariance(agreeing: Floats | float, first: Floats, second: Floats) -> Floats:
        return np.asarray(agreeing - (first * second).sum(axis=-1))

    variances = covariance(1, actual, actual) * covariance(1, predicted, predicted)
    deviations = np.sqrt(np.where(variances > 1e-14, variances, 0))  # less is one label, and rounding
    return _ratio(covariance(right.sum(axis=-1), actual, predicted), deviations)


@label_metric("QWK", tuned=True, ordered=True)
def qwk(counts: Floats) -> Floats:
    """Agreement with ordered labels, where far misses count most: 0 is chance, and 1 is perfect."""
    _, actual, predicted = _margins(counts)
    ranks = np.arange(counts.shape[-1])
    costs = (ranks[:, None] - ranks) ** 2
    by_chance = np.einsum("...i,ij,...j->...", actual, costs, predicted) / actual.sum(axis=-1)
    return 1 - _ratio((counts * costs).sum(axis=(-2, -1)), by_chance)


def _margins(counts: Floats) -> tuple[Floats, Floats, Floats]:
    """For each class: its rows that are predicted right, all its rows, and the rows predicted as it."""
    return counts.diagonal(axis1=-2, axis2=-1), counts.sum(axis=-1), counts.sum(axis=-2)


def _ratio(top: Floats, bottom: Any) -> Floats:
    """0 where there is nothing to divide by."""
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), 0.0)
