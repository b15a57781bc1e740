"""Sort a column's rows into a few groups that can be named: its commonest levels, or bands of its numbers."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Floats, Ints
from pipeline.data.columns import kind_of, numbers, to_list
from pipeline.features.expressions.parse import reference
from pipeline.inspection.wording import MISSING, level_text, power_of_ten, rounded, value_text

OTHER = "(any other)"
RARE = 0.01  # of the rows. Where not every level can be named, one rarer than this is not


class Band(NamedTuple):
    label: str  # such as "female", or "over 20 to 28"
    condition: str | None  # an expression that is true of its rows; None for the levels left over


class Banding(NamedTuple):
    """Levels or edges, and not both. The last two bands are for other levels and for missing values."""

    name: str
    levels: list[Any]
    edges: list[float]

    @property
    def bands(self) -> list[Band]:
        name = reference(self.name)
        own = [Band(level_text(level), f"{name} == {_literal(level)}") for level in self.levels]
        if self.edges:
            first, last = self.edges[0], self.edges[-1]
            own = [
                Band(f"{value_text(first)} or less", f"{name} <= {_literal(first)}"),
                *(
                    Band(
                        f"over {value_text(low)} to {value_text(high)}",
                        f"{_literal(low)} < {name} <= {_literal(high)}",
                    )
                    for low, high in pairwise(self.edges)
                ),
                Band(f"over {value_text(last)}", f"{name} > {_literal(last)}"),
            ]
        return [*own, Band(OTHER, None), Band(MISSING, f"is_missing({name})")]

    def codes(self, column: pd.Series) -> Ints:
        """Each row's place among the bands."""
        other = len(self.edges) + 1 if self.edges else len(self.levels)
        if self.edges:
            places = np.searchsorted(self.edges, numbers(column))
        else:
            codes, distinct = pd.factorize(column)
            found = pd.Index(self.levels, dtype=object).get_indexer(pd.Index(distinct.tolist(), dtype=object))
            places = np.append(np.where(found < 0, other, found), other)[codes]
        return np.where(column.isna(), other + 1, places)


def level_shares(column: pd.Series, weights: Floats) -> tuple[pd.Series, Floats]:
    """The distinct values, commonest first, and each one's share of the rows that have a value."""
    codes, distinct = pd.factorize(column)
    totals = np.bincount(codes + 1, weights, len(distinct) + 1)[1:]
    order = np.argsort(-totals, kind="stable")
    return pd.Series(distinct.take(order)), totals[order] / (totals.sum() or 1)


def quantiles(column: pd.Series, weights: Floats, shares: Any) -> Floats:
    """Values that the column has, of which there must be one."""
    values = numbers(column)
    present = ~np.isnan(values)
    return np.asarray(np.quantile(values[present], shares, weights=weights[present], method="inverted_cdf"))


def banding(name: str, column: pd.Series, weights: Floats, levels: int, bands: int) -> Banding:
    """A number with more than so many `levels` is cut into `bands` of about equal size."""
    distinct, shares = level_shares(column, weights)
    if kind_of(column) != "number" or len(distinct) <= levels:
        common = shares * np.average(column.notna(), weights=weights) >= RARE
        named = levels if len(distinct) <= levels else min(levels, int(common.sum()))
        return Banding(name, sorted(to_list(distinct[:named])), [])
    lowest, highest = float(distinct.min()), float(distinct.max())
    if distinct[0] == lowest and shares[0] > 1 / bands:  # an amount that is often 0: that is a band by itself
        above = np.where(numbers(column) > lowest, weights, 0)
        cuts = np.append(lowest, quantiles(column, above, np.arange(1, bands - 1) / (bands - 1)))
    else:
        cuts = quantiles(column, weights, np.arange(1, bands) / bands)
    cuts = np.unique(cuts)
    narrowest = np.diff(np.unique([lowest, *cuts, highest])).min()
    edges = np.where(cuts == lowest, lowest, rounded(cuts, power_of_ten(narrowest / 10)))
    return Banding(name, [], [float(edge) for edge in edges if lowest <= edge < highest] or [lowest])


def _literal(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else repr(value)
