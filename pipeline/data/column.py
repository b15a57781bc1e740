"""A column of numbers, true/false flags or text."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from pipeline.arrays import Bools, Floats, Ints
from pipeline.data import arrow
from pipeline.errors import InputError, quoted

Kind = Literal["number", "flag", "text"]


class Column:
    """Numbers and flags are floats, with NaN for missing. Text is codes into distinct `levels`, with -1
    for missing: taking rows and grouping never touch a string, and text functions meet each one once."""

    __slots__ = ("kind", "levels", "values")

    def __init__(self, kind: Kind, values: NDArray[Any], levels: arrow.Array = None) -> None:
        self.kind, self.values, self.levels = kind, values, levels

    @staticmethod
    def number(values: ArrayLike) -> "Column":
        return Column("number", np.asarray(values, np.float64))

    @staticmethod
    def flag(values: ArrayLike, missing: Bools | None = None) -> "Column":
        floats = np.asarray(values, np.float64)
        return Column("flag", floats if missing is None else np.where(missing, np.nan, floats))

    @staticmethod
    def text(strings: arrow.Array) -> "Column":
        """From Arrow strings. The empty string is missing."""
        encoded = strings.dictionary_encode()
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        codes, levels = arrow.to_numpy(encoded.indices, np.int32, -1), encoded.dictionary.cast(arrow.TEXT)
        for empty in np.flatnonzero(arrow.to_numpy(pc.binary_length(levels), np.int64) == 0):
            codes = np.where(codes == empty, np.int32(-1), codes)
        return Column("text", codes, levels)

    @staticmethod
    def of(values: Sequence[Any], kind: Kind | None = None) -> "Column":
        """From Python values of one kind, with None for missing."""
        types = {type(value) for value in values if value is not None}
        kind = kind or ("text" if str in types else "flag" if types == {bool} else "number")
        if kind != "text":
            return Column(kind, np.array(values, np.float64).reshape(len(values)))
        if types - {str}:
            raise InputError("these values mix text and numbers. Put quotes around all of them, or none.")
        return Column.text(arrow.texts(values))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> Bools:
        return np.asarray(self.values < 0 if self.kind == "text" else np.isnan(self.values))

    def level_counts(self) -> Ints:
        """How many rows have each of a text column's levels."""
        return np.bincount(self.values + 1, minlength=len(self.levels) + 1)[1:]

    def having(self, values: NDArray[Any]) -> "Column":
        return Column(self.kind, values, self.levels)

    def take(self, rows: Ints | slice) -> "Column":
        return self.having(self.values[rows])

    def pick(self, rows: Ints) -> "Column":
        """Like `take`, but row -1 is missing."""
        return self.having(np.append(self.values, np.int32(-1) if self.kind == "text" else np.nan)[rows])

    def blanked(self, where: Bools) -> "Column":
        return self.having(np.where(where, np.int32(-1) if self.kind == "text" else np.nan, self.values))

    def patched(self, rows: Ints, patch: "Column") -> "Column":
        """A copy with these rows replaced."""
        whole, patch = aligned([self, patch])
        values = whole.values.copy()
        values[rows] = patch.values
        return whole.having(values)

    def each_level(self, function: Callable[[arrow.Array], "Column"]) -> "Column":
        """Apply a function of strings to each distinct text, and hand the results out to the rows."""
        text = self.as_text()
        return function(text.levels).pick(text.values)

    def numbers(self, name: str) -> Floats:
        """The values, for work that only numbers and flags allow. `name` is for the refusal."""
        if self.kind != "text":
            return self.values
        if self.missing.all():
            return np.full(len(self), np.nan)
        example = quoted(self.levels[int(self.values.max())].as_py())
        raise InputError(
            f"{name} is text, such as {example}, but a number is needed. Use encode or number() first."
        )

    def strings(self) -> arrow.Array:
        text = self.as_text()
        return text.levels.take(arrow.to_arrow(text.values, text.missing))

    def as_text(self) -> "Column":
        """Whole numbers are written without a point."""
        if self.kind == "text":
            return self
        if self.kind == "flag":
            return Column.of(["False", "True"]).pick(np.nan_to_num(self.values, nan=-1).astype(np.int8))
        encoded = arrow.to_arrow(self.values + 0.0, self.missing).dictionary_encode()
        distinct = arrow.to_numpy(encoded.dictionary, np.float64)
        whole = (distinct == np.round(distinct)) & (np.abs(distinct) < 2**53)
        integers = arrow.to_arrow(np.where(whole, distinct, 0).astype(np.int64))
        levels = pc.if_else(
            arrow.to_arrow(whole), integers.cast(arrow.TEXT), encoded.dictionary.cast(arrow.TEXT)
        )
        return Column("text", arrow.to_numpy(encoded.indices, np.int32, -1), levels)

    def to_list(self) -> list[Any]:
        if self.kind == "text":
            return list(self.strings().to_pylist())
        convert = bool if self.kind == "flag" else float
        return [None if value != value else convert(value) for value in self.values.tolist()]


def aligned(columns: Sequence[Column]) -> list[Column]:
    """The columns in one kind and, if text, with one list of levels, so that their values compare."""
    kinds = {column.kind for column in columns}
    if "text" not in kinds:
        return list(columns) if len(kinds) == 1 else [Column.number(column.values) for column in columns]
    if any(column.kind != "text" and not column.missing.all() for column in columns):
        raise InputError(
            "text and numbers are mixed here. "
            "Make both one or the other: with quotes, number(), or data.types."
        )
    columns = [column.as_text() for column in columns]
    levels = max((column.levels for column in columns), key=len)
    codes = []
    for column in columns:
        if column.levels is levels:
            codes.append(column.values)
            continue
        places = _places(column.levels, levels)
        new = places < 0
        if new.any():  # added at the end, so the codes found so far still hold
            places[new] = len(levels) + np.arange(new.sum())
            levels = pa.concat_arrays([levels, column.levels.filter(arrow.to_arrow(new))])
        codes.append(np.append(places, np.int32(-1))[column.values])
    return [Column("text", values, levels) for values in codes]


def _places(few: arrow.Array, many: arrow.Array) -> Ints:
    """Where each of `few` stands in `many`, or -1. Hashing the shorter list is the cheaper way round."""
    found = arrow.to_numpy(pc.index_in(many, value_set=few), np.int32, -1)
    places = np.full(len(few) + 1, -1, np.int32)
    places[found] = np.arange(len(many), dtype=np.int32)
    return places[:-1]


def stack(columns: Sequence[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    columns = aligned(columns)
    return columns[0].having(np.concatenate([column.values for column in columns]))


def choose(condition: Bools, if_true: Column, if_false: Column) -> Column:
    if_true, if_false = aligned([if_true, if_false])
    return if_true.having(np.where(condition, if_true.values, if_false.values))
