"""The terms that take a column as it is."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pipeline.data.columns import kind_of
from pipeline.features.terms.term import Factor, Medians, MinCount, Numbers


class Named(Factor, frozen=True):
    """A column by its name. A number is one term, and text is one-hot."""

    key = ""
    state: ClassVar[Any] = Medians | None  # None for text

    @property
    def label(self) -> str:
        return self.column

    def learn(self, table: pd.DataFrame) -> Any:
        return None if kind_of(table[self.column]) == "text" else super().learn(table)

    def names(self, state: Medians | None) -> list[str] | None:
        return self.columns if state else None

    def values(self, state: Medians | None, table: pd.DataFrame) -> pd.Series | Numbers:
        column = table[self.column]
        if state is None:
            return column
        return Numbers(state.filled(table, self.column)[None], scaled=kind_of(column) == "number")


class OneHot(Factor, frozen=True):
    """One term for each value, missing included: `onehot: Pclass`."""

    key = "onehot"
    state: ClassVar[Any] = None

    min_count: MinCount = 1

    def learn(self, table: pd.DataFrame) -> None:
        return None

    def names(self, state: None) -> None:
        return None

    def values(self, state: None, table: pd.DataFrame) -> pd.Series:
        return table[self.column]


class Missing(Factor, frozen=True):
    """1 where the column is missing, else 0: `missing: Cabin`."""

    key = "missing"
    state: ClassVar[Any] = None

    def learn(self, table: pd.DataFrame) -> None:
        return None

    def names(self, state: None) -> list[str]:
        return [self.label]

    def values(self, state: None, table: pd.DataFrame) -> Numbers:
        return Numbers(np.asarray(table[self.column].isna(), np.float64)[None], scaled=False)
