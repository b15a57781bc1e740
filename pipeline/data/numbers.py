"""Read cells as numbers, in the ways that people and spreadsheets write them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.arrays import Bools, Floats
from pipeline.data import arrow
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


def plain_numbers(cells: arrow.Array) -> Floats | None:
    """The whole column at once, if every cell is a plain number or empty."""
    try:
        cells[:100].cast(pa.float64(), safe=False)  # a text column fails here, cheaply
        return arrow.to_numpy(cells.cast(pa.float64(), safe=False), np.float64, np.nan)
    except pa.ArrowInvalid:
        return None


def matches(texts: arrow.Array, pattern: str) -> Bools:
    return arrow.truths(pc.match_substring_regex(texts, pattern, ignore_case=True))


def with_mark(texts: arrow.Array, mark: Decimal) -> Floats:
    """Each text as a number with this decimal mark, and the other mark between thousands; else NaN."""
    other = "," if mark == "." else "."
    whole = rf"(\d+|[1-9]\d{{0,2}}([{other}]\d{{3}})+)"
    fits = matches(texts, rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?$")
    plain = pc.replace_substring(
        pc.replace_substring(texts.filter(arrow.to_arrow(fits)), other, ""), mark, "."
    )
    numbers = np.full(len(texts), np.nan)
    numbers[fits] = arrow.to_numpy(plain, np.float64)
    return numbers


def read_numbers(texts: arrow.Array, in_file: Decimal | None, told: Decimal | None) -> Reading:
    """Where a text reads both ways, the column's other cells decide, then the file's, then the config."""
    if not arrow.truths(pc.string_is_ascii(texts)).all():
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\u2212", "-")
    point, comma = with_mark(texts, "."), with_mark(texts, ",")
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    both = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    has_comma = arrow.truths(pc.match_substring(texts, ","))

    mark, doubtful = in_file or told, np.zeros(len(texts), bool)
    if only_point.any() != only_comma.any():
        mark = "." if only_point.any() else ","
    elif mark is None:
        doubtful = both & has_comma
    elif mark == "," and told is None:
        doubtful = both & ~has_comma
    numbers = np.where(only_comma | (both & (mark == ",")), comma, point)
    numbers[matches(texts, INFINITY)] = np.inf
    missing = arrow.truths(pc.is_in(pc.utf8_lower(texts), value_set=arrow.texts(MISSING_WORDS)))
    return Reading(numbers, missing, doubtful)
