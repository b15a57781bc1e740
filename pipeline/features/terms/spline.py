from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from msgspec import Meta

from pipeline import limits
from pipeline.data.columns import numbers
from pipeline.features.statistics import median, quantiles
from pipeline.features.terms.term import Factor, Medians, Numbers
from pipeline.options import doc


class Knots(Medians, frozen=True):
    knots: list[float]


class Spline(Factor, frozen=True):
    """A smooth curve of any shape, level beyond the training range: `spline: {column: Age, knots: 5}`."""

    key = "spline"
    state: ClassVar[Any] = Knots

    knots: Annotated[
        int, Meta(ge=2, le=limits.KNOTS), doc("How many, at quantiles. More follow finer detail.")
    ] = 5

    @property
    def is_curve(self) -> bool:
        return True

    def learn(self, table: pd.DataFrame) -> Knots:
        values, shares = numbers(table[self.column]), np.linspace(0, 1, self.knots)
        knots = np.unique(quantiles(values, shares))
        if len(knots) < self.knots:  # one value, often 0, fills several quantiles
            knots = np.unique(quantiles(np.unique(values), shares))
        if len(knots) == 1:  # the column is constant, and any second knot will do
            knots = np.append(knots, knots[0] + 1 + abs(knots[0]))
        return Knots({self.column: median(values)}, knots.tolist())

    def names(self, state: Knots) -> list[str]:
        return [f"{self.label}[{number}]" for number in range(1, len(state.knots) + 2)]

    def values(self, state: Knots, table: pd.DataFrame) -> Numbers:
        """Sums of cubic B-splines, each a smooth step from 0 to 1. A weight is then the curve's rise over
        one stretch, and a penalty pulls the curve towards level, not towards zero."""
        from scipy.interpolate import BSpline

        knots, count = state.knots, len(state.knots) + 1
        steps = BSpline(np.pad(knots, 3, mode="edge"), np.tri(count + 1, count, -1), 3)
        values = np.clip(state.filled(table, self.column), knots[0], knots[-1])
        return Numbers(steps(values).T, scaled=False)
