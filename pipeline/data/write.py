"""Tables as CSV bytes."""

import pandas as pd

from pipeline.data.columns import STRINGS, kind_of, map_levels, text_column


def to_csv(table: pd.DataFrame) -> bytes:
    # pandas writes a few thousand rows at a time, and would convert all of a text's levels for each lot.
    texts = [name for name, dtype in table.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    return table.astype(dict.fromkeys(texts, STRINGS)).to_csv(index=False, lineterminator="\n").encode()


def for_spreadsheet(table: pd.DataFrame) -> bytes:
    """A spreadsheet would run text that starts like a formula, so such text gets an apostrophe in front."""

    def escaped(strings: pd.Series) -> pd.Series:
        return text_column(strings.str.replace(r"^([=+@\t\r-])", r"'\1", regex=True))

    def cells(column: pd.Series) -> pd.Series:
        if kind_of(column) == "text":
            return map_levels(column, escaped)
        if kind_of(column) == "number" and not (column % 1).any() and column.abs().max() < 2**53:
            return column.astype("Int64")
        return column

    names = escaped(pd.Series(table.columns, dtype=STRINGS))
    return to_csv(pd.DataFrame(dict(zip(names, (cells(column) for _, column in table.items()), strict=True))))
