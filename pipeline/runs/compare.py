"""Did the edit help?"""

from typing import Any, NamedTuple

from pipeline.errors import InputError
from pipeline.evaluation.paired import Difference, difference
from pipeline.metrics import metric_named
from pipeline.runs.changes import changes
from pipeline.runs.record import Record


class Comparison(NamedTuple):
    before: str
    after: str
    changes: list[str]
    log_loss: Difference
    metric: Difference
    verdict: str | None
    advice: str | None
    mended: int | None = None  # training rows that were wrong out of fold, and are right now
    broken: int | None = None
    test_rows: int | None = None
    test_differences: int | None = None

    def summary(self) -> dict[str, Any]:
        differences = {"log_loss": self.log_loss.summary(), "metric": self.metric.summary()}
        return {**self._asdict(), **differences, "evidence": self.verdict and self.log_loss.evidence}


def compare_records(before: Record, after: Record) -> Comparison:
    old, new = before.scores, after.scores
    if old is None or new is None:
        raise InputError(
            f"run {after.id if old else before.id} has no validation scores to compare. "
            "Run it again with validation on."
        )
    if before.pairing != after.pairing:
        same_data = before.hashes["train"] == after.hashes["train"]
        raise InputError(
            f"runs {before.id} and {after.id} have different "
            f"{'folds, labels or weights' if same_data else 'training data'}, so their scores "
            "cannot be paired. Run both configs with the same data and validation sections."
        )
    metric = metric_named(new.metric)
    loss = difference(old, new, metric.loss)
    assert loss is not None
    verdict: str | None = loss.verdict
    advice = None
    unsettled = [
        record
        for record in (before, after)
        if not (record.converged and record.scores and record.scores.converged)
    ]
    if unsettled and any(before.config.get(key) != after.config.get(key) for key in ("features", "prepare")):
        verdict, advice = (
            None,
            no_verdict_advice([record.config.get("model", {}).get("solver") for record in unsettled]),
        )
    elif old.optimistic or new.optimistic:
        advice = "A search chose features on these rows, which flatters its config."
    return Comparison(
        before.id,
        after.id,
        changes(before.config, after.config),
        loss,
        difference(old, new, metric) or loss,
        verdict,
        advice,
    )


def no_verdict_advice(solvers: list[str | None]) -> str:
    remedy = "Set solver: auto" if {"gradient_descent", "lbfgs"} & set(solvers) else "Set l2: 1"
    return f"A fit that has not converged cannot judge a feature. {remedy}, with and without the feature."
