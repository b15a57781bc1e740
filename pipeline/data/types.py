"""Decide each column's type from the training file, and hold every other file to it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.arrays import Bools, Floats
from pipeline.data.columns import (
    LARGEST,
    STRINGS,
    Kind,
    as_text,
    codes_of,
    column_of,
    kind_of,
    level_counts,
    levels_of,
    matches,
    number_column,
    pick,
    text_column,
)
from pipeline.data.marks import Hints, Reading, ambiguous, proven_mark, read_numbers
from pipeline.data.names import match_name
from pipeline.data.numbers import DRESSED_NUMBER, MISSING_WORDS, plain_numbers
from pipeline.data.settings import Decimal
from pipeline.data.sheet import Sheet, is_text, spelled
from pipeline.data.spelling import cleaned, respelled, usual_spellings
from pipeline.errors import InputError, listed, quoted
from pipeline.options import State
from pipeline.parallel import parallel_map

TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
SAMPLE = 20_000
PADDED_CODE = r"^0\d{2,}$"  # 07 may be a month or an hour, but 007 is a code
MANY_ROWS = 50_000  # from here on, threads pay for themselves


class ColumnType(State, frozen=True):
    kind: Kind
    spellings: list[str] = []  # of a text column's categories; a stray spelling is read as one of these
    decimal: Decimal | None = None  # a number column's mark, for a file whose own cells leave it in doubt


class TypedColumn(NamedTuple):
    values: pd.Series
    type: ColumnType
    notes: list[str]


def read_columns(
    sheet: Sheet,
    types: Mapping[str, ColumnType | Kind | None],
    decimal: Decimal | None,
    other: Sheet | None = None,
) -> dict[str, TypedColumn]:
    """A type of None is decided from the cells. The `other` file helps to settle a decimal mark."""

    def read(name: str) -> TypedColumn:
        known = types[name]
        kind = known.kind if isinstance(known, ColumnType) else known
        hints = Hints(decimal, sheet.decimal, sheet.semicolons, getattr(known, "decimal", None))
        column, mark = _read(sheet, sheet.name_of(name), kind, hints, other)
        if not isinstance(known, ColumnType):
            kind = kind_of(column)
            known = ColumnType(kind, usual_spellings(column) if kind == "text" else [], mark)
        column, changes = respelled(column, known.spellings)
        read_as = listed((f"{quoted(old)} as {quoted(new)}" for old, new in changes.items()), 3)
        notes = [f"{sheet.name}, column {name}: read {read_as}."] if changes else []
        return TypedColumn(column, known, notes)

    names = list(types)
    columns = parallel_map(read, names) if sheet.rows > MANY_ROWS else map(read, names)
    return dict(zip(names, columns, strict=True))


def read_text(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind in "iu":
        return cleaned(text_column(cells.astype(STRINGS)))
    if cells.dtype.kind == "f":
        return as_text(number_column(cells.to_numpy(np.float64, na_value=np.nan)))
    try:
        codes, distinct = cells.factorize()
    except (TypeError, NotImplementedError):
        raise InputError(
            f"column {quoted(cells.name)} holds lists or the like. Give each cell one value."
        ) from None
    return cleaned(pick(text_column([spelled(value) for value in distinct]), codes))


def read_column(sheet: Sheet, name: str, kind: Kind | None, decimal: Decimal | None) -> pd.Series:
    return _read(sheet, name, kind, Hints(decimal, sheet.decimal, sheet.semicolons), None)[0]


def is_padded(cells: pd.Series) -> bool:
    """Whether some whole number is written with a zero in front."""
    if not is_text(cells):
        return False
    strings = pa.array(cells)
    candidates = pc.and_(pc.starts_with(strings, "0"), pc.greater(pc.binary_length(strings), 1))
    return bool(pc.any(pc.utf8_is_digit(strings.filter(candidates))).as_py())


def _read(
    sheet: Sheet, name: str, kind: Kind | None, hints: Hints, other: Sheet | None
) -> tuple[pd.Series, Decimal | None]:
    """The column, and the decimal mark that it shows."""
    cells = sheet.cells[name]
    if kind is None and isinstance(cells.dtype, pd.CategoricalDtype):
        return read_text(cells), None
    if kind in (None, "number") and (numbers := _plain_numbers(cells, hints)) is not None:
        fractions = numbers > np.floor(numbers)
        largest = np.fmax.reduce(np.abs(numbers), initial=0)
        if kind is None and largest >= 2**53 and _all_digits(cells):
            return read_text(cells), None  # long codes, which as floats would run together
        if not _needs_a_closer_look(cells, numbers, fractions):
            column = _finite(sheet, name, numbers) if largest > LARGEST else number_column(numbers)
            return column, "." if fractions.any() else None

    text = read_text(cells)
    levels = levels_of(text)
    if kind == "flag" or (kind is None and _are_flags(levels)):
        return _flags(sheet, name, text), None
    if kind == "text" or (kind is None and _has_no_numbers(levels)):
        return text, None
    if other and other.semicolons == sheet.semicolons and ambiguous(levels).any():
        heading = match_name(name, other.header)
        if heading and is_text(other.cells[heading]):
            hints = hints._replace(elsewhere=proven_mark(levels_of(read_text(other.cells[heading]))))
    reading = read_numbers(levels, hints)
    if kind is None and (_are_codes(levels, reading) or _is_text(text, reading)):
        return text, None
    return _numbers(sheet, name, text, reading), reading.mark


def _needs_a_closer_look(cells: pd.Series, numbers: Floats, fractions: Bools) -> bool:
    """Numbers that parse may yet be codes such as 007, or have points between thousands."""
    if not is_text(cells):
        return False
    if fractions.any():  # one cell that has not three decimals settles it, and most often that is the first
        texts = (cells.array[row] for row in np.flatnonzero(fractions)[:1000])
        return all(len(text.partition(".")[2]) == 3 for text in texts)
    strings = pa.array(cells)
    has_zero_in_front = np.asarray(pc.starts_with(strings, "0").fill_null(False)) & (numbers > 0)
    return bool(has_zero_in_front.any() or pc.any(pc.ends_with(strings, ".000")).as_py())


def _has_no_numbers(levels: pd.Series) -> bool:
    if len(levels) > SAMPLE:  # a sample shows whether there are numbers to speak of
        some = levels[:: len(levels) // 1000]
        numeric = ~np.isnan(read_numbers(some, Hints()).numbers) | matches(some, DRESSED_NUMBER)
        return bool(numeric.mean() < 0.1)
    return not matches(levels, r"\pN").any() and not _all_missing(levels)


def _are_codes(levels: pd.Series, reading: Reading) -> bool:
    """Whole numbers whose zeros in front mean something: 02139, or 01 beside 1."""
    digits = matches(levels, r"^\d+$")
    if (~np.isnan(reading.numbers) & ~digits).any():
        return False
    return bool(matches(levels, PADDED_CODE).any() or len(np.unique(reading.numbers[digits])) < digits.sum())


def _numbers(sheet: Sheet, name: str, text: pd.Series, reading: Reading) -> pd.Series:
    as_words = f"If the column is text, say so in the config: data.types: {{{name}: text}}."
    _refuse(
        sheet,
        name,
        text,
        np.isnan(reading.numbers) & ~reading.missing,
        f"is not a number. Correct it or leave the cell empty. {as_words}",
    )
    _refuse(
        sheet,
        name,
        text,
        reading.doubtful,
        "could have a decimal mark or a mark between thousands. "
        'Write the numbers plainly, or set data.decimal to "," or ".".',
    )
    return _finite(sheet, name, np.append(reading.numbers, np.nan)[codes_of(text)])


def _plain_numbers(cells: pd.Series, hints: Hints) -> Floats | None:
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    return plain_numbers(cells) if is_text(cells) and (hints.in_file or hints.told) != "," else None


def _is_text(text: pd.Series, reading: Reading) -> bool:
    """Whether the cells that are not numbers are the column's nature, as opposed to slips in it."""
    counts, levels = level_counts(text), levels_of(text)
    numeric = ~np.isnan(reading.numbers)
    words = ~numeric & ~reading.missing & (counts > 0)
    if not words.any():
        return False
    dressed = words & matches(levels, DRESSED_NUMBER)
    share = counts[words].sum() / counts[words | numeric].sum()
    if (numeric | dressed).sum() <= 12:  # categories such as 0, 1, 2, 3+, unless the word is a one-off
        return bool(share >= 0.3 or (share >= 0.01 and counts[words].max() >= 3))
    if (words & ~dressed).sum() <= 3:  # many numbers and the odd word, such as "unknown"
        return False
    codes = matches(levels, r"^\d{4,}$").sum() > 0.8 * numeric.sum()  # ticket numbers, say
    return bool(share > (0.1 if codes else 0.5))


