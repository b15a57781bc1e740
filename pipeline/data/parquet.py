"""Parquet files."""

import json
from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline import limits
from pipeline.data.columns import STRINGS
from pipeline.data.frames import sheet_from_frame
from pipeline.data.sheet import Sheet
from pipeline.errors import InputError


def read_parquet(name: str, data: bytes) -> Sheet:
    from pyarrow.parquet import ParquetFile

    copy = pa.BufferOutputStream()  # see `delimited._parse`
    copy.write(data)
    try:
        file = ParquetFile(copy.getvalue())
        rows = file.metadata.num_rows
        cells = rows * file.metadata.num_columns
        limits.refuse_above(limits.DENSE_CELLS, cells, f"{name}: the number of cells", "Use fewer rows.")
        frame = pd.DataFrame(_columns(file, rows))
        frame.attrs = json.loads((file.schema_arrow.metadata or {}).get(b"PANDAS_ATTRS", "{}"))
    except (pa.ArrowException, OSError, KeyError, json.JSONDecodeError) as error:
        raise InputError(
            f"{name} is a damaged Parquet file ({error}). Export or download it again."
        ) from None
    if frame.empty:
        raise InputError(f"{name} has a header but no rows of data. Export or download it again.")
    return sheet_from_frame(frame, name)


def _columns(file: Any, rows: int) -> dict[str, pd.Series]:
    """With the index among them, since it often holds the ids."""
    columns = {}
    for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index.get("name"):  # pandas stores ids in a row as just their range
            columns[str(index["name"])] = index["start"] + index["step"] * pd.Series(range(rows))
    table = file.read()
    for heading, column in zip(table.column_names, table.columns, strict=True):
        columns[heading] = column.to_pandas(types_mapper=_dtype)
    return columns


def _dtype(kind: pa.DataType) -> Any:
    """Whole numbers stay whole beside missing ones."""
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return STRINGS
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None
