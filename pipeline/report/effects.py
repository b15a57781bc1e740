"""The cards that show which columns matter, and how the prediction changes with each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.columns import numbers, to_list
from pipeline.data.target import Target
from pipeline.errors import listed
from pipeline.inspection.captions import (
    by_movement,
    change_text,
    curve_caption,
    importance_text,
    prediction_text,
    split_caption,
    subject,
    words_meaning,
)
from pipeline.inspection.effects import Curve, Effects
from pipeline.inspection.wording import percent
from pipeline.inspection.words import WordEffect
from pipeline.report.canvas import (
    PALETTE,
    SERIES,
    Axis,
    Chart,
    Series,
    axis_for,
    chart,
    new_axes,
    series_for,
    share_axis,
)

MOST_RANKED = 20
MOST_CURVES = 15
MOST_MADE = 4  # features shown for one raw column
MOST_LEVELS = 10
HISTOGRAM_HEIGHT = 0.22  # of the chart


class Ranked(NamedTuple):
    column: str
    size: str
    share: float  # of the largest
    shown_by: str  # the features that stand in for its curve, if any do


class Level(NamedTuple):
    label: str
    share: str  # of the rows
    dots: list[tuple[str, str, str]]  # colour, place and text


class Card(NamedTuple):
    column: str
    definition: str
    subtitle: str
    legend: Sequence[Series]
    caption: str
    axis: Axis
    chart: Chart | None  # a line; or else:
    levels: list[Level]
    left_out: int


class WordCard(NamedTuple):
    title: str
    words: list[tuple[WordEffect, str, float]]  # each with its change in words, and as a share of the largest
    caption: str


class _Lines(NamedTuple):
    """What one card draws of a curve."""

    curve: Curve
    subtitle: str
    series: list[Series]
    predictions: Floats  # (series, values)
    caption: list[str]


def ranking(effects: Effects) -> list[Ranked]:
    target, largest = effects.model.target, max(effects.ranking.values(), default=0) or 1
    return [
        Ranked(
            name,
            importance_text(target, size),
            size / largest,
            listed(effects.through(name), MOST_MADE),
        )
        for name, size in list(effects.ranking.items())[:MOST_RANKED]
    ]


def cards(effects: Effects) -> list[Card]:
    """In the order of the ranking, and all on one axis so that their sizes can be compared."""
    names = dict.fromkeys(
        shown
        for name, size in effects.ranking.items()
        for shown in effects.shown_by(name)[:MOST_MADE]
        if size
    )
    target = effects.model.target
    curves = effects.possible_curves(list(names)[:MOST_CURVES], MOST_LEVELS)
    drawn = [lines for curve in curves for lines in _lines(curve, target)]
    if not drawn:
        return []
    everything = np.concatenate([lines.predictions.ravel() for lines in drawn])
    low, high = float(everything.min()), float(everything.max())
    if target.classes:
        axis = share_axis(1 if high > 0.5 else 1.15 * high)
    else:
        axis = axis_for(low - 0.2 * (high - low), high + 0.05 * (high - low))
    return [_card(lines, effects, axis) for lines in drawn]


def word_cards(effects: Effects) -> list[WordCard]:
    target, lists = effects.model.target, effects.words()
    largest = max((abs(word.change) for _, words in lists for word in words), default=0) or 1
    return [
        WordCard(
            f"Words in {each.column}, {each.direction}",
            [(word, change_text(target, word.change), abs(word.change) / largest) for word in words],
            words_meaning(target, each.output),
        )
        for each, words in lists
    ]


def _lines(curve: Curve, target: Target) -> Iterator[_Lines]:
    """A split shares the card of a single line. With a line for each class, it gets a card of its own."""
    outputs, split = by_movement(curve, target), curve.split
    first, caption = outputs[0], curve_caption(curve, target)
    bands = series_for([f"{split.column}: {band.label}" for band in split.bands]) if split else []
    by_band = split.predictions[:, first] if split else np.empty((0, len(curve.grid.values)))
    if len(outputs) == 1:
        series = [Series("ink" if split else SERIES[0], "all rows"), *bands]
        predictions = np.vstack([curve.predictions[first], by_band])
        yield _Lines(
            curve, subject(target, first), series, predictions, caption + split_caption(curve, target)
        )
        return
    shown = sorted(outputs[: len(SERIES)])
    series = series_for([f"{target.name} = {target.classes[output]}" for output in shown])
    yield _Lines(curve, "the probability of each class", series, curve.predictions[shown], caption)
    if split:
        caption = [caption[0], *split_caption(curve, target)]
        yield _Lines(curve, subject(target, first), bands, by_band, caption)


def _card(lines: _Lines, effects: Effects, axis: Axis) -> Card:
    column, grid = lines.curve.column, lines.curve.grid
    subtitle = lines.subtitle.removeprefix("the ")
    return Card(
        column,
        lines.curve.definition,
        subtitle,
        lines.series if len(lines.series) > 1 else (),
        " ".join(lines.caption),
        axis,
        _line_chart(lines, axis, subtitle) if grid.edges else None,
        [] if grid.edges else _levels(lines, axis, effects.model.target),
        grid.left_out,
    )


def _line_chart(lines: _Lines, y: Axis, y_label: str) -> Chart:
    grid = lines.curve.grid
    x = numbers(grid.values)[: grid.points]
    written = lines.curve.written if lines.curve.is_date else None
    axes = new_axes(axis_for(grid.edges[0], grid.edges[-1], written, whole=not (x % 1).any()), y)
    heights = y.low + (y.high - y.low) * HISTOGRAM_HEIGHT * grid.shares / grid.shares.max()
    axes.stairs(
        heights, grid.edges, baseline=y.low, fill=True, color=PALETTE["faint"], alpha=0.5, linewidth=0
    )
    for series, predictions in zip(lines.series, lines.predictions, strict=True):
        axes.plot(x, predictions[: grid.points], color=PALETTE[series.colour], clip_on=False)
    return chart(axes, lines.curve.column, y_label)


def _levels(lines: _Lines, axis: Axis, target: Target) -> list[Level]:
    grid = lines.curve.grid
    return [
        Level(
            lines.curve.written(value),
            percent(share),
            [
                (series.colour, axis.place(prediction), prediction_text(target, prediction))
                for series, prediction in zip(lines.series, predictions, strict=True)
            ],
        )
        for value, share, predictions in zip(
            to_list(grid.values), grid.shares, lines.predictions.T, strict=True
        )
    ]
