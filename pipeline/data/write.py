"""Tables as CSV bytes."""

import csv
import io
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from pipeline.data import arrow
from pipeline.data.column import Column
from pipeline.data.table import Table


def to_csv(columns: Mapping[str, arrow.Array]) -> bytes:
    """Quotes appear only if some cell needs them."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(columns)
    table = pa.Table.from_arrays(list(columns.values()), list(columns))

    def body(quoting: str) -> bytes:
        out = io.BytesIO()
        out.write(header.getvalue().encode())
        arrow_csv.write_csv(
            table, out, arrow_csv.WriteOptions(include_header=False, batch_size=2**14, quoting_style=quoting)
        )
        return out.getvalue()

    try:
        return body("none")
    except pa.ArrowInvalid:
        return body("needed")


def for_spreadsheet(table: Table) -> bytes:
    """A spreadsheet would run text that starts like a formula, so such text gets an apostrophe in front."""

    def defused(texts: arrow.Array) -> arrow.Array:
        return pc.replace_substring_regex(texts, r"^([=+@\t\r-])", r"'\1")

    def cells(column: Column) -> arrow.Array:
        if column.kind == "number":
            return arrow.to_arrow(column.values, np.isnan(column.values))
        return defused(column.strings())

    names = defused(arrow.texts(list(table.columns))).to_pylist()
    return to_csv(dict(zip(names, map(cells, table.select(table.columns)), strict=True)))
