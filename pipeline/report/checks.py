"""How the model does on rows that it did not see: ROC, calibration and confusion, or else residuals."""

from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, choose_rows
from pipeline.data.predictions import Predictions
from pipeline.data.target import Target
from pipeline.errors import listed
from pipeline.inspection.sample import SURVEY_ROWS
from pipeline.inspection.wording import amount, counted, percent
from pipeline.metrics.labels import confusion
from pipeline.metrics.probabilities import roc
from pipeline.model.family import Laplace
from pipeline.model.outcomes import Outcomes
from pipeline.report.canvas import PALETTE, SERIES, Picture, axis_for, chart, new_axes, series_for, share_axis

BINS = 10  # of calibration
ROC_POINTS = 200
MOST_POINTS = 800  # in a scatter of residuals
TAIL = 0.005  # of the rows lie beyond each end of its axes, or one wild row would squeeze the rest


class Confusion(NamedTuple):
    rows: list[tuple[str, list[float]]]  # by true class
    most: float
    caption: str


def pictures(predictions: Predictions, outcomes: Outcomes, target: Target) -> list[Picture]:
    rows = choose_rows(predictions.rows, SURVEY_ROWS)
    predictions, outcomes = predictions.take(rows), outcomes.take(rows)
    weights = np.ones(len(rows)) if outcomes.weights is None else outcomes.weights
    if not target.classes:
        return _residuals(predictions, outcomes, weights, target)
    counts = np.bincount(outcomes.values, minlength=len(target.classes))
    commonest = [
        int(at) for at in np.argsort(-counts, kind="stable")[: len(SERIES)] if 0 < counts[at] < len(rows)
    ]
    shown = sorted(commonest) if target.outputs else [at for at in commonest if at == 1]
    ranking, calibration = (new_axes(share_axis(), share_axis()) for _ in range(2))
    distances = []
    for index in shown:
        chances, positive = predictions.probabilities[index], outcomes.values == index
        alarms, hits = roc(chances, positive, outcomes.weights)
        some = np.linspace(0, len(hits) - 1, min(len(hits), ROC_POINTS)).astype(int)
        ranking.plot(alarms[some] / alarms[-1], hits[some] / hits[-1], clip_on=False)
        sizes, predicted, observed = _binned(chances, positive, weights)
        calibration.plot(predicted, observed, "o-", markersize=5, clip_on=False)
        distances.append(np.average(np.abs(predicted - observed), weights=sizes))
    for axes in (ranking, calibration):
        axes.plot([0, 1], [0, 1], ":", color=PALETTE["soft"], linewidth=1)
    legend = series_for([f"{target.name} = {target.classes[index]}" for index in shown if target.outputs])
    roc_caption = (
        "Each point is one threshold. The nearer the top left, the better; the diagonal is chance. "
        "The AUC above is the area under this kind of curve, averaged over the folds."
    )
    calibration_caption = (
        f"In bins of similar rows, the predicted probability is {100 * np.mean(distances or [0]):.1f} points "
        "from the observed rate, on average. The diagonal is perfect."
    )
    return [
        Picture(
            "ROC curve", chart(ranking, "false positive rate", "true positive rate"), roc_caption, legend
        ),
        Picture(
            "Calibration",
            chart(calibration, "predicted probability", "observed rate"),
            calibration_caption,
            legend,
        ),
    ]


def _binned(predicted: Floats, observed: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The size and both means of each bin of the predictions."""
    bins = np.searchsorted(np.quantile(predicted, np.arange(1, BINS) / BINS), predicted)
    sizes, *sums = (np.bincount(bins, weights * values).astype(float) for values in (1, predicted, observed))
    return sizes[sizes > 0], sums[0][sizes > 0] / sizes[sizes > 0], sums[1][sizes > 0] / sizes[sizes > 0]


def _residuals(
    predictions: Predictions, outcomes: Outcomes, weights: Floats, target: Target
) -> list[Picture]:
    predicted, actual = (target.decode(values).to_numpy() for values in (predictions.logits, outcomes.values))
    residuals, some = actual - predicted, choose_rows(len(actual), MOST_POINTS)
    half, most = np.quantile(np.abs(residuals), [0.5, 0.9], weights=weights, method="inverted_cdf")
    reach = np.quantile(np.abs(residuals), 1 - TAIL)
    scatter = new_axes(axis_for(*np.quantile(predicted, [TAIL, 1 - TAIL])), axis_for(-reach, reach))
    scatter.plot(predicted[some], residuals[some], "o", markersize=3, alpha=0.45)
    middle = "median" if target.median else "mean"
    trend = (
        _medians(predicted, residuals, weights)
        if target.median
        else _binned(predicted, residuals, weights)[1:]
    )
    scatter.plot(*trend, color=PALETTE["c1"])
    counts, edges = np.histogram(residuals, 30, (-3 * most, 3 * most), weights=weights / weights.sum())
    histogram = new_axes(axis_for(edges[0], edges[-1]), share_axis(1.05 * counts.max()))
    histogram.stairs(counts, edges, fill=True, linewidth=0)
    label = f"actual less predicted {target.name}"
    shape = f"Above 0, the prediction was too low. A {middle} that bends calls for a spline, or a cross."
    size = f"Half of the predictions are within {amount(half)} of the truth, and 90% within {amount(most)}."
    legend = series_for(["a row", f"the {middle}"])
    return [
        Picture("Residuals", chart(scatter, f"predicted {target.name}", label), shape, legend),
        Picture("Size of the errors", chart(histogram, label, "share of rows"), size),
    ]


def _medians(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Of x and of y, in each tenth of the rows by x."""
    parts = np.array_split(np.argsort(x, kind="stable"), min(BINS, len(x)))
    return np.array(
        [[Laplace().best_constant(each[rows], weights[rows]) for rows in parts] for each in (x, y)]
    )


def confusion_table(predictions: Predictions, outcomes: Outcomes, target: Target) -> Confusion:
    counts, classes = confusion(predictions, outcomes), target.classes
    wrong = counts - np.diag(counts.diagonal())
    actual, predicted = np.unravel_index(wrong.argmax(), wrong.shape)
    caption = "No row is mistaken."
    if wrong.any():
        rows = counted(wrong.max(), "row")
        caption = f"The commonest mistake is {classes[actual]} taken for {classes[predicted]}: {rows}."
    never, missed = counts.sum(axis=0) == 0, counts.diagonal() == 0
    for chosen, fault in ((never, "never predicts"), (missed & ~never, "is never right about")):
        if chosen.any():
            names = listed(label for label, is_chosen in zip(classes, chosen, strict=True) if is_chosen)
            share = percent(counts[chosen].sum() / counts.sum())
            caption += f" The model {fault} {target.name} = {names}, which is {share} of the rows."
    return Confusion(list(zip(classes, counts.tolist(), strict=True)), float(counts.max()), caption)
