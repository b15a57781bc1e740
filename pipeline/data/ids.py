"""The column that names each row."""

import numpy as np
import pandas as pd

from pipeline.data.columns import STRINGS
from pipeline.data.sheet import Sheet, is_text
from pipeline.data.types import read_text


def read_ids(sheet: Sheet, name: str) -> pd.Series:
    """As strings, just as they came but for spaces at the ends."""
    cells = sheet.cells[name]
    if is_text(cells):
        ids = cells.str.strip()
    else:
        ids = (cells if cells.dtype.kind in "iu" else read_text(cells)).astype(STRINGS)
    lengths = ids.str.len().to_numpy(np.int64, na_value=0)
    if not lengths.all():
        raise sheet.fault(
            name,
            int(lengths.argmin()),
            "should hold an id. Give the row one, or delete it if it is a row of notes or totals.",
        )
    # Ids in order are distinct, and most are in order: this check is far cheaper than hashing them.
    growth, rising = np.diff(lengths), (ids.shift() < ids).to_numpy(bool, na_value=True)[1:]
    if not ((growth > 0) | ((growth == 0) & rising)).all():
        codes, _ = ids.factorize()
        repeated = np.flatnonzero(codes != np.arange(len(codes)))  # codes count up until the first repeat
        if len(repeated):
            first = sheet.row_numbers[codes[repeated[0]]]
            problem = f"is the id of row {first} too. Remove one row, or choose another data.id."
            raise sheet.fault(name, int(repeated[0]), problem)
    return ids
