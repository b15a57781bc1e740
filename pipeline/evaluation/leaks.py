"""Find the columns that are the target in disguise."""

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import kind_of, numbers, pick
from pipeline.features.keys import distinct_rows
from pipeline.model.outcomes import Outcomes

SAMPLE_ROWS = 20_000  # of each class
SLIPS = 0.02  # of the errors that the commonest class would make, a copy may still make so many
FEWEST_ROWS = 10
MOST_LEVELS = 30
ROWS_PER_LEVEL = 50  # with fewer, each level of many can be of one class by chance
RANK_CORRELATION = 0.995  # a diamond's weight and price have 0.98


def find_leaks(table: pd.DataFrame, outcomes: Outcomes) -> dict[str, str]:
    """Each such column, and why, in words that follow its name."""
    rows = np.arange(len(table))
    if len(rows) > SAMPLE_ROWS:
        classes = outcomes.values if outcomes.family.classes else np.zeros(len(rows))
        members = (np.flatnonzero(classes == label) for label in np.unique(classes))
        rows = np.concatenate([own[:: 1 + len(own) // SAMPLE_ROWS] for own in members])
    some = outcomes.take(rows)
    find = _of_classes if outcomes.family.classes else _of_amounts
    reasons = {name: find(pick(table[name], rows), some) for name in table.columns}
    return {name: reason for name, reason in reasons.items() if reason}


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
    if kind_of(column) == "text" or present.sum() < 3 * FEWEST_ROWS:
        return None
    ranks = pd.DataFrame({"x": numbers(column)[present], "y": outcomes.values[present]}).rank()
    if ranks.nunique().min() > 1 and abs(ranks["x"].corr(ranks["y"])) >= RANK_CORRELATION:
        return "it rises or falls exactly with the target, and would leak the answer."
    return None
