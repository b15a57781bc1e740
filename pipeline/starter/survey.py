"""What kind of thing each column of a table is."""

import re
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Bools, Floats, Ints
from pipeline.data.columns import STRINGS, kind_of, levels_of, matches, numbers, pick, text_column
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.features.expressions.functions import date
from pipeline.features.keys import distinct_rows
from pipeline.model.outcomes import Outcomes

Nature = Literal["number", "category", "date", "free text", "code", "id", "constant", "presence", "copy"]
_DAYS = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%b %d, %Y",
    *(f"%{a}{mark}%{b}{mark}%{year}" for year in "Yy" for mark in "/.- " for a, b in ("dm", "md", "db")),
]
DATE_FORMATS = [
    "",
    *(day + time for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p") for day in _DAYS),
]
FEW_VALUES = 6


class Profile(NamedTuple):
    nature: Nature
    levels: int
    date_format: str = ""


def is_id_name(name: str) -> bool:
    return bool(re.search(r"(^|[^a-z])(id|index)$", name, re.IGNORECASE) or re.search(r"[a-z](Id|ID)$", name))


def profile(name: str, column: pd.Series, outcomes: Outcomes) -> Profile:
    present = column.notna().to_numpy()
    (values,), groups = distinct_rows([column])
    rows, levels = int(present.sum()), int(values.count())
    if levels <= 3 * outcomes.family.classes and _tells_the_label(groups, present, outcomes):
        return Profile("copy", levels)
    if levels <= 1:
        return Profile("presence" if levels and not present.all() else "constant", levels)
    if kind_of(column) == "text":
        return _text_profile(values.dropna(), rows)
    amounts = numbers(column)[present]
    if kind_of(column) == "flag" or levels == 2 or (amounts % 1).any():
        return Profile("number", levels)
    if levels == len(column) and (
        is_id_name(name) or (rows > 20 and np.ptp(amounts) < 1.3 * rows and (np.diff(amounts) > 0).all())
    ):
        return Profile("id", levels)
    coded = levels <= min(FEW_VALUES, rows / 10) or (
        levels <= rows / 2 and (is_id_name(name) or _order_means_little(column, outcomes))
    )
    return Profile("category" if coded else "number", levels)


def _tells_the_label(groups: Ints, present: Bools, outcomes: Outcomes) -> bool:
    """Whether each value goes with one label only: in all the rows, or in all that have a value."""
    for rows, fewest in ((np.ones_like(present), 10), (present, 30)):
        pairs = np.unique(groups[rows] * outcomes.family.classes + outcomes.values[rows])
        values, classes = (len(np.unique(part)) for part in np.divmod(pairs, outcomes.family.classes))
        if len(pairs) == values and classes > 1 and rows.sum() >= max(fewest, 5 * values):
            return True
    return False


def _text_profile(values: pd.Series, rows: int) -> Profile:
    levels = len(values)
    some = text_column(values.iloc[:: max(1, levels // 2000)].astype(STRINGS).array)
    if (
        matches(
            levels_of(some), r"^(\d{1,4}[-/. ](\d{1,2}|[a-z]{3})[-/. ]\d{1,4}|[a-z]{3} \d{1,2}, \d{4})"
        ).mean()
        > 0.95
    ):
        read = {form: float(date(some, form).notna().mean()) for form in DATE_FORMATS}
        best = max(read, key=read.__getitem__)
        if read[best] > 0.95:
            return Profile("date", levels, best)
    words = levels_of(some).str.count(" ").mean() + 1
    if levels <= rows / 2 or levels <= 4:
        return Profile("free text" if words >= 6 and levels > 100 else "category", levels)
    return Profile("free text" if words >= 1.8 else "id" if levels == rows else "code", levels)


def _order_means_little(column: pd.Series, outcomes: Outcomes) -> bool:
    """Whether a row is well predicted by others of its own value, and hardly by those of nearby values."""
    rows = reserve_a_fifth(outcomes)[0]
    codes, (_, values) = outcomes.values[rows], distinct_rows([pick(column, rows)], sort=True)
    others = values != np.bincount(values).argmax()  # an amount that is mostly 0 would pass by that alone
    if not others.any():
        return False
    codes, values = codes[others], values[others]
    bands = (np.cumsum(np.bincount(values)) * 8 // (len(values) + 1))[values]
    by_own_value = _gain(values, np.arange(len(values)), codes)
    return by_own_value > 15 and _gain(bands, values, codes) < 0.05 * by_own_value


def _gain(groups: Ints, left_out: Ints, codes: Ints, smoothing: float = 10) -> float:
    """The summed log loss saved by predicting each row from its group, less the rows that share its
    `left_out`."""

    def alike(keys: Ints) -> tuple[Ints, Ints]:
        cells = keys * (int(codes.max()) + 1) + codes
        return np.bincount(cells)[cells], np.bincount(keys)[keys]

    (hits, rows), (own_hits, own_rows) = alike(groups), alike(left_out)
    prior: Floats = np.bincount(codes)[codes] / len(codes)
    return float(np.log((hits - own_hits + smoothing * prior) / (rows - own_rows + smoothing) / prior).sum())
