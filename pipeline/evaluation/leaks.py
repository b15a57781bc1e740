"""Find the columns that are the target in disguise."""

import numpy as np
import pandas as pd

from pipeline.arrays import Floats, Ints
from pipeline.data.columns import kind_of, numbers, pick
from pipeline.features.keys import distinct_rows
from pipeline.model.outcomes import Outcomes

SAMPLE_ROWS = 20_000  # of each class
SLIPS = 0.02  # of the errors that the commonest class would make, a copy may still make so many
FEWEST_ROWS = 10
MOST_LEVELS = 30
ROWS_PER_LEVEL = 50  # with fewer, each level of many can be of one class by chance
FEWEST_AMOUNTS = 50  # fewer rows can keep their order through a little noise
NEARBY_GAPS = 41  # enough for a steady median
WIDE_GAP = 5  # times the median of those nearby: about 3% of the gaps between random values are wider


def find_leaks(table: pd.DataFrame, outcomes: Outcomes) -> dict[str, str]:
    """Each such column, and why, in words that follow its name."""
    rows = outcomes.sample(SAMPLE_ROWS)
    some = outcomes.take(rows)
    find = _of_classes if outcomes.family.classes else _of_amounts
    reasons = {name: find(pick(table[name], rows), some) for name in table.columns}
    return {name: reason for name, reason in reasons.items() if reason}


def parts_the_classes(column: pd.Series, outcomes: Outcomes) -> bool:
    """Whether all of one class's values are above all of the other's. An honest measurement can do that
    too, so it is a reason to ask, and none to leave the column out."""
    if outcomes.family.classes != 2 or kind_of(column) != "number":
        return False
    values = numbers(column)
    first, second = (values[(outcomes.values == label) & ~np.isnan(values)] for label in (0, 1))
    if min(len(first), len(second)) < 2 * FEWEST_ROWS:
        return False
    return bool(first.max() < second.min() or second.max() < first.min())


def _of_classes(column: pd.Series, outcomes: Outcomes) -> str | None:
    labels, classes = outcomes.values.astype(np.intp), outcomes.family.classes
    _, groups = distinct_rows([column])
    present, sizes = column.notna().to_numpy(), np.bincount(groups)
    if len(sizes) <= max(3 * classes + 1, min(MOST_LEVELS, len(labels) // ROWS_PER_LEVEL)):
        if _tells(groups, labels) or (
            present.sum() >= 3 * FEWEST_ROWS and _tells(groups[present], labels[present])
        ):
            return "it is a copy of the target, and would leak the answer."
        if present.all() and classes == 2:
            return None
    # A cause of death is missing, and a refund is 0, in just the rows of one class.
    views = {"missing": ~present, "its commonest value": groups == sizes.argmax()}
    for view, holds in views.items():
        each_class = [labels] if classes == 2 else [labels == label for label in range(classes)]
        if any(_tells(holds.astype(np.intp), own.astype(np.intp)) for own in each_class):
            return f"whether it is {view} tells the target, so it would leak the answer."
    return None


def _tells(groups: Ints, labels: Ints) -> bool:
    """Whether each group goes with one label, but for a few slips."""
    classes = int(labels.max()) + 1
    counts = np.bincount(groups * classes + labels, minlength=(groups.max() + 1) * classes).reshape(
        -1, classes
    )
    errors, without_it = len(labels) - counts.max(axis=1).sum(), len(labels) - counts.sum(axis=0).max()
    allowed = max(SLIPS * without_it, without_it >= 2 * FEWEST_ROWS)
    enough = len(labels) >= max(FEWEST_ROWS, 5 * counts.any(axis=1).sum()) and without_it >= FEWEST_ROWS / 2
    return bool(enough and errors <= allowed)


def _of_amounts(column: pd.Series, outcomes: Outcomes) -> str | None:
    present = column.notna().to_numpy()
    if kind_of(column) == "text" or present.sum() < FEWEST_AMOUNTS:
        return None
    values, amounts = numbers(column)[present], outcomes.values[present]
    if np.unique(values, return_counts=True)[1].max() > len(values) - 2 * FEWEST_ROWS:
        return None  # it marks a few rows, which may well be the highest
    if _rises_with(values, amounts) or _rises_with(-values, amounts):
        return "it rises or falls exactly with the target, and would leak the answer."
    return None


def _rises_with(values: Floats, amounts: Floats) -> bool:
    """Whether the values are a rounded or transformed copy of the amounts, but for a few slips.

    A high correlation does not show that. But a copy keeps the order even of neighbouring amounts, and the
    least noise swaps those.
    """
    order = np.lexsort((values, amounts))
    gaps, steps = np.diff(amounts[order]), np.diff(values[order])
    # Rounding makes ties in one of the two. Neither is a copy of the other if both have ties of their own.
    ties = min(np.sum((gaps == 0) & (steps != 0)), np.sum((gaps != 0) & (steps == 0)))
    gaps, steps = gaps[gaps > 0], steps[gaps > 0]
    rises = steps > 0
    if not rises.any() or (steps < 0).sum() + ties > SLIPS * rises.sum():
        return False
    # A strong cause with few levels keeps the order too. It parts the amounts into clusters, whereas
    # rounding cuts between amounts that are as close as any.
    nearby = pd.Series(gaps).rolling(NEARBY_GAPS, min_periods=1, center=True).median().to_numpy()
    return bool(np.median((gaps / nearby)[rises]) < WIDE_GAP)
