"""How much a column tells of the target. The fifth of the rows that `search` is tested on takes no part."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.arrays import Floats, Ints
from pipeline.data.columns import pick
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.features.keys import distinct_rows
from pipeline.model.outcomes import Outcomes

CLEAR_GAIN = 15  # in log loss summed over the rows: far more than chance gives
SMOOTHING = 10  # rows of the overall rate that each group's rate is mixed with
BANDS = 8  # of nearby values


@dataclass(frozen=True)
class Associations:
    rows: Ints
    classes: Ints  # of those rows; amounts count by their quartile

    @classmethod
    def of(cls, outcomes: Outcomes, among: Ints | None = None) -> "Associations":
        rows = reserve_a_fifth(outcomes)[0]
        rows = rows if among is None else np.intersect1d(rows, among)
        values = outcomes.values[rows]
        if not outcomes.family.classes and len(rows):
            values = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
        return cls(rows, values.astype(np.int64))

    def gain(self, column: pd.Series) -> float:
        """The log loss saved by predicting each row from the other rows of its value."""
        return _gain(self.classes, self._ranks(column), np.arange(len(self.rows)))

    def order_means_little(self, column: pd.Series) -> bool:
        """Whether a row is well predicted by others of its own value, and hardly by nearby values."""
        values = self._ranks(column)
        others = values != np.bincount(values, minlength=1).argmax()  # else mostly 0 would be enough
        classes, values = self.classes[others], values[others]
        bands = (np.cumsum(np.bincount(values)) * BANDS // (len(values) + 1))[values]
        by_own_value = _gain(classes, values, np.arange(len(values)))
        return by_own_value > CLEAR_GAIN and _gain(classes, bands, values) < 0.05 * by_own_value

    def _ranks(self, column: pd.Series) -> Ints:
        return distinct_rows([pick(column, self.rows)], sort=True)[1].astype(np.int64)


def _gain(classes: Ints, groups: Ints, left_out: Ints) -> float:
    """Each row is predicted from its group, less the rows that share its `left_out`."""
    if not len(classes):
        return 0.0

    def alike(keys: Ints) -> tuple[Ints, Ints]:
        cells = keys * (int(classes.max()) + 1) + classes
        return np.bincount(cells)[cells], np.bincount(keys)[keys]

    (hits, rows), (own_hits, own_rows) = alike(groups), alike(left_out)
    prior: Floats = np.bincount(classes)[classes] / len(classes)
    return float(np.log((hits - own_hits + SMOOTHING * prior) / (rows - own_rows + SMOOTHING) / prior).sum())
