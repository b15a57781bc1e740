"""The three kinds of column, as pandas holds them.

    number   float64, with NaN for missing
    flag     the nullable `boolean`
    text     a categorical of strings, so that a text function meets each distinct value once

Every table and column has the default index, 0 to rows - 1.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from pipeline.arrays import Bools, Floats, Ints
from pipeline.errors import InputError, quoted

Kind = Literal["number", "flag", "text"]
STRINGS = pd.StringDtype("pyarrow")
LARGEST = 1e100  # squares and sums of any number below this stay finite


def kind_of(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "text"
    return "flag" if column.dtype.kind == "b" else "number"


def number_column(values: ArrayLike) -> pd.Series:
    return pd.Series(np.asarray(values, np.float64), copy=False)


def flag_column(values: ArrayLike, missing: Bools | None = None) -> pd.Series:
    truths = np.asarray(values, bool)
    return pd.Series(pd.arrays.BooleanArray(truths, np.zeros_like(truths) if missing is None else missing))


def text_column(strings: Any) -> pd.Series:
    """From any sequence of strings. The empty string is missing."""
    codes, levels = pd.Series(strings, dtype=STRINGS).factorize()
    column = _from_codes(codes, pd.CategoricalDtype(pd.Index(levels)))
    return column.cat.remove_categories("") if (levels == "").any() else column


def _from_codes(codes: Ints, dtype: Any) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype, validate=False), copy=False)


def column_of(values: Sequence[Any], kind: Kind | None = None) -> pd.Series:
    """From Python values of one kind, with None for missing."""
    types = {type(value) for value in values if value is not None}
    if kind == "text" or (kind is None and str in types):
        if types - {str}:
            raise InputError("these values mix text and numbers. Put quotes around all of them, or none.")
        return text_column([value and value.encode(errors="replace").decode() for value in values])
    floats = np.array(values, np.float64).reshape(len(values))
    if kind == "flag" or (kind is None and types == {bool}):
        return flag_column(floats == 1, np.isnan(floats))
    return number_column(floats)


def to_list(column: pd.Series) -> list[Any]:
    """Python values, with None for missing."""
    return list(column.astype(object).where(column.notna(), None))


def numbers(column: pd.Series, name: str | None = None) -> Floats:
    """The values, for work that only numbers and flags allow. `name` is for the refusal."""
    if column.dtype == np.float64:
        return column.to_numpy()
    if kind_of(column) != "text":
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.isna().all():
        return np.full(len(column), np.nan)
    raise InputError(
        f"{name or quoted(column.name)} is text, such as {quoted(column.dropna().iloc[0])}, "
        "but a number is needed. Use encode or number() first."
    )


def as_text(column: pd.Series) -> pd.Series:
    """Whole numbers are written without a point."""
    if kind_of(column) == "text":
        return column
    if kind_of(column) == "flag":
        return pick(text_column(["False", "True"]), column.to_numpy(np.int8, na_value=-1))
    codes, distinct = pd.factorize(numbers(column) + 0.0)  # adding 0 turns -0 into 0
    whole = (distinct == np.round(distinct)) & (np.abs(distinct) < 2**53)
    integers = np.where(whole, distinct, 0).astype(np.int64)
    spelled = pc.if_else(whole, pc.cast(integers, pa.string()), pc.cast(distinct, pa.string()))
    return pick(text_column(spelled), codes)


def codes_of(text: pd.Series) -> Ints:
    """Each row's place among the column's levels; -1 where it is missing."""
    return np.asarray(text.array.codes)


def categories_of(text: pd.Series) -> pd.Index:
    """As `text.cat.categories`, which builds an accessor first. The folds ask very often."""
    return cast(pd.CategoricalDtype, text.dtype).categories


def levels_of(text: pd.Series) -> pd.Series:
    """The distinct strings. Some may be in no row, if the rows are part of a larger table."""
    return pd.Series(categories_of(text), dtype=STRINGS)


def level_counts(text: pd.Series) -> Ints:
    return np.bincount(codes_of(text).astype(np.intp) + 1, minlength=len(categories_of(text)) + 1)[1:]


def map_levels(column: pd.Series, function: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Apply a function of strings to each distinct text, and give each row its result."""
    text = as_text(column)
    return pick(function(levels_of(text)), codes_of(text))


def matches(strings: pd.Series, pattern: str) -> Bools:
    """Where an RE2 pattern is found, in any letter case."""
    found = pc.match_substring_regex(pa.array(strings), pattern, ignore_case=True)
    return np.asarray(found.fill_null(False))


def pick(column: pd.Series, rows: Ints) -> pd.Series:
    """These rows of the column; row -1 is missing."""
    return pd.Series(column.array.take(rows, allow_fill=True), copy=False)


def take_rows(table: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    part = table.take(rows)
    part.index = pd.RangeIndex(len(rows))
    return part


def table_of(columns: Mapping[str, pd.Series], rows: int) -> pd.DataFrame:
    """A table that shares these columns' memory."""
    arrays = {name: column.array for name, column in columns.items()}  # there are no indexes to align
    return pd.DataFrame(arrays, index=pd.RangeIndex(rows), copy=False)


def with_columns(table: pd.DataFrame, new: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Like `assign`, which before pandas 3 copies the whole table."""
    return table_of({**{name: table[name] for name in table.columns}, **new}, len(table)) if new else table


def aligned(columns: Sequence[pd.Series]) -> list[pd.Series]:
    """The columns in one kind and, if text, with one list of levels, so that pandas can combine them."""
    kinds = {kind_of(column) for column in columns}
    if "text" not in kinds:
        return list(columns) if len(kinds) == 1 else [number_column(numbers(column)) for column in columns]
    if any(kind_of(column) != "text" and column.notna().any() for column in columns):
        raise InputError(
            "text and numbers are mixed here. "
            "Make both one or the other: with quotes, number(), or data.types."
        )
    texts = [as_text(column) for column in columns]
    if all(categories_of(text) is categories_of(texts[0]) for text in texts):
        return texts
    dtype: Any = max((text.dtype for text in texts), key=lambda dtype: len(dtype.categories))  # type: ignore[union-attr]
    result = []
    for text in texts:
        levels, codes = categories_of(text), codes_of(text)
        if levels is not dtype.categories:
            new = levels[dtype.categories.get_indexer(levels) < 0]
            if len(new):  # added at the end, so the codes found so far still hold
                dtype = pd.CategoricalDtype(dtype.categories.append(new))
            codes = np.append(dtype.categories.get_indexer(levels), -1)[codes]
        result.append(codes)
    return [_from_codes(codes, dtype) for codes in result]


def stack(columns: Sequence[pd.Series]) -> pd.Series:
    """One column below another."""
    if len(columns) == 1:
        return columns[0]
    parts = aligned(columns)
    if kind_of(parts[0]) != "text":
        return pd.concat(parts, ignore_index=True)
    codes = np.concatenate([codes_of(part) for part in parts])
    return _from_codes(codes, parts[0].dtype)


def choose(condition: Bools, if_true: pd.Series, if_false: pd.Series) -> pd.Series:
    if_true, if_false = aligned([if_true, if_false])
    return if_true.where(condition, if_false)
