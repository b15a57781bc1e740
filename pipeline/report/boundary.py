"""For a classifier of two numbers: the rows, and the region of each prediction."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.arrays import Floats, choose_rows
from pipeline.data.columns import kind_of, number_column, numbers, table_of
from pipeline.data.frames import sheet_from_rows
from pipeline.evaluation.study import Study
from pipeline.features.linear import Linear
from pipeline.inspection.bands import level_shares
from pipeline.inspection.grid import FEW_NUMBERS
from pipeline.inspection.sample import SURVEY_ROWS, sample_of
from pipeline.report.canvas import PALETTE, Picture, Series, axis_for, chart, new_axes, series_for
from pipeline.runs.findings import Findings
from pipeline.runs.model import Model

MOST_POINTS = 1_000
GRID = 150  # points along each side
MARGIN = 0.05  # of the data's range
MARKERS = "os^vD"


def boundaries(model: Model, findings: Findings, study: Study) -> list[Picture]:
    """At the end of the fit and, if that began at random weights, at its start."""
    if len(model.columns) != 2 or not model.target.classes:
        return []
    sample = sample_of(study.dataset.train.table[model.columns], study.outcomes.weights, SURVEY_ROWS)
    for _, column in sample.table.items():
        if kind_of(column) != "number" or len(level_shares(column, sample.weights)[0]) <= FEW_NUMBERS:
            return []
    labels = study.outcomes.values[sample.rows]
    models = {"end": model}
    linear = model.predictor
    began_at_random = np.any(findings.start) and not model.target.outputs
    if began_at_random and isinstance(linear, Linear) and not any(each.keys for each in linear.features):
        models = {"start": replace(model, predictor=_at_the_start(linear, findings)), **models}
    pictures = []
    for when, each in models.items():
        right = np.average(each.predict(sample.table).decided == labels, weights=sample.weights)
        examples = [example.row for example in findings.examples if when == "end"]
        pictures.append(_boundary(each, sample.table, labels, examples, when, float(right)))
    return pictures


def _at_the_start(linear: Linear, findings: Findings) -> Linear:
    widths = [weights.shape[-1] for weights in linear.weights]
    *blocks, bias = np.split(np.array(findings.start[0]), np.cumsum(widths))
    return replace(linear, weights=[own[None] for own in blocks], bias=np.asarray(bias.sum()))


def _boundary(
    model: Model,
    table: pd.DataFrame,
    labels: Floats,
    examples: list[dict[str, object]],
    when: str,
    right: float,
) -> Picture:
    names, classes = model.columns, model.target.classes
    marked = model.schema.read(sheet_from_rows("the list", examples)).table if examples else table[:0]
    x, y = (_padded(np.append(numbers(table[name]), numbers(marked[name]))) for name in names)
    xs, ys = np.meshgrid(np.linspace(*x, GRID), np.linspace(*y, GRID))
    grid = table_of({names[0]: number_column(xs.ravel()), names[1]: number_column(ys.ravel())}, xs.size)
    regions = model.predict(grid).decided.reshape(xs.shape)
    axes, some = new_axes(axis_for(*x), axis_for(*y)), choose_rows(len(table), MOST_POINTS)
    axes.grid(False)
    legend = series_for([f"{model.target.name} = {label}" for label in classes])
    for index, series in enumerate(legend):
        colour, rows = PALETTE[series.colour], some[labels[some] == index]
        if (regions == index).any():
            inside = _smoothed(regions == index)
            axes.contourf(xs, ys, inside, [0.5, 1.5], colors=[colour], alpha=0.15)
            if index and inside.min() < 0.5 < inside.max():
                axes.contour(xs, ys, inside, [0.5], colors=PALETTE["ink"], linewidths=1.2)
        points = (numbers(table[name])[rows] for name in names)
        axes.plot(*points, MARKERS[index % len(MARKERS)], color=colour, markersize=4.5)
    for number, point in enumerate(marked[names].to_numpy(), 1):
        axes.plot(*point, "*", color=PALETTE["ink"], markersize=12)
        axes.annotate(
            str(number), point, (6, -4), textcoords="offset points", color=PALETTE["ink"], weight="bold"
        )
    seen = (
        "Each shade is the region of one prediction"
        if np.ptp(regions)
        else "The boundary lies outside the data"
    )
    return Picture(
        f"Decision boundary at the {when}",
        chart(axes, *names),
        f"{seen}; {right:.0%} of the training rows are on their own side.",
        [*legend, *[Series("ink", "the examples, as stars")] * bool(examples)],
    )


def _padded(values: Floats) -> tuple[float, float]:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return low - MARGIN * (high - low), high + MARGIN * (high - low)


def _smoothed(inside: Floats) -> Floats:
    """The mean of each 5 by 5 square, so that the edge of a region is a line and not a staircase."""
    squares = np.lib.stride_tricks.sliding_window_view(np.pad(inside, 2, mode="edge"), (5, 5))
    return np.asarray(squares.mean(axis=(-2, -1)))
