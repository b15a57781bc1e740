"""Find the rows of a file that are the same in every cell."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.names import match_name, plain_name
from pipeline.data.sheet import Sheet

ROW_NUMBERS = {"id", "index", "row", "rowid", "rownames", "unnamed:0"}


def describing_columns(sheet: Sheet, special: Collection[str]) -> list[str]:
    """All that say something of a row, whether the config uses them or not: the folds depend on them."""
    left_out = {match_name(name, sheet.header) for name in special}
    left_out |= {
        name for name in sheet.header if plain_name(name) in ROW_NUMBERS and sheet.cells[name].is_unique
    }
    return [name for name in sheet.header if name not in left_out]


def equal_rows(cells: pd.DataFrame, columns: list[str]) -> Ints:
    """For each row, the first row that is equal to it in these columns."""
    first = np.arange(len(cells))
    rows, groups = first.copy(), np.zeros(len(cells), np.intp)
    for name in columns:  # a row drops out once it is unlike all the others, so most columns cost little
        codes = value_codes(cells[name].take(rows))
        groups = pd.factorize(groups * (codes.max() + 1) + codes)[0]
        repeated = np.bincount(groups)[groups] > 1
        rows, groups = rows[repeated], groups[repeated]
        if not len(rows):
            return first
    _, leaders, places = np.unique(groups, return_index=True, return_inverse=True)
    first[rows] = rows[leaders][places]
    return first


def value_codes(column: pd.Series) -> Ints:
    """From 0, and equal where the cells are."""
    cells = column.astype(str) if column.dtype == object else column  # lists cannot be hashed
    return np.asarray(cells.factorize()[0], np.intp) + 1
