import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Annotated, Self

import numpy as np
import pandas as pd
from msgspec import Meta

from pipeline import limits
from pipeline.features.terms.term import Factor, Medians, Numbers
from pipeline.options import doc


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

    @property
    def is_curve(self) -> bool:
        return self.degree > 1

    def names(self, state: Medians) -> list[str]:
        powers = (Counter(self.columns[index] for index in product) for product in self._products())
        return [
            " * ".join(name if power == 1 else f"{name}^{power}" for name, power in each.items())
            for each in powers
        ]

    def values(self, state: Medians, table: pd.DataFrame) -> Numbers:
        columns = [state.filled(table, column) for column in self.columns]
        place = {product: at for at, product in enumerate(self._products())}
        values = np.empty((len(place), len(table)))
        for product, at in place.items():  # each is an earlier product times one more column
            values[at] = columns[product[-1]] * (values[place[product[:-1]]] if product[:-1] else 1)
        return Numbers(values)

    def _products(self) -> list[tuple[int, ...]]:
        indices = range(len(self.columns))
        return [
            product
            for degree in range(1, self.degree + 1)
            for product in combinations_with_replacement(indices, degree)
        ]
