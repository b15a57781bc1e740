"""Pictures of the fit: its path, and for two columns its boundary."""

from dataclasses import replace

import numpy as np

from pipeline.data.columns import kind_of, number_column, numbers, table_of
from pipeline.evaluation.study import Study
from pipeline.features.linear import Linear
from pipeline.report.canvas import COLOURS, Picture, new_axes, picture
from pipeline.report.rows import columns_read
from pipeline.runs.findings import Findings
from pipeline.runs.model import Model

MOST_POINTS = 1_500
GRID = 120


def curves(findings: Findings, converged: bool) -> list[Picture]:
    losses, accuracies = np.array(findings.losses), findings.accuracies
    if len(losses) < 2:
        return []
    last = len(losses) - 1
    steps = np.unique(
        np.concatenate([np.geomspace(1, last + 1, 200) - 1, np.linspace(0, last, 200)]).round().astype(int)
    )
    axes = new_axes("step", "loss")
    axes.plot(steps, losses[steps])
    axes.plot(checkpoints(last), losses[checkpoints(last)], "o", color=COLOURS[0], markersize=4)
    if losses[0] > 3 * losses[-1] and last > 50:  # a wild start would flatten all the rest
        axes.set_ylim(0.9 * losses[-1], max(1.5 * losses[-1], 1.1 * losses[last // 20]))
    ending = "where it settled" if converged else "short of the optimum"
    pictures = [
        picture(
            axes,
            "Loss by step",
            f"The loss fell from {losses[0]:.3f} to {losses[-1]:.3f} in {last:,} steps, {ending}.",
        )
    ]
    if accuracies:
        axes = new_axes("step", "training accuracy")
        axes.plot(steps, np.array(accuracies)[steps])
        pictures.append(
            picture(
                axes,
                "Accuracy by step",
                f"Accuracy went from {accuracies[0]:.1%} to {accuracies[-1]:.1%}. "
                "It moves in jumps, which is why the loss steers.",
            )
        )
    return pictures


def checkpoints(last: int) -> list[int]:
    return sorted({round(last * part / 8) for part in range(9)})


def boundaries(model: Model, findings: Findings, study: Study) -> list[Picture]:
    table = study.table
    names = columns_read(model, study)
    if len(names) != 2 or any(kind_of(table[name]) != "number" or table[name].isna().all() for name in names):
        return []
    if any(feature.keys for feature in model.predictor.features):
        return []
    linears = {"end": model.predictor}
    if np.any(findings.start) and not findings.classes:
        linears = {"start": _at_the_start(model.predictor, findings), **linears}
    return [_boundary(linear, model, study, names, when) for when, linear in linears.items()]


def _at_the_start(linear: Linear, findings: Findings) -> Linear:
    *slopes, rest = np.split(
        np.array(findings.start[0]), np.cumsum([weights.shape[-1] for weights in linear.weights])
    )
    return replace(linear, weights=[own[None] for own in slopes], bias=np.asarray(rest.sum()))


def _boundary(linear: Linear, model: Model, study: Study, names: list[str], when: str) -> Picture:
    table, labels, classes = study.table, study.outcomes.values, model.target.classes
    x, y = (numbers(table[name]) for name in names)
    spans = (
        (np.nanmin(values), np.nanmax(values), 0.05 * (np.nanmax(values) - np.nanmin(values)) or 1)
        for values in (x, y)
    )
    xs, ys = np.meshgrid(*(np.linspace(low - margin, high + margin, GRID) for low, high, margin in spans))
    logits = linear.logits(
        table_of({names[0]: number_column(xs.ravel()), names[1]: number_column(ys.ravel())}, xs.size)
    )
    cut = np.log(model.rule.threshold / (1 - model.rule.threshold))
    leads = (
        [cut - logits, logits - cut]
        if logits.ndim == 1
        else [own - np.delete(logits, at, 0).max(axis=0) for at, own in enumerate(logits)]
    )
    axes, shown = new_axes(*names), slice(None, None, max(1, len(x) // MOST_POINTS))
    for index, lead in enumerate(leads):
        colour, own = COLOURS[index % len(COLOURS)], labels[shown] == index
        if lead.max() > 0:
            axes.contourf(xs, ys, lead.reshape(xs.shape), [0, lead.max() + 1], colors=[colour], alpha=0.12)
        if index and lead.min() < 0 < lead.max():
            axes.contour(xs, ys, lead.reshape(xs.shape), [0], colors="#222222", linewidths=1.2)
        axes.plot(
            x[shown][own], y[shown][own], "os^vD"[index % 5], color=colour, markersize=3.5, markeredgewidth=0
        )
    right = np.mean(model.decide(linear.logits(table)).decided == labels)
    seen = (
        "Each shade is the region of one prediction"
        if sum(lead.max() > 0 for lead in leads) > 1
        else "The boundary lies outside the data"
    )
    return picture(
        axes,
        f"Decision boundary at the {when}",
        f"{seen}; {right:.0%} of the training rows are on their own side.",
        [f"{model.target.name} = {label}" for label in classes],
    )
