"""The terms of a config's `features` list.

Every term is a product of factors, and a factor is either a category or some numbers. `feature.py`
multiplies them out.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Annotated, Self

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from pipeline import limits
from pipeline.arrays import Floats
from pipeline.data.column import Column
from pipeline.data.table import Table
from pipeline.errors import InputError
from pipeline.features.statistics import present_sorted, quantiles
from pipeline.options import Choice, Names, doc

MinCount = Annotated[int, Meta(ge=1), doc("Pool the levels with fewer training rows than this into one.")]


@dataclass
class Numbers:
    values: Floats  # (terms, rows)
    scaled: bool = True  # values that lie in [0, 1] by design are left as they are


class Term(Choice, frozen=True):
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


class Factor(Term, frozen=True):
    """What a factor learns is a list of numbers: each column's median, to stand in where it is missing, then
    anything more. A category learns none."""

    short = "columns"

    columns: Annotated[Names, doc("The column, or several.")]

    def each(self) -> Sequence[Self]:
        return [replace(self, columns=[column]) for column in self.columns]

    @property
    def label(self) -> str:
        return f"{self.key}({', '.join(self.columns)})"

    @property
    def factors(self) -> Sequence["Factor"]:
        return self.each()

    def learn(self, table: Table) -> list[float]:
        return [float(quantiles(present_sorted(table.numbers(column)), [0.5])[0]) for column in self.columns]

    def names(self, learned: list[float]) -> list[str] | None:
        """Of its numbers; None for a category."""
        raise NotImplementedError

    def values(self, learned: list[float], table: Table) -> Column | Numbers:
        raise NotImplementedError

    def filled(self, learned: list[float], table: Table) -> list[Floats]:
        columns = (table.numbers(column) for column in self.columns)
        return [
            np.where(gaps, median, values) if (gaps := np.isnan(values)).any() else values
            for values, median in zip(columns, learned, strict=False)
        ]


class Named(Factor, frozen=True):
    """A column by its name. A number is one term, and text is one-hot."""

    key = ""

    @property
    def label(self) -> str:
        return self.columns[0]

    def learn(self, table: Table) -> list[float]:
        return [] if table[self.columns[0]].kind == "text" else super().learn(table)

    def names(self, learned: list[float]) -> list[str] | None:
        return self.columns if learned else None

    def values(self, learned: list[float], table: Table) -> Column | Numbers:
        column = table[self.columns[0]]
        return Numbers(self.filled(learned, table)[0][None], column.kind == "number") if learned else column


class OneHot(Factor, frozen=True):
    """One term for each value, missing included: `onehot: Pclass`."""

    key = "onehot"

    min_count: MinCount = 1

    def learn(self, table: Table) -> list[float]:
        return []

    def names(self, learned: list[float]) -> None:
        return None

    def values(self, learned: list[float], table: Table) -> Column:
        return table[self.columns[0]]


class Missing(Factor, frozen=True):
    """1 where the column is missing, else 0: `missing: Cabin`."""

    key = "missing"

    def learn(self, table: Table) -> list[float]:
        return []

    def names(self, learned: list[float]) -> list[str]:
        return [self.label]

    def values(self, learned: list[float], table: Table) -> Numbers:
        return Numbers(table[self.columns[0]].missing[None].astype(np.float64), scaled=False)


class Spline(Factor, frozen=True):
    """A smooth curve of any shape, level beyond the training range: `spline: {column: Age, knots: 5}`."""

    key = "spline"

    knots: Annotated[
        int, Meta(ge=2, le=limits.KNOTS), doc("How many, at quantiles. More follow finer detail.")
    ] = 5

    def learn(self, table: Table) -> list[float]:
        ordered, shares = present_sorted(table.numbers(self.columns[0])), np.linspace(0, 1, self.knots)
        knots = np.unique(quantiles(ordered, shares))
        if len(knots) < self.knots:  # one value, often 0, fills several quantiles
            knots = np.unique(quantiles(np.unique(ordered), shares))
        return [
            *quantiles(ordered, [0.5]).tolist(),
            *knots.tolist(),
            *([float(knots[0] + 1 + abs(knots[0]))] if len(knots) == 1 else []),
        ]

    def names(self, learned: list[float]) -> list[str]:
        return [f"{self.label}[{number}]" for number in range(1, len(learned) + 1)]

    def values(self, learned: list[float], table: Table) -> Numbers:
        """Sums of cubic B-splines, each a smooth step from 0 to 1. A weight is then the curve's rise over
        one stretch, and a penalty pulls the curve towards level, not towards zero."""
        from scipy.interpolate import BSpline

        knots, count = learned[1:], len(learned)
        steps = BSpline(np.pad(knots, 3, mode="edge"), np.tri(count + 1, count, -1), 3)
        return Numbers(steps(np.clip(self.filled(learned, table)[0], knots[0], knots[-1])).T, scaled=False)


class Poly(Factor, frozen=True):
    """All products of the columns up to a degree: `poly: {columns: [Age, Fare], degree: 2}`."""

    key = "poly"

    degree: Annotated[int, Meta(ge=1, le=limits.DEGREE), doc("The highest total power.")] = 2

    def __post_init__(self) -> None:
        count = math.comb(len(self.columns) + self.degree, self.degree) - 1
        limits.refuse_above(
            limits.NUMERIC_TERMS, count, "the polynomial's number of terms", "Lower its degree."
        )

    def each(self) -> Sequence[Self]:
        return [self]

    def names(self, learned: list[float]) -> list[str]:
        powers = (Counter(self.columns[index] for index in product) for product in self._products())
        return [
            " * ".join(name if power == 1 else f"{name}^{power}" for name, power in each.items())
            for each in powers
        ]

    def values(self, learned: list[float], table: Table) -> Numbers:
        columns, place = (
            self.filled(learned, table),
            {product: at for at, product in enumerate(self._products())},
        )
        values = np.empty((len(place), table.rows))
        for product, at in place.items():
            values[at] = columns[product[-1]] * (values[place[product[:-1]]] if product[:-1] else 1)
        return Numbers(values)

    def _products(self) -> list[tuple[int, ...]]:
        indices = range(len(self.columns))
        return [
            product
            for degree in range(1, self.degree + 1)
            for product in combinations_with_replacement(indices, degree)
        ]


class Cross(Term, frozen=True):
    """The product of terms: `cross: [Role, {onehot: Pclass}]`. Categories give a term for each combination
    that the training rows have, and a number gives a slope within each."""

    key, short = "cross", "terms"

    terms: Annotated[list[Term], doc("Two or more terms of any kind.")]
    min_count: MinCount = 1

    def __post_init__(self) -> None:
        if len(self.factors) < 2:
            raise InputError("a cross needs at least two terms, as in cross: [Sex, Pclass].")

    @property
    def label(self) -> str:
        return " * ".join(factor.label for factor in self.factors)

    @property
    def factors(self) -> Sequence[Factor]:
        return [factor for term in self.terms for factor in term.factors]
