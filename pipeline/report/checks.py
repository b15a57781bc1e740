"""How the model does on rows that it did not see: ROC, calibration and confusion."""

from typing import Any

import numpy as np

from pipeline.data.predictions import Predictions
from pipeline.metrics.labels import confusion
from pipeline.metrics.probabilities import auc, roc
from pipeline.model.outcomes import Outcomes
from pipeline.report.canvas import COLOURS, GREY, Picture, new_axes, picture

BINS = 10


def pictures(predictions: Predictions, outcomes: Outcomes, classes: list[str]) -> list[Picture]:
    chances = predictions.probabilities
    shown = (
        [1]
        if len(classes) == 2
        else np.sort(np.argsort(-np.bincount(outcomes.values))[: len(COLOURS)]).tolist()
    )
    names = None if len(classes) == 2 else [classes[index] for index in shown]
    weights = np.ones(len(outcomes.values)) if outcomes.weights is None else outcomes.weights
    ranking, honesty = (
        new_axes("false positive rate", "true positive rate"),
        new_axes("predicted probability", "observed rate"),
    )
    gaps = []
    for index in shown:
        positive = outcomes.values == index
        alarms, hits = roc(chances[index], positive, outcomes.weights)
        some = np.linspace(0, len(hits) - 1, min(len(hits), 400)).astype(int)
        ranking.plot(alarms[some] / alarms[-1], hits[some] / hits[-1])
        bins = np.searchsorted(np.quantile(chances[index], np.arange(1, BINS) / BINS), chances[index])
        sizes, predicted, observed = (
            np.bincount(bins, weights * values) for values in (1, chances[index], positive)
        )
        honesty.plot(
            predicted[sizes > 0] / sizes[sizes > 0],
            observed[sizes > 0] / sizes[sizes > 0],
            "o-",
            markersize=4,
        )
        gaps.append(np.abs(predicted - observed).sum() / sizes.sum())
    for axes in (ranking, honesty):
        axes.plot([0, 1], [0, 1], ":", color=GREY)
    area = auc(predictions, outcomes)
    return [
        picture(
            ranking,
            "ROC curve",
            f"AUC {area:.3f}: a row of a class outranks a row outside it {area:.0%} of the time. "
            "The diagonal is chance.",
            names,
        ),
        picture(
            honesty,
            "Calibration",
            f"Predicted probabilities are {100 * np.mean(gaps):.1f} points from the observed "
            "rates, on average. The diagonal is perfect.",
            names,
        ),
    ]


def confusion_table(predictions: Predictions, outcomes: Outcomes, classes: list[str]) -> dict[str, Any]:
    counts = confusion(predictions, outcomes)
    wrong = counts - np.diag(counts.diagonal())
    actual, predicted = np.unravel_index(wrong.argmax(), wrong.shape)
    reading = (
        f"The commonest mistake is {classes[actual]} taken for {classes[predicted]}: {wrong.max():,.0f} rows."
        if wrong.any()
        else "No row is mistaken."
    )
    return {
        "rows": list(zip(classes, counts.tolist(), strict=True)),
        "most": counts.max(),
        "reading": reading,
    }
