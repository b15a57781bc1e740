"""The functions that an expression can call. An argument typed `str` or `int` must be a constant."""

import inspect
import math
from collections.abc import Callable
from functools import cache, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline import limits
from pipeline.data import arrow
from pipeline.data.column import Column, choose
from pipeline.data.keys import group
from pipeline.data.numbers import with_mark
from pipeline.errors import InputError
from pipeline.features.expressions.operators import calculate

FUNCTIONS: dict[str, Callable[..., Column]] = {}
Function = TypeVar("Function", bound=Callable[..., Column])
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
    def implementation(x: Column) -> Column:
        return calculate(operation, x)

    implementation.__name__, implementation.__doc__ = name, meaning
    function(implementation)


_of_a_number("abs", np.abs, "x without its sign.")
_of_a_number("sqrt", np.sqrt, "The square root.")
_of_a_number("log", np.log, "The natural logarithm.")
_of_a_number("log1p", np.log1p, "log(1 + x), which tames amounts that may be 0.")
_of_a_number("floor", np.floor, "Rounded down to a whole number.")


@function
def clip(x: Column, low: Column, high: Column) -> Column:
    """x, held between low and high."""
    return calculate(np.clip, x, low, high)


@function
def min_(x: Column, y: Column, *more: Column) -> Column:
    """The least of the row's values."""
    return calculate(lambda *values: reduce(np.minimum, values), x, y, *more)


@function
def max_(x: Column, y: Column, *more: Column) -> Column:
    """The greatest of the row's values."""
    return calculate(lambda *values: reduce(np.maximum, values), x, y, *more)


@function
def sum_(x: Column, y: Column, *more: Column) -> Column:
    """The sum of those of the row's values that are not missing; 0 if all are."""
    return calculate(lambda *values: sum(np.where(np.isnan(part), 0, part) for part in values), x, y, *more)


@function
def is_missing(x: Column) -> Column:
    """True where x is missing, and false elsewhere."""
    return Column.flag(x.missing)


@function
def coalesce(x: Column, fallback: Column, *more: Column) -> Column:
    """The first value that is not missing."""
    return reduce(lambda first, second: choose(first.missing, second, first), (x, fallback, *more))


@function
def concat(text: Column, *more: Column) -> Column:
    """The values joined into one text."""
    keys, groups = group([text, *more])
    keys = [key.as_text() for key in keys]
    lengths = sum(
        np.append(arrow.to_numpy(pc.binary_length(key.levels), np.int64), 0)[key.values] for key in keys
    )
    limits.refuse_above(
        limits.TEXT_LENGTH, np.max(lengths, initial=0), "the length of a joined text", "Join less."
    )
    limits.refuse_above(
        limits.TEXT_BYTES, int(np.sum(lengths)), "the size of a joined column in bytes", "Join less."
    )
    empty = arrow.text("")
    parts = [key.strings() for key in keys]
    return Column.text(pc.binary_join_element_wise(*parts, empty)).pick(groups)


@function
def split(text: Column, separator: str, index: int) -> Column:
    """One of the parts between separators, trimmed: 0 is the first and -1 the last."""
    if not separator:
        raise InputError("split() needs a separator that is not empty. For single letters, use slice().")

    def part(levels: arrow.Array) -> Column:
        lists = pc.split_pattern(levels, separator.encode(errors="replace"))
        ends = arrow.to_numpy(lists.offsets, np.int64)
        places = (ends[:-1] if index >= 0 else ends[1:]) + index
        absent = (places < ends[:-1]) | (places >= ends[1:])
        return Column.text(pc.utf8_trim_whitespace(lists.values.take(arrow.to_arrow(places, absent))))

    return text.each_level(part)


@function
def slice_(text: Column, start: int, stop: int = 10**9) -> Column:
    """The letters from start up to stop, counted as in Python: slice(Ticket, 0, -1) drops the last."""
    return text.each_level(lambda levels: Column.text(pc.utf8_slice_codeunits(levels, start, stop)))


@function
def length(text: Column) -> Column:
    """The number of letters."""
    return text.each_level(lambda levels: Column.number(arrow.to_numpy(pc.utf8_length(levels), np.float64)))


@function
def lower(text: Column) -> Column:
    """In lower case."""
    return text.each_level(lambda levels: Column.text(pc.utf8_lower(levels)))


@function
def number(text: Column) -> Column:
    """The number that the text spells, such as 12.5, $1,200 or 7%; missing if it spells none."""
    if text.kind != "text":
        return Column.number(text.values)

    def read(levels: arrow.Array) -> Column:
        bare = pc.replace_substring_regex(levels, r"^([+-]?)\p{Sc} ?| ?[%\p{Sc}]$", r"\1")
        return calculate(np.positive, Column.number(with_mark(bare, ".")))

    return text.each_level(read)


@function
def date(text: Column, format: str = "") -> Column:
    """Days since 1970 from text such as 2024-03-31 14:05, or in a format such as '%d/%m/%Y'."""

    def days(levels: arrow.Array) -> Column:
        if not format:
            levels = pc.replace_substring(pc.utf8_slice_codeunits(levels, 0, 19), "T", " ")
        forms = [format.encode(errors="replace")] if format else ISO_FORMATS
        moments = pc.coalesce(*(pc.strptime(levels, form, "s", error_is_null=True) for form in forms))
        found = Column.number(arrow.to_numpy(moments.cast(pa.int64()), np.float64, np.nan) / DAY)
        return found.blanked(found.values < YEAR_100)  # %Y read a year of two digits, which is %y

    return text.each_level(days)


def _part_of_a_date(name: str, part: Callable[[arrow.Array], arrow.Array], meaning: str) -> None:
    def implementation(day: Column) -> Column:
        days = (date(day) if day.kind == "text" else day).values
        known = np.abs(days) < 3e6  # about the year 10,000
        seconds = np.round(np.where(known, days, 0) * DAY).astype(np.int64)
        parts = part(arrow.to_arrow(seconds, ~known).cast(pa.timestamp("s")))
        return Column.number(arrow.to_numpy(parts, np.float64, np.nan))

    implementation.__name__, implementation.__doc__ = name, meaning
    function(implementation)


_part_of_a_date("year", pc.year, "The year of a date.")
_part_of_a_date("month", pc.month, "The month of a date, from 1.")
_part_of_a_date("weekday", pc.day_of_week, "The day of the week, from 0 for Monday.")
_part_of_a_date("hour", pc.hour, "The hour of the day, from 0.")
