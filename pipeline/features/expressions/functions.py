"""The functions that an expression can call. An argument typed `str` or `int` must be a constant."""

import inspect
import math
import operator
from collections.abc import Callable
from functools import cache, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline import limits
from pipeline.data.columns import (
    STRINGS,
    as_text,
    choose,
    flag_column,
    kind_of,
    map_levels,
    number_column,
    numbers,
    pick,
    text_column,
)
from pipeline.data.numbers import with_mark
from pipeline.errors import InputError
from pipeline.features.expressions.operators import calculate
from pipeline.features.keys import distinct_rows

FUNCTIONS: dict[str, Callable[..., pd.Series]] = {}
Function = TypeVar("Function", bound=Callable[..., pd.Series])
DAY = 86_400
YEAR_100 = -683_003  # in days since 1970
ISO_FORMATS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d")


class Signature(NamedTuple):
    usage: str
    least: int
    most: float
    constants: list[type | None]


@cache
def parameters(name: str) -> Signature:
    found = inspect.signature(FUNCTIONS[name]).parameters.values()
    fixed = [parameter for parameter in found if parameter.kind != parameter.VAR_POSITIONAL]
    names = [parameter.name for parameter in fixed] + ["..."] * (len(fixed) < len(found))
    return Signature(
        f"{name}({', '.join(names)})",
        sum(parameter.default is parameter.empty for parameter in fixed),
        len(fixed) if len(fixed) == len(found) else math.inf,
        [parameter.annotation if parameter.annotation in (str, int) else None for parameter in fixed],
    )


def function(implementation: Function) -> Function:
    FUNCTIONS[implementation.__name__.rstrip("_")] = implementation
    return implementation


def _of_a_number(name: str, operation: Callable[..., Any], meaning: str) -> None:
    def implementation(x: pd.Series) -> pd.Series:
        return calculate(operation, x)

    implementation.__name__, implementation.__doc__ = name, meaning
    function(implementation)


_of_a_number("abs", np.abs, "x without its sign.")
_of_a_number("sqrt", np.sqrt, "The square root.")
_of_a_number("log", np.log, "The natural logarithm.")
_of_a_number("log1p", np.log1p, "log(1 + x), for amounts that may be 0.")
_of_a_number("floor", np.floor, "Rounded down to a whole number.")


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
    lengths = sum(np.nan_to_num(numbers(length(key))) for key in keys)
    limits.refuse_above(
        limits.TEXT_LENGTH, int(np.max(lengths, initial=0)), "the length of a joined text", "Join less."
    )
    limits.refuse_above(limits.TEXT_BYTES, int(np.sum(lengths)), "the size of a joined column", "Join less.")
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
def number(text: pd.Series) -> pd.Series:
    """The number that the text spells, such as 12.5, $1,200 or 7%; missing if it spells none."""
    if kind_of(text) != "text":
        return number_column(numbers(text))

    def read(levels: pd.Series) -> pd.Series:
        bare = pc.replace_substring_regex(pa.array(levels), r"^([+-]?)\p{Sc} ?| ?[%\p{Sc}]$", r"\1")
        return calculate(np.positive, number_column(with_mark(pd.Series(bare, dtype=STRINGS), ".")))

    return map_levels(text, read)


@function
def date(text: pd.Series, format: str = "") -> pd.Series:
    """Days since 1970 from text such as 2024-03-31 14:05, or in a format such as '%d/%m/%Y'."""

    def days(levels: pd.Series) -> pd.Series:
        if not format:
            levels = levels.str.slice(0, 19).str.replace("T", " ", regex=False)
        forms = [format.encode(errors="replace")] if format else ISO_FORMATS
        moments = pc.coalesce(
            *(pc.strptime(pa.array(levels), form, "s", error_is_null=True) for form in forms)
        )
        found = number_column(moments.cast(pa.int64())) / DAY
        return found.mask(found < YEAR_100)  # %Y read a year of two digits, which is %y

    return map_levels(text, days)


def _part_of_a_date(name: str, part: str, meaning: str) -> None:
    def implementation(day: pd.Series) -> pd.Series:
        days = numbers(date(day) if kind_of(day) == "text" else day)
        known = np.abs(days) < 3e6  # about the year 10,000
        moments = pd.Series(np.round(np.where(known, days, 0) * DAY).astype("datetime64[s]"))
        return number_column(getattr(moments.dt, part)).where(known)

    implementation.__name__, implementation.__doc__ = name, meaning
    function(implementation)


_part_of_a_date("year", "year", "The year of a date.")
_part_of_a_date("month", "month", "The month of a date, from 1.")
_part_of_a_date("weekday", "day_of_week", "The day of the week, from 0 for Monday.")
_part_of_a_date("hour", "hour", "The hour of the day, from 0.")
