"""What kind of thing a column is."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.columns import kind_of, level_counts, levels_of, numbers
from pipeline.data.names import words_of
from pipeline.data.sheet import UNNAMED
from pipeline.starter.associations import Associations

Nature = Literal["number", "category", "free text", "code", "id", "constant", "presence"]
FEW_VALUES = 6  # whole numbers with no more are a category
MANY_VALUES = 50  # whole numbers with more are a category only if they look like codes
_AMOUNT_WORDS = (
    "age|amount|amt|area|balance|cost|count|days|distance|duration|fare|fee|height|income|minutes|num|"
    "price|qty|quantity|rate|revenue|salary|sales|score|size|sum|total|weight"
)


def is_id_name(name: str) -> bool:
    return name == UNNAMED or bool(re.search(r"(^| )(id|index)$|^unnamed 0$", words_of(name)))


def nature_of(name: str, column: pd.Series, associations: Associations) -> tuple[Nature, int]:
    """And its number of distinct values."""
    rows, levels = int(column.count()), int(column.nunique())
    if levels <= 1:
        return "presence" if levels and rows < len(column) else "constant", levels
    if kind_of(column) == "text":
        return _nature_of_text(levels_of(column)[level_counts(column) > 0], rows), levels
    values = numbers(column.dropna())
    if kind_of(column) == "flag" or levels == 2 or (values % 1).any():
        return "number", levels
    counts_up = rows > 20 and np.ptp(values) < 1.3 * rows and (np.diff(values) > 0).all()
    if levels == len(column) and (is_id_name(name) or counts_up):
        return "id", levels
    if levels <= min(FEW_VALUES, rows / 10):
        return "category", levels
    if levels > rows / 2:
        return "number", levels
    if re.search(r"(^| )(id|code|zip|zipcode|postcode)$", words_of(name)):
        return "category", levels
    if re.search(rf"\b({_AMOUNT_WORDS})\b", words_of(name)) or (
        levels > MANY_VALUES and _look_like_amounts(values)
    ):
        return "number", levels
    return "category" if associations.order_means_little(column) else "number", levels


def _nature_of_text(texts: pd.Series, rows: int) -> Nature:
    levels, some = len(texts), texts.iloc[:: max(1, len(texts) // 2000)]
    words = some.str.count(" ").mean() + 1
    if levels <= rows / 2 or levels <= 4:
        return "free text" if words >= 6 and levels > 100 else "category"
    return "free text" if words >= 1.8 else "id" if levels == rows else "code"


def _look_like_amounts(values: Floats) -> bool:
    """Nearby amounts are about as common as each other, and the common ones are round.

    Codes are of one length, or count up from 1, or some are far commoner than their neighbours.
    """
    distinct, counts = np.unique(values, return_counts=True)
    commonest = distinct[np.argsort(-counts, kind="stable")[:10]]
    is_mostly_zero = (values == 0).mean() > 0.5
    if is_mostly_zero or (commonest % 5 == 0).mean() >= 0.8 or distinct[0] < -1:
        return True
    logs = np.log(counts) - np.log(counts).mean()
    is_smooth = logs[1:] @ logs[:-1] > 0.5 * (logs @ logs)  # the correlation of neighbours' counts
    shortest, longest = (len(str(int(value))) for value in np.quantile(distinct, [0.1, 1]))
    counts_up = distinct[0] <= 1 and distinct[-1] <= 1.05 * len(distinct)
    is_uneven = counts.var() > 5 * counts.mean()  # equally likely values would have the two about equal
    return not 4 <= shortest == longest and bool(is_smooth or not (counts_up or is_uneven))
