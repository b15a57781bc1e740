"""Tables that come as Python objects and not as files."""

from typing import Any

import numpy as np
import pandas as pd

from pipeline.data.columns import STRINGS
from pipeline.data.sheet import Sheet, spelled
from pipeline.errors import InputError


def sheet_from_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> Sheet:
    """Every row stays, so that the results line up with the frame's. A named index counts as a column."""
    named = [level for level in frame.index.names if level is not None and level not in frame.columns]
    cells = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    cells.columns = pd.Index([str(heading).strip() for heading in cells.columns], dtype=object)
    if cells.columns.has_duplicates:
        raise InputError(f"{name} has two columns of one name. Rename or remove one.")
    return Sheet(name, cells, np.arange(len(frame)) + 1, ".")


def sheet_from_rows(name: str, rows: list[dict[str, Any]]) -> Sheet:
    header = dict.fromkeys(heading for row in rows for heading in row)
    cells = {heading: [spelled(row.get(heading)) for row in rows] for heading in header}
    return sheet_from_frame(pd.DataFrame(cells, index=range(len(rows)), dtype=STRINGS), name)