def _are_flags(levels: pd.Series) -> bool:
    words = {level.casefold() for level in levels[:30]} - set(MISSING_WORDS)
    return bool(words) and words <= {"true", "false"} and len(levels) <= 30


def _all_missing(levels: pd.Series) -> bool:
    return len(levels) < 30 and all(level.casefold() in MISSING_WORDS for level in levels)


def _all_digits(cells: pd.Series) -> bool:
    return cells.dtype.kind != "f" and bool(matches(cells.dropna().astype(STRINGS), r"^-?\d+$").all())


def _flags(sheet: Sheet, name: str, text: pd.Series) -> pd.Series:
    words = [level.casefold() for level in levels_of(text)]
    strange = np.array([word not in TRUTHS and word not in MISSING_WORDS for word in words], bool)
    _refuse(sheet, name, text, strange, "is neither true nor false. Correct it or leave the cell empty.")
    return pick(column_of([TRUTHS.get(word) for word in words], "flag"), codes_of(text))


def _refuse(sheet: Sheet, name: str, text: pd.Series, bad_levels: Bools, problem: str) -> None:
    bad = np.append(bad_levels, False)[codes_of(text)]
    if bad.any():
        raise sheet.fault(name, int(bad.argmax()), problem)


def _finite(sheet: Sheet, name: str, numbers: Floats) -> pd.Series:
    too_large = np.abs(numbers) > LARGEST
    if too_large.any():
        raise sheet.fault(
            name, int(too_large.argmax()), "is infinite, or nearly so. Correct it or leave the cell empty."
        )
    return number_column(numbers)
