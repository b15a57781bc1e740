"""The functions that read text as numbers and dates."""

import re

import numpy as np
import pandas as pd

from pipeline.data.amounts import bare_numbers, units_of, without_units
from pipeline.data.columns import (
    as_text,
    codes_of,
    kind_of,
    level_counts,
    levels_of,
    map_levels,
    number_column,
    numbers,
    pick,
    text_column,
)
from pipeline.data.dates import ISO, YEARS, as_moments, read_dates
from pipeline.data.marks import either_way
from pipeline.data.numbers import says_missing
from pipeline.data.settings import Decimal
from pipeline.errors import InputError, UnreadableValue, listed
from pipeline.features.expressions.operators import calculate
from pipeline.features.expressions.registry import function

DATE_PARTS = {
    "year": "The year of a date.",
    "month": "The month of a date, from 1.",
    "weekday": "The day of the week, from 0 for Monday.",
    "hour": "The hour of the day, from 0.",
}


@function
def number(text: pd.Series, decimal: str = ".") -> pd.Series:
    """The number that the text spells, such as 12.5, $1,200, 1.200,50 €, (30) or 7%; missing if it spells
    none. `decimal`, '.' or ',', settles such as 1,200."""
    if decimal not in (".", ","):
        raise InputError("a decimal mark is '.' or ','. Write one of the two.")
    if kind_of(text) != "text":
        return number_column(numbers(text))
    mark: Decimal = "," if decimal == "," else "."

    def read(levels: pd.Series) -> pd.Series:
        return calculate(np.positive, number_column(either_way(bare_numbers(levels), mark)))

    return map_levels(text, read)


@function
def quantity(text: pd.Series, decimal: str = ".") -> pd.Series:
    """As `number`, but a unit may follow: 3 from `3 years`."""
    return number(map_levels(text, lambda levels: text_column(without_units(levels))), decimal)


@function
def unit(text: pd.Series) -> pd.Series:
    """What follows the number: `years` from `3 years`."""
    return map_levels(text, lambda levels: text_column(units_of(levels)))


@function
def date(text: pd.Series, *formats: str) -> pd.Series:
    """Days since 1970 from text such as 2024-03-31 14:05, or in the first format that fits, such as
    '%d/%m/%Y'. A time with a zone is moved to UTC. Text that fits no format is an error."""
    text = as_text(text)
    levels = levels_of(text)
    days = read_dates(levels, formats or [ISO])
    unread = np.isnan(days) & (level_counts(text) > 0) & ~says_missing(levels)
    if unread.any():
        value = text[np.append(unread, False)[codes_of(text)]].iloc[0]
        forms = listed(form or "2024-03-31" for form in formats or [ISO])
        is_far = any(int(year) not in YEARS for year in re.findall(r"\b\d{4}\b", value)[:1])
        problem = (
            f"is not a date of the years {YEARS[0]} to {YEARS[-1]}"
            if is_far
            else f"is not a date like {forms}"
        )
        raise UnreadableValue(
            value,
            f"{problem}. Correct it, add its format to date(), or use try_date() to make such cells missing.",
        )
    return pick(number_column(days), codes_of(text))


@function
def try_date(text: pd.Series, *formats: str) -> pd.Series:
    """As `date`, but missing for text that fits no format."""
    return map_levels(text, lambda levels: number_column(read_dates(levels, formats or [ISO])))


def date_part(name: str, days: pd.Series) -> pd.Series:
    return number_column(getattr(as_moments(numbers(days)), "day_of_week" if name == "weekday" else name))


def _add_date_part(name: str) -> None:
    def implementation(day: pd.Series) -> pd.Series:
        return date_part(name, date(day) if kind_of(day) == "text" else day)

    implementation.__name__, implementation.__doc__ = name, DATE_PARTS[name]
    function(implementation)


for _name in DATE_PARTS:
    _add_date_part(_name)
