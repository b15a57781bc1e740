"""Is a difference in score more than noise? docs/comparing.md gives the method."""

import math
from typing import NamedTuple

from pipeline.errors import InputError
from pipeline.evaluation.scores import Scores, variance
from pipeline.metrics import Metric, metric_named

LEVEL = 0.05  # of the two-sided test
NEGLIGIBLE = 2e-6  # of a score: solvers differ by as much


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
    def is_gain(self) -> bool:
        return (self.change > 0) == metric_named(self.metric).greater_is_better

    @property
    def verdict(self) -> str:
        if self.p >= LEVEL:
            return "within noise"
        return "better" if self.is_gain else "worse"

    @property
    def evidence(self) -> str:
        return next(
            word
            for word, p in (("strong", 0.01), ("fair", 0.05), ("weak", 0.2), ("no", math.inf))
            if self.p < p
        )

    def summary(self) -> dict[str, object]:
        return {**self._asdict(), "change": self.change}


class PairedTest(NamedTuple):
    """The competition's metric decides if it moves beyond noise. Otherwise the steadier loss does.

    Each of the two calls noise better half of LEVEL of the time, so together they do at most LEVEL.
    """

    loss: Difference
    metric: Difference

    @property
    def decisive(self) -> Difference:
        return self.metric if self.metric.p < LEVEL else self.loss

    @property
    def verdict(self) -> str:
        return self.decisive.verdict

    def summary(self) -> dict[str, object]:
        differences = {self.loss.metric: self.loss.summary(), "metric": self.metric.summary()}
        return {**differences, "decided_by": self.decisive.metric}


def paired_test(before: Scores, after: Scores, metric: Metric) -> PairedTest:
    loss = difference(before, after, metric.loss)
    if loss is None:
        raise InputError("too few folds have a score to compare. Use fewer folds, or more rows.")
    return PairedTest(loss, difference(before, after, metric) or loss)


def difference(before: Scores, after: Scores, metric: Metric) -> Difference | None:
    """Nadeau and Bengio's corrected t-test. Folds share most of their training rows, so their differences
    are far from independent: the mean's variance is not s^2 / n but s^2 (1 / n + 1 / (folds - 1))."""
    from scipy.special import stdtr, stdtrit  # Student's t. A run with nothing to compare need not load it

    if metric.name not in before.by_fold or metric.name not in after.by_fold:
        return None
    pairs = [
        (a, b)
        for a, b in zip(before.by_fold[metric.name], after.by_fold[metric.name], strict=True)
        if a is not None and b is not None
    ]
    if len(pairs) < 2:
        return None
    old, new = (math.fsum(side) / len(pairs) for side in zip(*pairs, strict=True))
    error = math.sqrt(variance([b - a for a, b in pairs]) * (1 / len(pairs) + 1 / (before.folds - 1)))
    t, freedom = (new - old) / max(error, NEGLIGIBLE * abs(old), 1e-300), len(pairs) - 1
    reach, p = float(stdtrit(freedom, 1 - LEVEL / 2)) * error, 2 * float(stdtr(freedom, -abs(t)))
    return Difference(metric.name, old, new, new - old - reach, new - old + reach, t, p)
