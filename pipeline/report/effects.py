"""Pictures of the terms that no single weight describes: splines and bins."""

from collections.abc import Iterator

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.columns import number_column, pick, table_of, to_list, with_columns
from pipeline.features.feature import Feature
from pipeline.features.steps.bin import Bin
from pipeline.features.terms import Spline
from pipeline.report.canvas import COLOURS, Picture, new_axes, picture
from pipeline.runs.model import Model

MOST = 12
POINTS = 150


def effects(model: Model) -> list[Picture]:
    """Those that move the log odds most. They need no data: knots and edges are in the model."""
    bins = {step.makes[0]: (step.column, state) for step, state in model.steps if isinstance(step, Bin)}
    pairs = sorted(
        zip(model.predictor.features, model.predictor.weights, strict=True),
        key=lambda pair: -np.abs(pair[1]).max(),
    )

    def each() -> Iterator[Picture]:
        for feature, weights in pairs:
            reads = feature.term.reads
            numeric = [name for name in reads if name not in feature.category_columns()]
            if len(numeric) == 1 and any(isinstance(factor, Spline) for factor in feature.term.factors):
                yield _curve(model, feature, numeric[0])
            elif len(reads) == 1 and reads[0] in bins and feature.keys:
                yield _bands(model, feature, weights, *bins[reads[0]])

    return [found for _, found in zip(range(MOST), each(), strict=False)]


def _curve(model: Model, feature: Feature, column: str) -> Picture:
    """With whatever else the model makes of the same columns, such as a straight line."""
    knots = next(state.knots for factor, state in feature.factors if isinstance(factor, Spline))
    x = np.interp(np.linspace(0, len(knots) - 1, POINTS), np.arange(len(knots)), knots)
    grid, keys = table_of({column: number_column(x)}, POINTS), feature.keys
    alike = [
        pair
        for pair in zip(model.predictor.features, model.predictor.weights, strict=True)
        if set(pair[0].term.reads) <= set(feature.term.reads)
    ]
    commonest = np.argsort(feature.counts[: len(keys[0])])[::-1] if keys else np.zeros(1, int)
    cells, pushes = np.sort(commonest[: len(COLOURS)]), []
    if not len(cells):
        return picture(new_axes(column, ""), f"Effect of {feature.term.label}", "All its levels are pooled.")
    for cell in cells:
        rows = with_columns(
            grid,
            {
                name: pick(key, np.full(POINTS, cell))
                for name, key in zip(feature.category_columns(), keys, strict=True)
            },
        )
        pushes.append(np.atleast_2d(sum(other.block(rows).contribution(own) for other, own in alike)))
    lines = (pushes - np.mean(pushes, axis=(0, 2), keepdims=True)).reshape(-1, POINTS)
    cell_names = feature.cell_names()
    names = [f"{cell_names[cell]} {label}".strip() for cell in cells for label in _outputs(model)]
    axes = new_axes(column, "push on the log odds")
    axes.plot(x, np.transpose(lines[: len(COLOURS)]))
    widest = int(np.argmax(np.ptp(lines, axis=1)))
    whose = f" of {names[widest]}" if names[widest] else ""
    reading = (
        f"All else equal, the odds{whose} are highest at {x[lines[widest].argmax()]:.4g} and lowest "
        f"at {x[lines[widest].argmin()]:.4g}."
    )
    return picture(
        axes, f"Effect of {feature.term.label}", reading, names[: len(COLOURS)] if len(names) > 1 else None
    )


def _bands(model: Model, feature: Feature, weights: Floats, column: str, edges: list[float]) -> Picture:
    step, state = next(
        fitted for fitted in model.steps if isinstance(fitted.step, Bin) and fitted.state is edges
    )
    margin = (edges[-1] - edges[0]) / len(edges) or abs(edges[0]) / 2 or 1
    bounds = np.array([edges[0] - margin, *edges, edges[-1] + margin])
    made = step.apply(state, table_of({column: number_column(bounds[1:])}, len(bounds) - 1))
    lines = np.atleast_2d(feature.block(table_of({**made}, len(bounds) - 1)).contribution(weights))
    axes = new_axes(column, "push on the log odds")
    for line in lines[: len(COLOURS)]:
        axes.plot(bounds, np.append(line[0], line) - line.mean(), drawstyle="steps-pre")
    widest, bands = int(np.argmax(np.ptp(lines, axis=1))), to_list(next(iter(made.values())))
    high, low = (bands[at].partition(": ")[2] for at in (lines[widest].argmax(), lines[widest].argmin()))
    whose = f" of {_outputs(model)[widest]}" if len(lines) > 1 else ""
    return picture(
        axes,
        f"Effect of {feature.term.label}",
        f"All else equal, the odds{whose} are highest for {column} {high}, and lowest for {low}.",
        _outputs(model)[: len(COLOURS)] if len(lines) > 1 else None,
    )


def _outputs(model: Model) -> list[str]:
    return model.target.outputs or [""]
