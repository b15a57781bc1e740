"""Did the edit help?"""

from typing import TYPE_CHECKING, Any, NamedTuple

from pipeline.errors import InputError
from pipeline.evaluation.paired import Difference, difference
from pipeline.evaluation.scores import Scores
from pipeline.runs.changes import changes
from pipeline.runs.record import Record

if TYPE_CHECKING:
    from pipeline.runs.run import Run


class Comparison(NamedTuple):
    before: str
    after: str
    changes: list[str]
    log_loss: Difference
    metric: Difference
    verdict: str | None
    advice: str | None
    corrected: int | None  # training rows that were wrong out of fold, and are right now
    newly_wrong: int | None
    test_rows: int | None
    test_differences: int | None

    def summary(self) -> dict[str, Any]:
        differences = {"log_loss": self.log_loss.summary(), "metric": self.metric.summary()}
        return {**self._asdict(), **differences, "evidence": self.verdict and self.log_loss.evidence}


def compare(before: "Run", after: "Run") -> Comparison:
    old, new = _paired_scores(before.record, after.record)
    metric = after.config.metric
    loss = difference(old, new, metric.loss)
    assert loss is not None
    verdict: str | None = loss.verdict
    advice = None
    unconverged = [
        run for run, scores in ((before, old), (after, new)) if not (run.converged and scores.converged)
    ]
    other_features = any(
        before.record.config.get(key) != after.record.config.get(key) for key in ("features", "prepare")
    )
    if unconverged and other_features:
        verdict, advice = None, no_verdict_advice([run.config.model.solver for run in unconverged])
    elif old.optimistic or new.optimistic:
        advice = "A search chose features on these rows, which flatters its config."
    return Comparison(
        before.id,
        after.id,
        changes(before.record.config, after.record.config),
        loss,
        difference(old, new, metric) or loss,
        verdict,
        advice,
        *_changed_training_rows(before, after),
        *_changed_test_rows(before, after),
    )


def no_verdict_advice(solvers: list[str]) -> str:
    remedy = "Set solver: auto" if {"gradient_descent", "lbfgs"} & set(solvers) else "Set l2: 1"
    return f"A fit that has not converged cannot judge a feature. {remedy}, with and without the feature."


def _paired_scores(before: Record, after: Record) -> tuple[Scores, Scores]:
    if before.scores is None or after.scores is None:
        raise InputError(
            f"run {after.id if before.scores else before.id} has no validation scores to compare. "
            "Run it again with validation on."
        )
    if before.pairing != after.pairing:
        same_data = before.hashes["train"] == after.hashes["train"]
        raise InputError(
            f"runs {before.id} and {after.id} have different "
            f"{'folds, labels or weights' if same_data else 'training data'}, so their scores "
            "cannot be paired. Run both configs with the same data and validation sections."
        )
    return before.scores, after.scores


def _changed_training_rows(before: "Run", after: "Run") -> tuple[int | None, int | None]:
    if not (before.predictions and after.predictions and after.outcomes.family.classes):
        return None, None
    was, now = (found.decided == after.outcomes.values for found in (before.predictions, after.predictions))
    return int((now & ~was).sum()), int((was & ~now).sum())


def _changed_test_rows(before: "Run", after: "Run") -> tuple[int | None, int | None]:
    if (
        after.record.hashes.get("test", "") != before.record.hashes.get("test")
        or not after.outcomes.family.classes
    ):
        return None, None
    differing = after.arrays["test_labels"] != before.arrays["test_labels"]
    return len(differing), int(differing.sum())
