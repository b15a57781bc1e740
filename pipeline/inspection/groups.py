"""Find groups of rows that stand out, by one condition on a column or by a pair of them."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pipeline.arrays import Bools, Floats
from pipeline.inspection.bands import Band, banding

LEVELS, BANDS = 8, 4  # for each column
MOST_CONDITIONS = 400  # the work grows with the square of their number
FEWEST_ROWS = 10
MOST_GROUPS = 4
BY_CHANCE = 0.2  # bounds the chance that pure noise shows a group; the bound is loose, by about ten times


class Condition(NamedTuple):
    column: str
    band: Band

    def __str__(self) -> str:
        return f"{self.column} is {self.band.label}"


class Group(NamedTuple):
    conditions: list[Condition]
    members: Bools

    @property
    def columns(self) -> list[str]:
        return [condition.column for condition in self.conditions]

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))


# From the sums of some quantities in each group, (quantities, ...), and in all the rows, (quantities,), to
# the log likelihood ratio for the group being different. The first quantity is 1, so its sum counts rows.
Evidence = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Conditions:
    conditions: list[Condition]
    members: Floats  # (conditions, rows) of 0 and 1
    weights: Floats

    @classmethod
    def of(cls, table: pd.DataFrame, weights: Floats) -> Self:
        """Each band of each column that holds enough rows. Of too many, the first columns' are kept."""
        conditions, members = [], []
        for name in table.columns:
            cut = banding(name, table[name], weights, LEVELS, BANDS)
            codes = cut.codes(table[name])
            for at, (band, rows) in enumerate(zip(cut.bands, np.bincount(codes, weights), strict=False)):
                if band.condition and FEWEST_ROWS <= rows <= weights.sum() - FEWEST_ROWS:
                    conditions.append(Condition(name, band))
                    members.append(codes == at)
            if len(members) >= MOST_CONDITIONS:
                break
        return cls(conditions, np.array(members, np.float32).reshape(len(members), len(table)), weights)

    def only(self, columns: Collection[str]) -> "Conditions":
        kept = [at for at, condition in enumerate(self.conditions) if condition.column in columns]
        return Conditions([self.conditions[at] for at in kept], self.members[kept], self.weights)

    def standing_out(self, quantities: Floats, evidence: Evidence) -> Iterator[Group]:
        """The clearest group first; then the clearest among the rows that are left, and so on.

        The best of n groups of noise reaches an evidence of about log(n), so a group must pass that. There
        are far more pairs than single conditions, so a pair needs more."""
        count = len(self.conditions)
        if not count:
            return
        hurdles = np.where(np.eye(count), math.log(count), math.log(count**2 / 2)) - math.log(BY_CHANCE)
        weighted = np.vstack([self.weights, quantities * self.weights])
        left = np.ones(len(self.weights), bool)
        sums = self._sums_by_pair(weighted, left)
        for _ in range(MOST_GROUPS):
            totals = weighted[:, left].sum(axis=1)
            eligible = (sums[0] >= FEWEST_ROWS) & (sums[0] <= totals[0] / 2)
            if not eligible.any():
                return
            margins = np.full((count, count), -np.inf)
            margins[eligible] = evidence(sums[:, eligible], totals) - hurdles[eligible]
            first, second = np.unravel_index(margins.argmax(), margins.shape)
            if margins[first, second] <= 0:
                return
            members = self.members[first] * self.members[second] > 0
            yield Group([self.conditions[at] for at in sorted({int(first), int(second)})], members)
            sums = sums - self._sums_by_pair(weighted, members & left)
            left = left & ~members

    def _sums_by_pair(self, weighted: Floats, rows: Bools) -> Floats:
        """(quantities, conditions, conditions). The diagonal is for single conditions."""
        members = self.members[:, rows]
        return np.array([(members * each[rows].astype(np.float32)) @ members.T for each in weighted], float)


def higher_rate(sums: Floats, totals: Floats, least: float) -> Floats:
    """Evidence that something that is 0 or 1 is 1 more often in the group than outside it, and more
    often than `least`."""

    def log_likelihood(rows: Floats, hits: Floats) -> Floats:
        rate = np.clip(hits / rows, 1e-12, 1 - 1e-12)
        return np.asarray(hits * np.log(rate) + (rows - hits) * np.log1p(-rate))

    apart = log_likelihood(*sums) + log_likelihood(*(totals[:, None] - sums))
    return np.where(sums[1] / sums[0] > max(totals[1] / totals[0], least), apart - log_likelihood(*totals), 0)


def shifted_mean(sums: Floats, totals: Floats) -> Floats:
    """Evidence that residuals do not average 0 in the group: the score test for a term that marks it.

    The quantities are the residual, its square, and the variance that the model expects of it. The larger
    variance counts, so that neither one wild row nor a run of easy ones is taken for a pattern."""
    _, residuals, squares, variances = sums
    return np.asarray(residuals**2 / np.maximum(np.maximum(squares, variances), 1e-12) / 2)
