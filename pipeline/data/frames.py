"""Tables that come as Python objects and not as files."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.data.columns import STRINGS, to_list
from pipeline.data.sheet import Sheet, spelled
from pipeline.data.types import read_text
from pipeline.errors import InputError

NOTES = "logit-pipeline"  # the key in a saved frame's `attrs`, for what Parquet itself does not keep


def sheet_from_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> Sheet:
    """Every row stays, so that the results line up with the frame's. A named index counts as a column."""
    notes = frame.attrs.get(NOTES, {})
    cells = frame.reset_index(drop=True)
    is_named = [level is not None and level not in frame.columns for level in frame.index.names]
    if any(is_named):
        levels = frame.index.set_names(range(len(is_named))).to_frame(index=False)  # names may repeat
        named = levels.set_axis(list(frame.index.names), axis="columns").loc[:, is_named]
        cells = pd.concat([named, cells], axis="columns")
    cells.attrs = {}
    cells.columns = _distinct([str(heading).strip() for heading in cells.columns])
    cells = cells.astype(dict.fromkeys(notes.get("categoricals", []), "category"))
    return Sheet(notes.get("name", name), cells, np.arange(len(frame)) + 1, ".", typed=True)


def sheet_from_rows(name: str, rows: list[dict[str, Any]]) -> Sheet:
    header = dict.fromkeys(heading for row in rows for heading in row)
    cells = {heading: [spelled(row.get(heading)) for row in rows] for heading in header}
    return sheet_from_frame(pd.DataFrame(cells, index=range(len(rows)), dtype=STRINGS), name)


def to_parquet(frame: pd.DataFrame, name: str) -> bytes:
    """A file that is read as the frame itself would be, whatever its columns hold."""
    if frame.empty:
        raise InputError(f"{name} has no rows, or no columns.")
    cells = sheet_from_frame(frame).cells
    stored = pd.DataFrame({heading: _storable(column) for heading, column in cells.items()})
    categoricals = list(cells.select_dtypes("category"))
    stored.attrs = {NOTES: {"name": name, "categoricals": categoricals}}
    return stored.to_parquet(index=False)


def holds_strings(sheet: Sheet, heading: str) -> bool:
    """Whether the column is text by its own type, as opposed to a CSV's, where everything is."""
    return sheet.typed and pd.api.types.infer_dtype(_values(sheet.cells[heading])) == "string"


def holds_timestamps(sheet: Sheet, heading: str) -> bool:
    return sheet.typed and _values(sheet.cells[heading]).dtype.kind == "M"


def _values(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype) and isinstance(column.cat.categories, pd.IntervalIndex):
        return column  # as objects, their whole edges would become floats wherever one is missing
    if isinstance(column.dtype, pd.CategoricalDtype | pd.SparseDtype):
        column = column.astype(object)
    return column.convert_dtypes() if column.dtype == object else column


def _storable(column: pd.Series) -> pd.Series:
    """Numbers, flags, timestamps and strings as they are; the rest as the text that it would be read as."""
    try:
        values = _values(column)
        if values.dtype.kind in "biufM":
            pa.array(values)  # refuses a type that Parquet lacks
            return values
        is_text = pd.api.types.infer_dtype(values) == "string"
        return (values if is_text else read_text(values)).astype(STRINGS)
    except (InputError, OverflowError, UnicodeError, pa.ArrowException):  # lists, say, or 10**30
        return pd.Series([spelled(value) for value in to_list(column)], dtype=STRINGS)


def _distinct(names: list[str]) -> pd.Index:
    """Columns of one name are numbered, so that none is taken for another."""
    headings = pd.Series(names, dtype=object)
    numbered = headings + " (" + (headings.groupby(headings).cumcount() + 1).astype(str).astype(object) + ")"
    return pd.Index(numbered.where(headings.duplicated(keep=False), headings), dtype=object)
