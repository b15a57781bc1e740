"""A file's cells under its header, before any type is decided."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import STRINGS, take_rows
from pipeline.data.names import match_name
from pipeline.data.settings import Decimal
from pipeline.errors import InputError, listed, quoted, suggest

UNNAMED = "(unnamed)"  # a first column with no heading, as pandas and R write their row names
SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "subtotal", "mean", "average"}


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: pd.DataFrame  # strings from a text file; a DataFrame or Parquet file keeps its own types
    row_numbers: Ints  # as a spreadsheet or editor counts them
    decimal: Decimal | None = None  # the mark that the file's first rows show beyond doubt
    typed: bool = False  # the columns came with types of their own
    semicolons: bool = False  # whether they separate its cells

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def header(self) -> dict[str, None]:
        """The columns' names, in order."""
        return dict.fromkeys(self.cells.columns)

    def name_of(self, wanted: str) -> str:
        if found := match_name(wanted, self.header):
            return found
        if all(name.strip("+-.0123456789") == "" for name in self.header):
            remedy = "If it has no header, name its columns in data.columns."
        else:
            remedy = suggest(wanted, self.header)
        raise InputError(f"{self.name} has no column {quoted(wanted)}. {remedy}")

    def fault(self, column: str, row: int, problem: str) -> InputError:
        cells = self.cells[column]
        shown = "the empty cell" if cells.isna().iloc[row] else quoted(cells.iloc[row])
        return InputError(
            f"{self.name}, row {self.row_numbers[row]}, column {quoted(column)}: {shown} {problem}"
        )

    def take(self, rows: Ints) -> "Sheet":
        return replace(self, cells=take_rows(self.cells, rows), row_numbers=self.row_numbers[rows])


def make_sheet(
    name: str,
    header: list[str],
    cells: pd.DataFrame,
    first_row: int,
    decimal: Decimal | None = None,
    keep_blanks: bool = False,
) -> Sheet:
    """Drop blank rows and any later unnamed columns, and refuse what cannot be a table of data."""
    headings = [heading.strip() for heading in header]
    if len(headings) > 1 and not headings[0] and cells.iloc[:, 0].notna().all():
        headings[0] = UNNAMED
    names = pd.Index(headings, dtype=object)
    named = names != ""
    if len(repeated := names[names.duplicated() & named]):
        places = listed(np.flatnonzero(names == repeated[0]) + 1)
        raise InputError(
            f"{name}, row {max(first_row - 1, 1)}: columns {places} are all named "
            f"{quoted(repeated[0])}. Rename or remove one."
        )
    cells = cells.set_axis(names, axis="columns").loc[:, named]
    sheet = Sheet(name, cells, np.arange(len(cells)) + first_row, decimal)
    blank = _blank_rows(sheet)
    if len(blank) == sheet.rows:
        raise InputError(f"{name} has a header but no rows of data. Export or download it again.")
    if len(blank) and not keep_blanks:
        sheet = sheet.take(np.delete(np.arange(sheet.rows), blank))
    _refuse_totals(sheet)
    return sheet


def _blank_rows(sheet: Sheet) -> Ints:
    rows = np.arange(sheet.rows)
    for name in sheet.header:
        if not len(rows):
            break
        cells = sheet.cells[name] if len(rows) == sheet.rows else sheet.cells[name].take(rows)
        rows = rows[cells.str.isspace().to_numpy(bool, na_value=True)]
    return rows


def _refuse_totals(sheet: Sheet) -> None:
    """A row of totals is the last, and says so in its first filled cell."""
    last = sheet.cells.iloc[-1].dropna()
    if sheet.rows <= 2 or last.empty or last.iloc[0].strip(" :").casefold() not in SUMMARY_WORDS:
        return
    name, word = last.index[0], last.iloc[0]
    others = sheet.cells[name].iloc[:-1].dropna().unique()
    is_rating = len(others) < 10 and word.casefold() == "average"  # as in poor, average, good
    if not is_rating and word not in others:
        raise sheet.fault(name, sheet.rows - 1, "begins a row of totals, which is not data. Delete that row.")


def is_text(cells: pd.Series) -> bool:
    return bool(cells.dtype == STRINGS)


def spelled(value: Any) -> str | None:
    """A typed value as the text of a cell. A workbook keeps 892 as 892.0, which would spoil an id."""
    if value is None:
        return None
    text = str(value).encode(errors="replace").decode()
    return text.removesuffix(".0") if isinstance(value, float) else text
