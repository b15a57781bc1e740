"""Smooth functions of numbers, built from waves: cos(k pi u) for k = 1, 2, ..., where u is a number's rank.

Wave k is divided by k, so one penalty holds fine detail back more than broad shape. Ranks make the
waves as good for a long-tailed amount as for its logarithm.
"""

import math
from collections.abc import Sequence
from functools import cache
from operator import itemgetter
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from msgspec import Meta

from pipeline import limits
from pipeline.arrays import Floats
from pipeline.data.columns import numbers
from pipeline.errors import InputError
from pipeline.features.statistics import median
from pipeline.features.terms.term import Factor, Medians, Numbers
from pipeline.options import State, doc

KNOTS = 33  # the rank is a broken line through so many quantiles
# So that outliers cannot tilt a curve's line, it is level beyond the range of all rows but a TAIL at each
# end, widened on each side by this share of itself.
TAIL, MARGIN = 0.005, 0.15
Size = Annotated[int, Meta(ge=1, le=limits.WAVES), doc("The most weights. More follow finer detail.")]
Product = tuple[tuple[int, int], ...]  # for each of its waves: the column's place, and k


class Ranking(State, frozen=True):
    """From a column's values to u, which runs from 0 to 1."""

    knots: list[float]
    ranks: list[float]
    most_waves: int  # one fewer than the column's distinct values: more would repeat these

    @classmethod
    def of(cls, ordered: Floats) -> "Ranking":
        distinct = ordered[np.append(True, ordered[1:] > ordered[:-1])]
        knots = np.unique(_evenly(ordered, KNOTS))
        if len(knots) < KNOTS // 2:  # one value, often 0, fills most quantiles
            knots = np.union1d(knots, _evenly(distinct, KNOTS // 2))
        middles = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
        by_rows = (middles - middles[0]) / max(middles[-1] - middles[0], 1)
        # By rows alone, a common value would leave no room for the others.
        ranks = (by_rows + np.linspace(0, 1, len(knots))) / 2
        return cls(knots.tolist(), ranks.tolist(), max(len(distinct) - 1, 1))

    def waves(self, values: Floats, count: int) -> Floats:
        """(count, rows), by cos(k t) = 2 cos(t) cos((k - 1) t) - cos((k - 2) t)."""
        waves = np.ones((count + 2, len(values)))
        waves[1] = np.cos(np.pi * np.interp(values, self.knots, self.ranks))
        twice = 2 * waves[1]
        for k in range(2, count + 1):
            waves[k] = twice * waves[k - 1] - waves[k - 2]
        return waves[1:-1] * (math.sqrt(2) / np.arange(1, count + 1)[:, None])


class Rankings(Medians, frozen=True):
    rankings: list[Ranking]  # one for each column


class CurveState(Medians, frozen=True):
    ranking: Ranking
    ends: tuple[float, float]  # of the line
    mean: float
    deviation: float


class Curve(Factor, frozen=True):
    """A line that may bend, for each column: `curve: [Age, Fare]`.

    It is made for `l2: auto`, which gives the line one penalty and the bends another.
    """

    key = "curve"
    state: ClassVar[Any] = CurveState

    size: Size = 12

    @property
    def is_curve(self) -> bool:
        return True

    def learn(self, table: pd.DataFrame) -> CurveState:
        ordered = _ordered(table[self.column])
        tail = int(TAIL * len(ordered))
        if ordered[tail] == ordered[-1 - tail]:
            tail = 0
        low, high = float(ordered[tail]), float(ordered[-1 - tail])
        ends = low - MARGIN * (high - low), high + MARGIN * (high - low)
        line = ordered.clip(*ends)
        deviation = float((line - low).std()) or 1.0
        medians = {self.column: median(ordered)}
        return CurveState(medians, Ranking.of(ordered), ends, float(line.mean()), deviation)

    def names(self, state: CurveState) -> list[str]:
        return [f"{self.label}[{k or 'line'}]" for k in range(1 + self._waves(state))]

    def values(self, state: CurveState, table: pd.DataFrame) -> Numbers:
        values, count = state.filled(table, self.column), self._waves(state)
        line = (values.clip(*state.ends) - state.mean) / state.deviation
        return Numbers(np.vstack([line, state.ranking.waves(values, count)]), False, [0] + [1] * count)

    def _waves(self, state: CurveState) -> int:
        return min(self.size - 1, state.ranking.most_waves)


class Surface(Factor, frozen=True):
    """How some numbers act all together, beyond their own curves: `surface: [Latitude, Longitude]`."""

    key = "surface"
    state: ClassVar[Any] = Rankings

    size: Size = 48

    def __post_init__(self) -> None:
        if len(set(self.columns)) < 2:
            raise InputError(f"{self.key} needs two or more columns. For one, use curve.")
        limits.refuse_above(limits.SURFACE_COLUMNS, len(self.columns), "the number of columns", "Use fewer.")

    def each(self) -> Sequence[Self]:
        return [self]

    @property
    def is_curve(self) -> bool:
        return True

    @property
    def fewest_columns(self) -> int:
        """In one product."""
        return len(self.columns)

    def learn(self, table: pd.DataFrame) -> Rankings:
        ordered = {column: _ordered(table[column]) for column in self.columns}
        medians = {column: median(values) for column, values in ordered.items()}
        return Rankings(medians, [Ranking.of(ordered[column]) for column in self.columns])

    def names(self, state: Rankings) -> list[str]:
        waves = ((f"{self.columns[at]} {k}" for at, k in product) for product in self._products(state))
        return [f"{self.key}[{', '.join(names)}]" for names in waves]

    def values(self, state: Rankings, table: pd.DataFrame) -> Numbers:
        products = self._products(state)
        highest = dict(sorted(wave for product in products for wave in product))
        waves = {
            at: state.rankings[at].waves(state.filled(table, self.columns[at]), count)
            for at, count in highest.items()
        }
        values = np.ones((len(products), len(table)))
        for row, product in zip(values, products, strict=True):
            for at, k in product:
                row *= waves[at][k - 1]
        sets = [tuple(at for at, _ in product) for product in products]
        return Numbers(values, False, [sets.index(columns) for columns in sets])

    def _products(self, state: Rankings) -> list[Product]:
        most_waves = tuple(min(ranking.most_waves, self.size) for ranking in state.rankings)
        return _smoothest(most_waves, self.fewest_columns, self.size)


class Surfaces(Surface, frozen=True):
    """The broadest surfaces of every two or more of the columns: `surfaces: [Age, Fare, SibSp, Parch]`.

    Under `l2: auto` each set of columns has its own penalty.
    """

    key = "surfaces"

    size: Size = 200

    @property
    def fewest_columns(self) -> int:
        return 2


@cache
def _smoothest(most_waves: tuple[int, ...], fewest_columns: int, size: int) -> list[Product]:
    """The products of at most one wave from each column, in order of roughness: the product of their k,
    each times 1.5, so that one more column counts for less than twice the detail."""
    products: list[tuple[float, Product]] = [(1.0, ())]
    for at, most in enumerate(most_waves):
        # Wave k comes after k - 1 lower ones, so only the smoothest products can afford it.
        longer = [
            (roughness * 1.5 * k, (*product, (at, k)))
            for k in range(1, most + 1)
            for roughness, product in products[: 2 * size // k + at + 1]
        ]
        short_of = fewest_columns - (len(most_waves) - 1 - at)
        products = sorted((each for each in products + longer if len(each[1]) >= short_of), key=itemgetter(0))
        del products[2 * size + len(most_waves) :]
    return [product for _, product in products[:size]]


def _ordered(column: pd.Series) -> Floats:
    """The values that are not missing; a 0 if there are none."""
    values = numbers(column)
    present = np.sort(values[~np.isnan(values)])
    return present if len(present) else np.zeros(1)


def _evenly(ordered: Floats, count: int) -> Floats:
    return ordered[np.linspace(0, len(ordered) - 1, count).round().astype(np.intp)]
