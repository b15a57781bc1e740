"""Decide each column's type from the training file, and hold every other file to it."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.compute as pc

from pipeline.arrays import Bools, Floats
from pipeline.data import arrow
from pipeline.data.column import Column, Kind
from pipeline.data.numbers import DRESSED_NUMBER, MISSING_WORDS, Reading, matches, plain_numbers, read_numbers
from pipeline.data.settings import Decimal
from pipeline.data.sheet import Sheet, is_text
from pipeline.data.spelling import cleaned, respelled, usual_spellings
from pipeline.errors import listed, quoted
from pipeline.options import State
from pipeline.parallel import cores

TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
LARGEST = 1e100  # squares and sums of anything below this stay finite
SAMPLE = 20_000
MANY_ROWS = 1_000_000  # above this, each column's cells are worth returning to the system at once


class ColumnType(State, frozen=True):
    kind: Kind
    spellings: list[str] = []  # of a text column's categories; a stray spelling is read as one of these


def read_columns(
    sheet: Sheet, types: Mapping[str, ColumnType | Kind | None], decimal: Decimal | None, notes: list[str]
) -> tuple[dict[str, Column], dict[str, ColumnType]]:
    """A type of None is decided from the cells. The sheet gives up each column's cells, to save memory."""

    def read(name: str) -> tuple[Column, ColumnType, dict[str, str]]:
        known, heading = types[name], headings[name]
        column = read_column(sheet, heading, known.kind if isinstance(known, ColumnType) else known, decimal)
        if list(headings.values()).count(heading) == 1:
            sheet.cells[heading] = None
            if sheet.rows > MANY_ROWS:
                arrow.give_back_memory()
        if not isinstance(known, ColumnType):
            known = ColumnType(column.kind, usual_spellings(column) if column.kind == "text" else [])
        column, changes = respelled(column, known.spellings)
        return column, known, changes

    headings = {name: sheet.name_of(name) for name in types}
    with ThreadPoolExecutor(cores() if sheet.rows > 50_000 else 1) as pool:
        results = dict(zip(types, pool.map(read, types), strict=True))
    for name, (_, _, changes) in results.items():
        if changes:
            read_as = listed((f"{quoted(old)} as {quoted(new)}" for old, new in changes.items()), 3)
            notes.append(f"{sheet.name}, column {name}: read {read_as}.")
    return {name: result[0] for name, result in results.items()}, {
        name: result[1] for name, result in results.items()
    }


def read_text(cells: arrow.Array) -> Column:
    if is_text(cells):
        return cleaned(Column.text(cells))
    if str(cells.type) == "double":
        return Column.number(arrow.to_numpy(cells, np.float64, np.nan)).as_text()
    return Column.text(cells.cast(arrow.TEXT))


def read_column(sheet: Sheet, name: str, kind: Kind | None, decimal: Decimal | None) -> Column:
    cells = sheet.cells[name]
    if kind in (None, "number") and not (is_text(cells) and (sheet.decimal or decimal) == ","):
        numbers = plain_numbers(cells)
        if numbers is not None:
            largest = np.fmax.reduce(np.abs(numbers), initial=0)
            if kind is None and largest >= 2**53 and _all_digits(cells):
                return read_text(cells)  # long codes, which as floats would run together
            return _finite(sheet, name, numbers) if largest > LARGEST else Column.number(numbers)

    text = read_text(cells)
    if kind == "text":
        return text
    if kind == "flag" or (kind is None and _are_flags(text.levels)):
        return _flags(sheet, name, text)
    if kind is None and len(text.levels) > SAMPLE:  # a sample shows whether there are numbers to speak of
        some = text.levels[:: len(text.levels) // 1000]
        if (~np.isnan(read_numbers(some, ".", None).numbers) | matches(some, DRESSED_NUMBER)).mean() < 0.1:
            return text
    if kind is None and not matches(text.levels, r"\pN").any() and not _all_missing(text.levels):
        return text
    reading = read_numbers(text.levels, sheet.decimal, decimal)
    if kind is None and _is_text(text, reading):
        return text

    as_text = f"If the column is text, say so in the config: data.types: {{{name}: text}}."
    _refuse(
        sheet,
        name,
        text,
        np.isnan(reading.numbers) & ~reading.missing,
        f"is not a number. Correct it or leave the cell empty. {as_text}",
    )
    _refuse(
        sheet,
        name,
        text,
        reading.doubtful,
        "could have a decimal mark or a mark between thousands. "
        'Write the numbers plainly, or set data.decimal to "," or ".".',
    )
    return _finite(sheet, name, Column.number(reading.numbers).pick(text.values).values)


def _is_text(text: Column, reading: Reading) -> bool:
    """Whether the cells that are not numbers are the column's nature, as opposed to slips in it."""
    counts = text.level_counts()
    numeric = ~np.isnan(reading.numbers)
    words = ~numeric & ~reading.missing & (counts > 0)
    if not words.any():
        return False
    dressed = words & matches(text.levels, DRESSED_NUMBER)
    share = counts[words].sum() / counts[words | numeric].sum()
    if (
        numeric | dressed
    ).sum() <= 12:  # few values: categories such as 0, 1, 2, 3+, unless the word is a one-off
        return bool(share >= 0.3 or (share >= 0.01 and counts[words].max() >= 3))
    if (words & ~dressed).sum() <= 3:  # many numbers and the odd word, such as "unknown"
        return False
    codes = matches(text.levels, r"^\d{4,}$").sum() > 0.8 * numeric.sum()  # ticket numbers, say
    return bool(share > (0.1 if codes else 0.5))


def _are_flags(levels: arrow.Array) -> bool:
    words = {level.casefold() for level in levels[:30].to_pylist()} - set(MISSING_WORDS)
    return bool(words) and words <= {"true", "false"} and len(levels) <= 30


def _all_missing(levels: arrow.Array) -> bool:
    return len(levels) < 30 and all(level.casefold() in MISSING_WORDS for level in levels.to_pylist())


def _all_digits(cells: arrow.Array) -> bool:
    return str(cells.type) != "double" and bool(
        pc.all(pc.match_substring_regex(cells.cast(arrow.TEXT), r"^-?\d+$")).as_py()
    )


def _flags(sheet: Sheet, name: str, text: Column) -> Column:
    words = [level.casefold() for level in text.levels.to_pylist()]
    strange = np.array([word not in TRUTHS and word not in MISSING_WORDS for word in words], bool)
    _refuse(sheet, name, text, strange, "is neither true nor false. Correct it or leave the cell empty.")
    return Column.flag([TRUTHS.get(word, np.nan) for word in words]).pick(text.values)


def _refuse(sheet: Sheet, name: str, text: Column, bad_levels: Bools, problem: str) -> None:
    bad = np.append(bad_levels, False)[text.values]
    if bad.any():
        raise sheet.fault(name, int(bad.argmax()), problem)


def _finite(sheet: Sheet, name: str, numbers: Floats) -> Column:
    endless = np.abs(numbers) > LARGEST
    if endless.any():
        raise sheet.fault(
            name, int(endless.argmax()), "is infinite, or nearly so. Correct it or leave the cell empty."
        )
    return Column.number(numbers)
