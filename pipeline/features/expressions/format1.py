"""number() and the date functions as they were for models stored in format 1, which must predict the same.

They read fewer spellings than today's, ignore time zones, and make what they cannot read missing.
"""

import re
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.data.columns import STRINGS, kind_of, map_levels, matches, number_column, numbers
from pipeline.data.numbers import with_mark
from pipeline.features.expressions.conversions import DATE_PARTS, date_part
from pipeline.features.expressions.operators import calculate
from pipeline.features.expressions.parse import STRING_OR_BACKTICKS
from pipeline.features.expressions.registry import STORED_FUNCTIONS

YEAR_100 = -683_003  # in days since 1970
ISO_FORMATS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d")
LAKHS = r",\d\d,"  # 1,23,456 was no number


def _number(text: pd.Series) -> pd.Series:
    if kind_of(text) != "text":
        return number_column(numbers(text))

    def read(levels: pd.Series) -> pd.Series:
        bare = pc.replace_substring_regex(pa.array(levels), r"^([+-]?)\p{Sc} ?| ?[%\p{Sc}]$", r"\1")
        values = number_column(with_mark(pd.Series(bare, dtype=STRINGS), "."))
        return calculate(np.positive, values.mask(matches(levels, LAKHS)))

    return map_levels(text, read)


def _date(text: pd.Series, format: str = "") -> pd.Series:
    def days(levels: pd.Series) -> pd.Series:
        if not format:
            levels = levels.str.slice(0, 19).str.replace("T", " ", regex=False)
        forms = [format.encode(errors="replace")] if format else ISO_FORMATS
        moments = pc.coalesce(
            *(pc.strptime(pa.array(levels), form, "s", error_is_null=True) for form in forms)
        )
        found = number_column(moments.cast(pa.int64())) / 86_400
        return found.mask(found < YEAR_100)  # %Y read a year of two digits

    return map_levels(text, days)


def _date_part(name: str, day: pd.Series) -> pd.Series:
    return date_part(name, _date(day) if kind_of(day) == "text" else day)


_FUNCTIONS = {"number": _number, "date": _date} | {name: partial(_date_part, name) for name in DATE_PARTS}
STORED_FUNCTIONS.update({f"{name}_format1": function for name, function in _FUNCTIONS.items()})
_CALL = re.compile(rf"{STRING_OR_BACKTICKS.pattern}|\b(?P<name>{'|'.join(_FUNCTIONS)})(?=\s*\()")


def as_in_format_1(expression: str) -> str:
    """The expression, calling these functions in place of today's."""
    return _CALL.sub(lambda found: f"{found[0]}_format1" if found["name"] else found[0], expression)
