"""What every term is: a product of factors, each a category or some numbers. `feature.py` multiplies them."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from msgspec import Meta
from msgspec.structs import replace

from pipeline.arrays import Floats
from pipeline.data.columns import numbers
from pipeline.features.statistics import median
from pipeline.options import Choice, Names, State, doc

MinCount = Annotated[int, Meta(ge=1), doc("Pool the levels with fewer training rows than this into one.")]


class Numbers(NamedTuple):
    values: Floats  # (terms, rows); a SciPy array for a sparse factor
    scaled: bool = True  # values that lie in [0, 1] by design are left as they are
    groups: Sequence[int] | None = None  # for `l2: auto`: the terms of one group share a penalty


class Medians(State, frozen=True):
    """What every numeric factor learns: the value to use where a column is missing."""

    medians: dict[str, float]

    def filled(self, table: pd.DataFrame, column: str) -> Floats:
        values = numbers(table[column])
        missing = np.isnan(values)
        return np.where(missing, self.medians[column], values) if missing.any() else values


class Term(Choice, frozen=True):
    def __hash__(self) -> int:
        return hash(self.label)  # its lists cannot be hashed

    @property
    def label(self) -> str:
        raise NotImplementedError

    @property
    def factors(self) -> Sequence["Factor"]:
        raise NotImplementedError

    @property
    def reads(self) -> list[str]:
        return [column for factor in self.factors for column in factor.columns]

    @property
    def pooled_below(self) -> int:
        return max(getattr(term, "min_count", 1) for term in (self, *self.factors))

    @property
    def is_curve(self) -> bool:
        """Whether its weights mean something only together, so that none has an odds ratio of its own."""
        return any(factor.is_curve for factor in self.factors)


class Factor(Term, frozen=True):
    short = "columns"
    state: ClassVar[Any] = Medians  # the type of what `learn` returns
    is_sparse: ClassVar[bool] = False  # it has very many numbers, most of them 0 in any row

    columns: Annotated[Names, doc("The column, or several.")]

    def each(self) -> Sequence[Self]:
        return [self] if len(self.columns) == 1 else [replace(self, columns=[name]) for name in self.columns]

    @property
    def column(self) -> str:
        return self.columns[0]

    @property
    def label(self) -> str:
        return f"{self.key}({', '.join(self.columns)})"

    @property
    def factors(self) -> Sequence["Factor"]:
        return self.each()

    @property
    def is_curve(self) -> bool:
        return False

    def learn(self, table: pd.DataFrame) -> Any:
        return Medians({column: median(numbers(table[column])) for column in self.columns})

    def names(self, state: Any) -> list[str] | None:
        """Of its numbers; None for a category."""
        raise NotImplementedError

    def values(self, state: Any, table: pd.DataFrame) -> pd.Series | Numbers:
        """A category's column, or the numbers."""
        raise NotImplementedError
