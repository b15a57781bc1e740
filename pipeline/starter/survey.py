"""What kind of thing each column of a table is."""

import re
from typing import Literal, NamedTuple

import numpy as np
import pyarrow.compute as pc

from pipeline.arrays import Bools, Floats, Ints
from pipeline.data import arrow
from pipeline.data.column import Column
from pipeline.data.keys import group, group_sorted
from pipeline.data.numbers import matches
from pipeline.features.expressions.functions import date
from pipeline.model.folds import deal
from pipeline.model.problem import Labels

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


def split_off_a_fifth(labels: Labels) -> tuple[Ints, Ints]:
    """The rows that may take part in choosing features, and the fifth that is kept to judge the choice."""
    folds = deal(labels.codes, 5, np.random.default_rng(2**20), labels.groups)
    return np.flatnonzero(folds != 0), np.flatnonzero(folds == 0)


def is_id_name(name: str) -> bool:
    return bool(re.search(r"(^|[^a-z])(id|index)$", name, re.IGNORECASE) or re.search(r"[a-z](Id|ID)$", name))


def profile(name: str, column: Column, labels: Labels) -> Profile:
    present = ~column.missing
    (values,), groups = group([column])
    rows, levels = int(present.sum()), int((~values.missing).sum())
    if levels <= 3 * labels.classes and _tells_the_label(groups, present, labels):
        return Profile("copy", levels)
    if levels <= 1:
        return Profile("presence" if levels and not present.all() else "constant", levels)
    if column.kind == "text":
        return _text_profile(values.take(np.flatnonzero(~values.missing)), rows)
    numbers = column.values[present]
    if column.kind == "flag" or levels == 2 or (numbers % 1).any():
        return Profile("number", levels)
    if levels == len(column) and (
        is_id_name(name) or (rows > 20 and np.ptp(numbers) < 1.3 * rows and (np.diff(numbers) > 0).all())
    ):
        return Profile("id", levels)
    coded = levels <= min(FEW_VALUES, rows / 10) or (
        levels <= rows / 2 and (is_id_name(name) or _order_means_little(column, labels))
    )
    return Profile("category" if coded else "number", levels)


def _tells_the_label(groups: Ints, present: Bools, labels: Labels) -> bool:
    """Whether each value goes with one label only: in all the rows, or in all that have a value."""
    for rows, fewest in ((np.ones_like(present), 10), (present, 30)):
        pairs = np.unique(groups[rows] * labels.classes + labels.codes[rows])
        values, classes = (len(np.unique(part)) for part in np.divmod(pairs, labels.classes))
        if len(pairs) == values and classes > 1 and rows.sum() >= max(fewest, 5 * values):
            return True
    return False


def _text_profile(values: Column, rows: int) -> Profile:
    levels = len(values)
    some = Column.text(values.take(slice(None, None, max(1, levels // 2000))).strings())
    if (
        matches(
            some.levels, r"^(\d{1,4}[-/. ](\d{1,2}|[a-z]{3})[-/. ]\d{1,4}|[a-z]{3} \d{1,2}, \d{4})"
        ).mean()
        > 0.95
    ):
        read = {form: float((~date(some, form).missing).mean()) for form in DATE_FORMATS}
        best = max(read, key=read.__getitem__)
        if read[best] > 0.95:
            return Profile("date", levels, best)
    words = arrow.to_numpy(pc.count_substring(some.levels, " "), np.int64).mean() + 1
    if levels <= rows / 2 or levels <= 4:
        return Profile("free text" if words >= 6 and levels > 100 else "category", levels)
    return Profile("free text" if words >= 1.8 else "id" if levels == rows else "code", levels)


def _order_means_little(column: Column, labels: Labels) -> bool:
    """Whether a row is well predicted by others of its own value, and hardly by those of nearby values."""
    rows = split_off_a_fifth(labels)[0]
    codes, (_, values) = labels.codes[rows], group_sorted([column.take(rows)])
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
