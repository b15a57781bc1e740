"""Pictures of the terms that no single weight describes: splines and bins."""

from collections.abc import Iterator

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.column import Column
from pipeline.data.table import Table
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
        zip(model.scorer.features, model.scorer.weights, strict=True), key=lambda pair: -np.abs(pair[1]).max()
    )

    def each() -> Iterator[Picture]:
        for feature, weights in pairs:
            reads = feature.term.reads
            numeric = [name for name in reads if name not in feature.category_columns()]
            if len(numeric) == 1 and any(isinstance(factor, Spline) for factor in feature.term.factors):
                yield _curve(model, feature, weights, numeric[0])
            elif len(reads) == 1 and reads[0] in bins and feature.learned.keys:
                yield _bands(model, feature, weights, *bins[reads[0]])

    return [found for _, found in zip(range(MOST), each(), strict=False)]


def _curve(model: Model, feature: Feature, weights: Floats, column: str) -> Picture:
    """With whatever else the model makes of that column alone, such as a straight line."""
    knots = next(
        own[1:]
        for factor, own in zip(feature.term.factors, feature.learned.factors, strict=True)
        if isinstance(factor, Spline)
    )
    x = np.interp(np.linspace(0, len(knots) - 1, POINTS), np.arange(len(knots)), knots)
    grid, keys = Table({column: Column.number(x)}, POINTS), feature.learned.keys
    others = zip(model.scorer.features, model.scorer.weights, strict=True)
    shared = sum(
        other.block(grid).push(own)
        for other, own in others
        if other is not feature and other.term.reads == [column] and not other.learned.keys
    )
    cells = (
        np.sort(np.argsort(feature.learned.counts[: len(keys[0])])[::-1][: len(COLOURS)])
        if keys
        else np.zeros(1, int)
    )
    lines, names, cell_names = [], [], feature.cell_names()
    for cell in cells:
        categories = {
            name: key.take(np.full(POINTS, cell))
            for name, key in zip(feature.category_columns(), keys, strict=True)
        }
        for label, line in zip(
            _outputs(model),
            np.atleast_2d(feature.block(grid.with_columns(categories)).push(weights) + shared),
            strict=True,
        ):
            lines.append(line - line.mean())
            names.append(" ".join(filter(None, [cell_names[cell], label])))
    axes = new_axes(column, "push on the log odds")
    if not lines:
        return picture(axes, f"Effect of {feature.term.label}", "All its levels are pooled.")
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
    made = step.apply(state, Table({column: Column.number(bounds[1:])}, len(bounds) - 1))
    lines = np.atleast_2d(feature.block(Table({**made}, len(bounds) - 1)).push(weights))
    axes = new_axes(column, "push on the log odds")
    for line in lines[: len(COLOURS)]:
        axes.plot(bounds, np.append(line[0], line) - line.mean(), drawstyle="steps-pre")
    widest, bands = int(np.argmax(np.ptp(lines, axis=1))), next(iter(made.values())).to_list()
    high, low = (bands[at].partition(": ")[2] for at in (lines[widest].argmax(), lines[widest].argmin()))
    whose = f" of {_outputs(model)[widest]}" if len(lines) > 1 else ""
    return picture(
        axes,
        f"Effect of {feature.term.label}",
        f"All else equal, the odds{whose} are highest for {column} {high}, and lowest for {low}.",
        _outputs(model)[: len(COLOURS)] if len(lines) > 1 else None,
    )


def _outputs(model: Model) -> list[str]:
    return model.schema.classes if len(model.schema.classes) > 2 else [""]
