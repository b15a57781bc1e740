"""Read cells as numbers, in the ways that people and spreadsheets write them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.arrays import Bools, Floats
from pipeline.data.columns import matches
from pipeline.data.settings import Decimal

MISSING_WORDS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", ".")
INFINITY = r"^[+-]?inf(inity)?$"
# Money, percentages, units and thousands set off by spaces: meant as numbers, but not safe to read as such.
DRESSED_NUMBER = (
    r"^[+-]?([$€£¥] ?[+-]?\d[\d., ]*|\d[\d., ]* ?[%$€£¥]|\d[\d.,]* \pL+|\d{1,3}([ ']\d{3})+([.,]\d+)?)$"
)


class Reading(NamedTuple):
    """Of each of some distinct texts."""

    numbers: Floats  # NaN where it is not a number
    missing: Bools  # it says that there is no value
    doubtful: Bools  # 1,234 or 1.234, with nothing to say which mark is the decimal one


def plain_numbers(strings: pd.Series) -> Floats | None:
    """The whole column at once, if every cell is a plain number or empty."""
    cells = pa.array(strings)
    try:
        cells[:100].cast(pa.float64())  # a text column fails here, cheaply
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def with_mark(texts: pd.Series, mark: Decimal) -> Floats:
    """Each text as a number with this decimal mark, and the other mark between thousands; else NaN."""
    other = "," if mark == "." else "."
    whole = rf"(\d+|[1-9]\d{{0,2}}([{other}]\d{{3}})+)"
    fits = matches(texts, rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?$")
    plain = texts[fits].str.replace(other, "", regex=False).str.replace(mark, ".", regex=False)
    numbers = np.full(len(texts), np.nan)
    numbers[fits] = plain_numbers(plain)
    return numbers


def read_numbers(texts: pd.Series, in_file: Decimal | None, told: Decimal | None) -> Reading:
    """Where a text reads both ways, the column's other cells decide, then the file's, then the config."""
    if matches(texts, "[^[:ascii:]]").any():
        texts = texts.str.normalize("NFKC").str.replace("\u2212", "-", regex=False)
    point, comma = with_mark(texts, "."), with_mark(texts, ",")
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    both = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    has_comma = matches(texts, ",")

    mark, doubtful = in_file or told, np.zeros(len(texts), bool)
    if only_point.any() != only_comma.any():
        mark = "." if only_point.any() else ","
    elif mark is None:
        doubtful = both & has_comma
    elif mark == "," and told is None:
        doubtful = both & ~has_comma
    numbers = np.where(only_comma | (both & (mark == ",")), comma, point)
    numbers[matches(texts, INFINITY)] = np.inf
    missing = texts.str.lower().isin(MISSING_WORDS).to_numpy(bool)
    return Reading(numbers, missing, doubtful)
