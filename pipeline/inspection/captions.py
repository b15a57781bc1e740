"""An effect in words. The cross-check suite reads these sentences back, and tests them against `predict`."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.columns import kind_of, numbers, to_list
from pipeline.data.target import Target
from pipeline.errors import listed
from pipeline.inspection.effects import Curve, outputs_shown
from pipeline.inspection.wording import amount, percent

WOBBLE = 0.1  # a curve that turns back by less than this share of its range is still said to rise or fall
MOST_OF_IT, EARLY = 0.75, 0.4  # a line that makes that much of its move in that much of its range is bent
MOST_CLASSES = 3  # to put into words


def subject(target: Target, output: int) -> str:
    if not target.classes:
        return f"the predicted {target.name}"
    return f"the probability of {target.name} = {target.classes[output]}"


def prediction_text(target: Target, value: float) -> str:
    return percent(value) if target.classes else amount(value, 4)


def importance_text(target: Target, size: float) -> str:
    return f"{100 * size:.1f} points" if target.classes else amount(size)


def change_text(target: Target, change: float) -> str:
    return "+" * (change > 0) + importance_text(target, change)


def words_meaning(target: Target, output: int) -> str:
    what = subject(target, output)
    return f"Each figure is how much the word adds to {what}, on average, in the rows that have it."


def unranked_text(columns: list[str]) -> str:
    return f"Left out, since a step fails if one changes by itself: {listed(columns)}." if columns else ""


def importance_meaning(target: Target) -> str:
    what = "the probability" if target.classes else subject(target, 0)
    return f"how far {what} moves, on average, when a row is given another row's value of the column"


def by_movement(curve: Curve, target: Target) -> list[int]:
    """The outputs to show, with the one that moves most first."""
    return sorted(outputs_shown(target.classes), key=lambda output: -np.ptp(curve.predictions[output]))


def curve_caption(curve: Curve, target: Target) -> list[str]:
    outputs = by_movement(curve, target)[:MOST_CLASSES]
    sentences: list[str] = []
    span = f" as {curve.column} goes from {_value(curve, 0)} to {_value(curve, curve.grid.points - 1)}"
    for output in outputs:
        who = f"that of {target.classes[output]}" if sentences else subject(target, output)
        course, is_steady = _course(curve, curve.predictions[output], target)
        course = course.replace(f"for {curve.column} = ", "for ", 1) if sentences else course
        sentences.append(f"{who} {course}{span if is_steady else ''}.")
        span = "" if is_steady else span  # it is said once
    if len(outputs) == 1 and not span and (at := _nearly_there(curve, curve.predictions[outputs[0]])):
        prediction = prediction_text(target, curve.predictions[outputs[0], at])
        sentences.append(f"It is already {prediction} at {_value(curve, at)}.")
    if curve.grid.missing:
        prediction = prediction_text(target, curve.predictions[outputs[0], -1])
        which = "it" if len(outputs) == 1 else subject(target, outputs[0])
        sentences.append(f"With {curve.column} missing, {which} is {prediction}.")
    return [sentence[0].upper() + sentence[1:] for sentence in sentences]


def split_caption(curve: Curve, target: Target) -> list[str]:
    """The two bands that differ most, for the output that moves most, between the values in its caption."""
    if curve.split is None:
        return []
    output, split = by_movement(curve, target)[0], curve.split
    start, end, _ = _turning_points(curve, curve.predictions[output])
    start, end = sorted((start, end)) if curve.grid.edges else (start, end)
    before, after = split.predictions[:, output, start], split.predictions[:, output, end]
    order = np.argsort(after - before, kind="stable")
    cases = [
        f"from {prediction_text(target, before[at])} to {prediction_text(target, after[at])} "
        f"where {split.column} is {split.bands[at].label}"
        for at in (order[-1], order[0])
    ]
    first, last = (_value(curve, at) for at in (start, end))
    return [f"Between {first} and {last} it goes {cases[0]}, and {cases[1]}."]


def _course(curve: Curve, predictions: Floats, target: Target) -> tuple[str, bool]:
    """In words, and whether those speak of the two ends of the grid."""
    start, end, is_steady = _turning_points(curve, predictions)
    before, after = (prediction_text(target, predictions[at]) for at in (start, end))
    first, last = (_value(curve, at) for at in (start, end))
    if before == after:
        return f"hardly moves: it is {before} for both {curve.column} = {first} and {last}", False
    if is_steady:
        direction = "rises" if predictions[end] > predictions[start] else "falls"
        return f"{direction} from {before} to {after}", True
    return f"is highest for {curve.column} = {last} ({after}), and lowest for {first} ({before})", False


def _turning_points(curve: Curve, predictions: Floats) -> tuple[int, int, bool]:
    """The two ends of a line that steadily rises or falls, and True; or else the lowest and highest point."""
    line = predictions[: max(curve.grid.points, 1)]
    steps = np.diff(line)
    turning_back = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    if kind_of(curve.grid.values) == "number" and turning_back <= WOBBLE * np.ptp(line):
        return 0, len(line) - 1, True
    return int(line.argmin()), int(line.argmax()), False


def _nearly_there(curve: Curve, predictions: Floats) -> int | None:
    """The point by which a steady line has made most of its move, if that comes early."""
    if not curve.grid.edges:
        return None
    x, line = numbers(curve.grid.values)[: curve.grid.points], predictions[: curve.grid.points]
    at = int(np.argmax(np.abs(line - line[0]) >= MOST_OF_IT * abs(line[-1] - line[0])))
    return at if x[at] - x[0] <= EARLY * (x[-1] - x[0]) else None


def _value(curve: Curve, at: int) -> str:
    return curve.written(to_list(curve.grid.values)[at])
