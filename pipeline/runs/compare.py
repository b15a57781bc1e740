"""Did the edit help?"""

from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pipeline.arrays import Ints
from pipeline.errors import InputError, listed
from pipeline.evaluation.paired import Difference, PairedTest, paired_test
from pipeline.evaluation.scores import Scores
from pipeline.evaluation.validate import rescore
from pipeline.metrics import metric_named
from pipeline.runs.changes import changes
from pipeline.runs.record import Record

if TYPE_CHECKING:
    from pipeline.runs.run import Run


class Comparison(NamedTuple):
    before: str
    after: str
    changes: list[str]
    test: PairedTest
    verdict: str | None
    advice: str | None
    corrected: int | None  # training rows that were wrong out of fold, and are right now
    newly_wrong: int | None
    test_rows: int | None
    test_differences: int | None

    @property
    def log_loss(self) -> Difference:
        """For amounts, the RMSE or RMSLE."""
        return self.test.loss

    @property
    def metric(self) -> Difference:
        return self.test.metric

    @property
    def decided_by(self) -> str | None:
        return self.verdict and self.test.decisive.metric

    def __repr__(self) -> str:
        """As a notebook shows it."""
        title = metric_named(self.test.decisive.metric).title
        lines = [f"{self.verdict}, by {title}" if self.verdict else "no verdict"]
        for each in dict.fromkeys([self.metric, self.log_loss]):
            scores = f"{each.before:.5g} to {each.after:.5g}"
            change = f"{each.change:+.3g}, 95% interval {each.low:+.3g} to {each.high:+.3g}"
            lines.append(f"{metric_named(each.metric).title}: {scores} ({change})")
        lines.append(
            f"from run {self.before} to run {self.after}: {listed(self.changes) or 'the same config'}"
        )
        return "\n".join([*lines, *filter(None, [self.advice])])

    def summary(self) -> dict[str, Any]:
        found = {name: value for name, value in self._asdict().items() if name != "test"}
        evidence = self.verdict and self.test.decisive.evidence
        return {**found, **self.test.summary(), "decided_by": self.decided_by, "evidence": evidence}


def compare(before: "Run", after: "Run") -> Comparison:
    old, new = paired_scores(before.record, after.record, "compare")
    advice, can_decide = None, True
    if old.optimistic or new.optimistic:
        reserved = _reserved_rows(before, after)
        if reserved is None:
            advice, can_decide = "These rows chose the features, so they cannot judge them.", False
        else:
            old, new = (_scores_on(reserved, run) for run in (before, after))
            advice = f"These figures are from the {len(reserved):,} rows that the search did not see."
    pairs = ((before, old), (after, new))
    unconverged = [run for run, scores in pairs if not (run.converged and scores.converged)]
    configs = before.record.config, after.record.config
    if unconverged and any(configs[0].get(key) != configs[1].get(key) for key in ("features", "prepare")):
        advice, can_decide = no_verdict_advice([run.config.model.solver for run in unconverged]), False
    test = paired_test(old, new, after.config.metric)
    return Comparison(
        before.id,
        after.id,
        _changes(before.record, after.record),
        test,
        test.verdict if can_decide else None,
        advice,
        *_changed_training_rows(before, after),
        *_changed_test_rows(before, after),
    )


def _changes(before: Record, after: Record) -> list[str]:
    """A blend is no edit of a config."""
    if not (before.members or after.members):
        return changes(before.config, after.config)
    was, now = (
        f"blend of {listed(record.members)}" if record.members else record.config_path or f"run {record.id}"
        for record in (before, after)
    )
    return [f"{was} -> {now}"]


def _reserved_rows(*runs: "Run") -> Ints | None:
    """The rows that no search of these runs chose by, if each says which."""
    each = [run.arrays.get("reserved") for run in runs if run.config.validation.optimistic]
    known = [rows for rows in each if rows is not None]
    return reduce(np.intersect1d, known) if len(known) == len(each) else None


def _scores_on(rows: Ints, run: "Run") -> Scores:
    assert run.record.scores and run.predictions
    return rescore(run.record.scores, run.predictions, run.outcomes, run.arrays["folds"], rows)


def no_verdict_advice(solvers: list[str]) -> str:
    remedy = "Set solver: auto" if {"gradient_descent", "lbfgs"} & set(solvers) else "Set l2: 1"
    return f"A fit that has not converged cannot judge a feature. {remedy}, with and without the feature."


def paired_scores(before: Record, after: Record, purpose: str) -> tuple[Scores, Scores]:
    if before.scores is None or after.scores is None:
        raise InputError(
            f"run {after.id if before.scores else before.id} has no validation scores to {purpose}. "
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
