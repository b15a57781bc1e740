"""What counts as one case in the training file, where that is not simply a row."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Ints
from pipeline.data.copies import find_copies
from pipeline.data.counts import expand, with_partners
from pipeline.data.repeats import describing_columns, equal_rows
from pipeline.data.sheet import Sheet
from pipeline.model.outcomes import Outcomes


class Cases(NamedTuple):
    rows: Ints | None  # the file's row for each case; None if they are the same
    outcomes: Outcomes  # with the groups that must stay in one fold
    notes: list[str]


def find_cases(sheet: Sheet, special: Collection[str], outcomes: Outcomes) -> Cases:
    """`special` names the target, the id and the weight."""
    columns = describing_columns(sheet, special)
    if outcomes.weights is not None:
        equal = equal_rows(sheet.cells, columns)
        partnered = with_partners(equal, outcomes)
        if columns and partnered.any():
            if (outcomes.weights % 1).any():  # shares of one case, which no fold may part
                return Cases(
                    None, replace(outcomes, groups=np.where(partnered, equal, np.arange(len(equal)))), []
                )
            rows, expanded = expand(partnered, outcomes)
            note = (
                f"{partnered.sum():,} rows differ only in target and weight, so the weights are read as "
                f"counts: the {sheet.rows:,} rows stand for {len(rows):,}."
            )
            return Cases(rows, expanded, [note])
    originals = find_copies(sheet.cells, columns, outcomes) if columns else None
    if originals is None:
        return Cases(None, outcomes, [])
    copies = int((originals != np.arange(sheet.rows)).sum())
    note = f"{copies:,} training rows repeat another row. Each shares its fold, or scores would be too good."
    return Cases(None, replace(outcomes, groups=originals), [note])
