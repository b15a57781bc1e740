"""Rows that were copied, as by oversampling or a join, must share a fold. Otherwise a model is scored on rows
that it was trained on. Rows that are equal by chance, as in any table of a few categories, need not."""

import numpy as np
import pandas as pd

from pipeline.arrays import Ints, choose_rows
from pipeline.data.repeats import equal_rows, value_codes
from pipeline.model.outcomes import Outcomes

FEWEST_COPIES = 0.02  # of the rows; fewer cannot move a score by more than that
FEWEST_ORIGINALS = 50  # for the folds to be made of whole sets of copies
TIMES_CHANCE = 3  # as many equal pairs as this, against independent columns
MOST_DISAGREEMENT = 0.25  # of the outcomes within sets of equal rows, against that of any two rows
SAMPLE_ROWS = 100_000
ROWS_PER_AMOUNT = 10  # with fewer, amounts are seldom equal by chance, so an equal one is a sign of a copy


def find_copies(cells: pd.DataFrame, columns: list[str], outcomes: Outcomes) -> Ints | None:
    """For each row, the row that it is a copy of, or itself. None if there are no copies to speak of."""
    rows, outcome_codes = len(cells), pd.factorize(outcomes.values)[0]
    if not outcomes.family.classes and rows < ROWS_PER_AMOUNT * outcome_codes.max():
        cells = cells[columns].set_axis([f"column {at}" for at in range(len(columns))], axis=1)
        cells = cells.assign(outcome=outcome_codes)
        columns = list(cells.columns)
    sample = cells
    if rows > 2 * SAMPLE_ROWS:  # a sample shows whether the whole is worth a look
        sample = cells.take(choose_rows(rows, SAMPLE_ROWS))
    equal = equal_rows(sample, columns)
    share_of_pairs = _equal_pairs(equal)
    if share_of_pairs * (rows - 1) / 2 < FEWEST_COPIES:
        return None
    by_chance = np.prod([_equal_pairs(value_codes(sample[name])) for name in columns])
    if share_of_pairs < TIMES_CHANCE * by_chance:
        return None

    equal = equal if sample is cells else equal_rows(cells, columns)
    is_copy, values = equal != np.arange(rows), outcomes.values
    disagreement = np.mean(values[is_copy] != values[equal[is_copy]])
    agree = disagreement <= MOST_DISAGREEMENT * (1 - _equal_pairs(outcome_codes))
    return (
        equal if agree and is_copy.mean() >= FEWEST_COPIES and (~is_copy).sum() >= FEWEST_ORIGINALS else None
    )


def _equal_pairs(codes: Ints) -> float:
    """The chance that two different rows have one code."""
    sizes = np.bincount(codes).astype(np.float64)
    return float(sizes @ (sizes - 1) / (len(codes) * (len(codes) - 1)))
