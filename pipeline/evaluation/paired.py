"""Is a difference in score more than noise? docs/comparing.md gives the method."""

import math
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Ints
from pipeline.data.predictions import Predictions
from pipeline.errors import InputError
from pipeline.evaluation.folds import assign_folds
from pipeline.evaluation.scores import Scores, variance
from pipeline.metrics import Metric, metric_named
from pipeline.model.outcomes import Outcomes

LEVEL = 0.05  # of the two-sided test
NEGLIGIBLE = 2e-6  # of a score: solvers differ by as much
JACKKNIFE_PARTS = 30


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
    return _t_test(metric, old, new, error, len(pairs) - 1)


def paired_test_on_rows(
    before: Predictions, after: Predictions, outcomes: Outcomes, metric: Metric
) -> PairedTest:
    """For two models that were each fitted once, on other rows than these. The standard error is the
    jackknife's, from the scores without each part of the rows in turn, and so suits any metric."""
    parts = assign_folds(outcomes, JACKKNIFE_PARTS, np.random.default_rng(0))
    samples = [np.flatnonzero(parts != part) for part in np.unique(parts)]

    def difference_in(metric: Metric) -> Difference:
        def scores(rows: Ints) -> list[float]:
            return [metric.score(each.take(rows), outcomes.take(rows)) for each in (before, after)]

        old, new = scores(np.arange(len(parts)))
        changes = np.diff([scores(rows) for rows in samples])
        return _t_test(metric, old, new, float(changes.std()) * math.sqrt(len(samples) - 1), len(samples) - 1)

    loss, own = difference_in(metric.loss), difference_in(metric)
    return PairedTest(loss, loss if math.isnan(own.p) else own)


def _t_test(metric: Metric, old: float, new: float, error: float, freedom: int) -> Difference:
    from scipy.special import stdtr, stdtrit  # Student's t. A run with nothing to compare need not load it

    t = (new - old) / max(error, NEGLIGIBLE * abs(old), 1e-300)
    reach, p = float(stdtrit(freedom, 1 - LEVEL / 2)) * error, 2 * float(stdtr(freedom, -abs(t)))
    return Difference(metric.name, old, new, new - old - reach, new - old + reach, t, p)
