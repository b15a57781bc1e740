"""A file's cells under its header, before any type is decided."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.arrays import Ints
from pipeline.data import arrow
from pipeline.data.settings import Decimal
from pipeline.data.table import match_name
from pipeline.errors import InputError, listed, quoted, suggest

SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "subtotal", "mean", "average"}


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: dict[str, arrow.Array]  # strings, or numbers if the format has them; empty cells are null
    row_numbers: Ints  # as a spreadsheet or editor counts them
    decimal: Decimal | None = None  # the mark that the file's first rows show beyond doubt

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    def name_of(self, wanted: str) -> str:
        if found := match_name(wanted, self.cells):
            return found
        headless = all(name.strip("+-.0123456789") == "" for name in self.cells)
        remedy = (
            "If it has no header, name its columns in data.columns."
            if headless
            else suggest(wanted, self.cells)
        )
        raise InputError(f"{self.name} has no column {quoted(wanted)}. {remedy}")

    def fault(self, column: str, row: int, problem: str) -> InputError:
        value = self.cells[column][int(row)].as_py()
        shown = "the empty cell" if value is None else quoted(value)
        return InputError(
            f"{self.name}, row {self.row_numbers[row]}, column {quoted(column)}: {shown} {problem}"
        )

    def take(self, rows: Ints) -> "Sheet":
        cells = {name: cells.take(arrow.to_arrow(rows)) for name, cells in self.cells.items()}
        return replace(self, cells=cells, row_numbers=self.row_numbers[rows])


def make_sheet(
    name: str,
    header: list[str],
    columns: list[arrow.Array],
    first_row: int,
    decimal: Decimal | None = None,
    keep_blanks: bool = False,
) -> Sheet:
    """Drop unnamed columns and blank rows, and refuse what cannot be a table of data."""
    names = [heading.strip() for heading in header]
    named = [heading for heading in names if heading]
    if len(set(named)) < len(named):
        twice = next(heading for index, heading in enumerate(named) if heading in named[:index])
        places = listed(index + 1 for index, heading in enumerate(names) if heading == twice)
        raise InputError(
            f"{name}, row {max(first_row - 1, 1)}: columns {places} are all named "
            f"{quoted(twice)}. Rename or remove one."
        )
    cells = {heading: column for heading, column in zip(names, columns, strict=True) if heading}
    sheet = Sheet(name, cells, np.arange(len(columns[0]) if cells else 0) + first_row, decimal)
    blank = _blank_rows(sheet)
    if len(blank) == sheet.rows:
        raise InputError(f"{name} has a header but no rows of data. Export or download it again.")
    if len(blank) and not keep_blanks:
        sheet = sheet.take(np.delete(np.arange(sheet.rows), blank))
    _refuse_totals(sheet)
    return sheet


def _blank_rows(sheet: Sheet) -> Ints:
    rows = np.arange(sheet.rows)
    for cells in sheet.cells.values():
        if not len(rows):
            break
        cells = cells if len(rows) == sheet.rows else cells.take(arrow.to_arrow(rows))
        blank = pc.or_kleene(cells.is_null(), pc.utf8_is_space(cells)) if is_text(cells) else cells.is_null()
        rows = rows[arrow.truths(blank)]
    return rows


def _refuse_totals(sheet: Sheet) -> None:
    for name, cells in sheet.cells.items():
        last = cells[-1].as_py()
        if last is None:
            continue
        if sheet.rows > 2 and str(last).strip(" :").casefold() in SUMMARY_WORDS:
            others = pc.unique(cells[:-1]).drop_null()
            rating = len(others) < 10 and str(last).casefold() == "average"  # as in poor, average, good
            if not rating and not arrow.truths(pc.equal(others, cells[-1])).any():
                raise sheet.fault(
                    name, sheet.rows - 1, "begins a row of totals, which is not data. Delete that row."
                )
        return


def is_text(cells: arrow.Array) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))
