"""CSV and its kin, as people save them."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from pipeline.data.columns import STRINGS
from pipeline.data.layout import Expected, Layout, find_layout, records
from pipeline.data.sheet import Sheet, make_sheet
from pipeline.errors import InputError, quoted

HEAD_LINES = 60  # the header must be among them


def head(data: bytes) -> list[str]:
    return list(islice(_lines(data), HEAD_LINES))


def read_delimited(name: str, data: bytes, expected: Expected) -> Sheet:
    """`data` is UTF-8."""
    lines = head(data)
    if not re.search(rb"\S", data):
        raise InputError(f"{name} is empty. Export or download it again.")
    if re.match(r"\s*<(!doctype|html|head|body|\?xml)", "".join(lines), re.IGNORECASE):
        raise InputError(
            f"{name} is a web page, not a table: often a login page that was saved in its place. "
            "Sign in, and download the file again."
        )
    layout = find_layout(lines, expected)
    above, below = "".join(lines[: layout.skipped_lines]), "".join(lines[layout.skipped_lines :])

    # R quotes all text but leaves a missing value as a bare NA. There, and only there, NA is no category.
    first = next(filter(None, layout.body), [])
    quoted_header = layout.skipped_rows > 0 and lines[layout.skipped_lines - 1].startswith('"')
    missing = ["", "NA"] if quoted_header else [""]
    if quoted_header and len(first) == len(layout.header) + 1 and first[-1] and below.startswith('"'):
        layout = layout._replace(header=["", *layout.header])  # write.table gives row names no heading

    columns, start = None, len(above.encode())
    has_quotes = data.find(b'"', start) >= 0  # many writers quote the header alone
    if f'{layout.separator} "' not in below:  # Arrow would not see those quotes
        columns = _parse(memoryview(data)[start:], layout, missing, has_quotes)
    if columns is None:
        columns = _parse(memoryview(_tidy(name, data, layout)), layout, missing, True)
    if columns is None:
        raise InputError(f"{name} has a row too long to read. Look for a quote that is never closed.")
    # In a file of one column, "" is a row with a missing value, and only an empty line is blank.
    keep_blanks = len(layout.header) == 1 and b'""' in data
    sheet = make_sheet(name, layout.header, columns, layout.skipped_rows + 1, layout.decimal, keep_blanks)
    if has_quotes:
        _refuse_swallowed_rows(sheet, layout, data)
    return replace(sheet, semicolons=layout.separator == ";")


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _parse(body: memoryview, layout: Layout, missing: list[str], has_quotes: bool) -> pd.DataFrame | None:
    """Every cell as a string, or None if the rows differ in length."""
    names = [str(index) for index in range(len(layout.header))]
    reading = arrow_csv.ReadOptions(column_names=names, block_size=2**22)
    parsing = arrow_csv.ParseOptions(
        delimiter=layout.separator, newlines_in_values=has_quotes, ignore_empty_lines=len(names) == 1
    )
    converting = arrow_csv.ConvertOptions(
        check_utf8=False,
        column_types=dict.fromkeys(names, pa.large_string()),
        null_values=missing,
        strings_can_be_null=True,
        quoted_strings_can_be_null=missing == [""],
    )
    # The reader's threads outlive the call. If they held Python's memory, they could abort its exit.
    copy = pa.BufferOutputStream()
    copy.write(body if len(body) else b"\n")
    try:
        table = arrow_csv.read_csv(copy.getvalue(), reading, parsing, converting)
    except pa.ArrowInvalid:
        return None
    cells: pd.DataFrame = table.to_pandas(types_mapper=lambda _: STRINGS)
    return cells


def _tidy(name: str, data: bytes, layout: Layout) -> bytes:
    """The rows of data again, all of one length. Blank ones stay, to keep the row numbers."""
    tidy, width = io.StringIO(), len(layout.header)
    needed = max((at + 1 for at, heading in enumerate(layout.header) if heading.strip()), default=0)
    writer = csv.writer(tidy, delimiter=layout.separator)
    for number, row in islice(
        enumerate(records(_lines(data), layout.separator), 1), layout.skipped_rows, None
    ):
        if len(row) != width:
            if "".join(row[width:]).strip() or (len(row) < needed and "".join(row).strip()):
                raise InputError(
                    f"{name}, row {number}: {quoted(layout.separator.join(row))} has {len(row)} "
                    f"cells, but there are {needed} columns. "
                    "Mend or delete the row; a cell that holds the separator needs quotes around it."
                )
            row = (row + [""] * width)[:width]
        writer.writerow(row)
    return tidy.getvalue().encode()


def _refuse_swallowed_rows(sheet: Sheet, layout: Layout, data: bytes) -> None:
    """A quote that is never closed takes the rows after it into its cell, and they would vanish."""
    if len(layout.header) < 2:
        return
    for name in sheet.header:
        cells = sheet.cells[name]
        for row in np.flatnonzero(cells.str.contains("\n", regex=False, na=False)).tolist():
            lines = cells.iloc[row].splitlines()
            separators = sum(line.count(layout.separator) for line in lines)
            if len(lines) > 1 and separators >= (len(lines) - 1) * (len(layout.header) - 1) >= 3:
                if _quotes_are_closed(data, layout):  # prose has commas and line breaks too
                    return
                raise sheet.fault(
                    name, row, "runs on over the next rows. Close or remove the quote that opens it."
                )


def _quotes_are_closed(data: bytes, layout: Layout) -> bool:
    """An open quote runs to the end of the file, or to one that opens a cell and so has text after it."""
    try:
        for _ in csv.reader(_lines(data), delimiter=layout.separator, skipinitialspace=True, strict=True):
            pass
    except csv.Error:
        return False
    return True
