"""Is a difference in score more than noise? docs/comparing.md gives the method."""

import math
from typing import NamedTuple

from pipeline.evaluation.scores import Scores, variance
from pipeline.metrics import Metric, metric_named

NEGLIGIBLE = 1e-6  # of log loss: solvers differ by as much


class Difference(NamedTuple):
    """After less before, with its 95% interval."""

    metric: str
    before: float
    after: float
    low: float
    high: float
    t: float
    p: float

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def verdict(self) -> str:
        if self.p >= 0.05:
            return "within noise"
        return "better" if (self.change > 0) == metric_named(self.metric).greater_is_better else "worse"

    @property
    def evidence(self) -> str:
        return next(
            word
            for word, p in (("strong", 0.01), ("fair", 0.05), ("weak", 0.2), ("no", math.inf))
            if self.p < p
        )

    def summary(self) -> dict[str, object]:
        return {**self._asdict(), "change": self.change}


def difference(before: Scores, after: Scores, metric: Metric) -> Difference | None:
    """Nadeau and Bengio's corrected t-test. Folds share most of their training rows, so their differences
    are far from independent: the variance of the mean is not s^2 / n but s^2 (1 / n + validation rows / training rows)."""
    pairs = [
        (a, b)
        for a, b in zip(before.by_fold[metric.name], after.by_fold[metric.name], strict=True)
        if a is not None and b is not None
    ]
    if len(pairs) < 2:
        return None
    old, new = (math.fsum(side) / len(pairs) for side in zip(*pairs, strict=True))
    error = math.sqrt(variance([b - a for a, b in pairs]) * (1 / len(pairs) + 1 / (before.folds - 1)))
    t, freedom = (new - old) / max(error, NEGLIGIBLE), len(pairs) - 1
    reach = critical_t(freedom) * error
    return Difference(metric.name, old, new, new - old - reach, new - old + reach, t, two_tails(t, freedom))


def two_tails(t: float, freedom: int) -> float:
    """The chance that Student's t lands further from 0 than this (Abramowitz and Stegun, 26.7.3 and 4).

    SciPy has it too, but importing that would add a third to the time of a run.
    """
    angle = math.atan(abs(t) / math.sqrt(freedom))
    odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    inside = math.sin(angle) * total
    return max(0.0, 1 - ((angle + inside) * 2 / math.pi if odd else inside))


def critical_t(freedom: int) -> float:
    low, high = 1.0, 13.0
    while high - low > 1e-9:
        middle = (low + high) / 2
        low, high = (middle, high) if two_tails(middle, freedom) > 0.05 else (low, middle)
    return low
