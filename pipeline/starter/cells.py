"""A text column's distinct cells, from the training and the test file together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pipeline.arrays import Bools, Ints
from pipeline.data.columns import level_counts, levels_of, matches, stack
from pipeline.data.numbers import says_missing
from pipeline.errors import listed, quoted

FEW = 12  # so many distinct values can be a category, and can be listed in a config
MOSTLY = 0.8  # a fifth of Titanic's tickets are not numbers, and the others are no amounts


@dataclass(frozen=True)
class Cells:
    """Those that say "missing", such as N/A, are not among them."""

    texts: pd.Series
    counts: Ints

    @classmethod
    def of(cls, columns: Sequence[pd.Series]) -> "Cells":
        both = stack(columns)
        texts, counts = levels_of(both), level_counts(both)
        kept = (counts > 0) & ~says_missing(texts)
        return cls(texts[kept].reset_index(drop=True), counts[kept])

    @cached_property
    def has_digit(self) -> Bools:
        return matches(self.texts, r"\pN")

    def share(self, chosen: Bools) -> float:
        return float(self.counts[chosen].sum() / max(1, self.counts.sum()))

    def are_mostly(self, read: Bools) -> bool:
        """Whether the cells that were read are the column's nature, and the others odd cells in it."""
        if not read.any():
            return False
        if read.sum() <= FEW and not read.all():  # in 0, 1, 2, 3+ the last is a category like the others
            return self.share(~read) < 0.3 and (self.share(~read) < 0.01 or self.counts[~read].max() < 3)
        if (~read).sum() <= min(FEW, read.sum() / 3):  # a word such as "unknown" may be in most of the rows
            return True
        return self.share(read) >= MOSTLY

    def describe(self, chosen: Bools) -> str:
        """As in `3 cells ("unknown", "?!")`."""
        count = int(self.counts[chosen].sum())
        return f"{count:,} cell{'s' * (count > 1)} ({listed(map(quoted, self.texts[chosen][:1000]), 3)})"
