"""The functions of numbers, of text and of missing values."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from pipeline import limits
from pipeline.data.columns import (
    STRINGS,
    as_text,
    choose,
    flag_column,
    map_levels,
    number_column,
    numbers,
    pick,
    text_column,
)
from pipeline.errors import InputError
from pipeline.features.expressions.operators import calculate
from pipeline.features.expressions.registry import function
from pipeline.features.keys import distinct_rows


def _of_a_number(name: str, operation: Callable[..., Any], meaning: str) -> None:
    def implementation(x: pd.Series) -> pd.Series:
        return calculate(operation, x)

    implementation.__name__, implementation.__doc__ = name, meaning
    function(implementation)


_of_a_number("abs", np.abs, "x without its sign.")
_of_a_number("sqrt", np.sqrt, "The square root.")
_of_a_number("log", np.log, "The natural logarithm.")
_of_a_number("log1p", np.log1p, "log(1 + x), for amounts that may be 0.")
_of_a_number("exp", np.exp, "e to the power x.")
_of_a_number("floor", np.floor, "Rounded down to a whole number.")


@function
def round_(x: pd.Series, digits: int = 0) -> pd.Series:
    """Rounded to so many decimals, none by default. A half goes to the even neighbour, as in pandas."""
    if abs(digits) > limits.EXPONENT:
        raise InputError(f"round() takes at most {limits.EXPONENT} digits. Use fewer.")
    return calculate(lambda values: np.round(values, digits), x)


@function
def clip(x: pd.Series, low: pd.Series, high: pd.Series) -> pd.Series:
    """x, held between low and high."""
    return calculate(np.clip, x, low, high)


@function
def min_(x: pd.Series, y: pd.Series, *more: pd.Series) -> pd.Series:
    """The least of the row's values."""
    return calculate(lambda *values: reduce(np.minimum, values), x, y, *more)


@function
def max_(x: pd.Series, y: pd.Series, *more: pd.Series) -> pd.Series:
    """The greatest of the row's values."""
    return calculate(lambda *values: reduce(np.maximum, values), x, y, *more)


@function
def sum_(x: pd.Series, y: pd.Series, *more: pd.Series) -> pd.Series:
    """The sum of those of the row's values that are not missing; 0 if all are."""
    return calculate(lambda *values: sum(np.where(np.isnan(part), 0, part) for part in values), x, y, *more)


@function
def mean(x: pd.Series, y: pd.Series, *more: pd.Series) -> pd.Series:
    """The mean of those of the row's values that are not missing; missing if all are."""
    counts = sum(part.notna().to_numpy(np.float64) for part in (x, y, *more))
    return calculate(lambda total: total / counts, sum_(x, y, *more))


@function
def is_missing(x: pd.Series) -> pd.Series:
    """True where x is missing, and false elsewhere."""
    return flag_column(x.isna())


@function
def coalesce(x: pd.Series, fallback: pd.Series, *more: pd.Series) -> pd.Series:
    """The first value that is not missing."""
    return reduce(lambda first, second: choose(first.isna().to_numpy(), second, first), (x, fallback, *more))


@function
def concat(text: pd.Series, *more: pd.Series) -> pd.Series:
    """The values joined into one text."""
    keys, groups = distinct_rows([text, *more])
    _refuse_long(sum(np.nan_to_num(numbers(length(key))) for key in keys))
    joined = reduce(operator.add, (as_text(key).astype(STRINGS) for key in keys))
    return pick(text_column(joined), groups)


@function
def split(text: pd.Series, separator: str, index: int) -> pd.Series:
    """One of the parts between separators, trimmed: 0 is the first and -1 the last."""
    if not separator:
        raise InputError("split() needs a separator that is not empty. For single letters, use slice().")

    def part(levels: pd.Series) -> pd.Series:
        each = (level.split(separator) for level in levels.tolist())
        return text_column(
            [parts[index].strip() if -len(parts) <= index < len(parts) else None for parts in each]
        )

    return map_levels(text, part)


@function
def slice_(text: pd.Series, start: int, stop: int = 10**9) -> pd.Series:
    """The letters from start up to stop, counted as in Python: slice(Ticket, 0, -1) drops the last."""
    return map_levels(text, lambda levels: text_column(levels.str.slice(start, stop)))


@function
def length(text: pd.Series) -> pd.Series:
    """The number of letters."""
    return map_levels(text, lambda levels: number_column(levels.str.len()))


@function
def lower(text: pd.Series) -> pd.Series:
    """In lower case."""
    return map_levels(text, lambda levels: text_column(levels.str.lower()))


@function
def replace(text: pd.Series, old: str, new: str) -> pd.Series:
    """The text with every `old` in it made `new`. For whole values, see the step `encode`."""
    if not old:
        raise InputError("replace() needs some text to look for. For missing values, use coalesce().")
    old, new = (part.encode(errors="replace").decode() for part in (old, new))

    def replaced(levels: pd.Series) -> pd.Series:
        found = np.asarray(pc.count_substring(pa.array(levels), old))
        if len(new) > len(old):
            _refuse_long((levels.str.len().to_numpy(np.int64) + found * (len(new) - len(old)))[found > 0])
        return text_column(levels.str.replace(old, new, regex=False))

    return map_levels(text, replaced)


def _refuse_long(lengths: ArrayLike) -> None:
    longest, size = int(np.max(lengths, initial=0)), int(np.sum(lengths))
    limits.refuse_above(limits.TEXT_LENGTH, longest, "the length of a joined text", "Join less.")
    limits.refuse_above(limits.TEXT_BYTES, size, "the size of a joined column", "Join less.")
