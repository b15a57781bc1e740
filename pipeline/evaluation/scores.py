"""Fold scores and their summary. No NumPy here: `runs` lists these, and should start at once."""

import math

from pipeline.options import State


class Scores(State, frozen=True):
    metric: str
    folds: int
    by_fold: dict[str, list[float | None]]  # each metric, repeat after repeat; None where a fold has no AUC
    converged: bool  # in every fold
    optimistic: bool = False

    @property
    def repeats(self) -> int:
        return len(self.by_fold[self.metric]) // self.folds

    def mean(self, metric: str | None = None) -> float | None:
        known = [score for score in self.by_fold[metric or self.metric] if score is not None]
        return math.fsum(known) / len(known) if known else None

    def std_error(self, metric: str | None = None) -> float | None:
        """Of one repeat's mean. Repeats use the same rows again, so they do not shrink it."""
        scores = self.by_fold[metric or self.metric]
        repeats = (
            [score for score in scores[start : start + self.folds] if score is not None]
            for start in range(0, len(scores), self.folds)
        )
        squares = [variance(known) / len(known) for known in repeats if len(known) > 1]
        return math.sqrt(math.fsum(squares) / len(squares)) if squares else None

    def summary(self) -> dict[str, object]:
        metrics = {
            name: {"mean": self.mean(name), "std_error": self.std_error(name)} for name in self.by_fold
        }
        rest = {
            "folds": self.folds,
            "repeats": self.repeats,
            "converged": self.converged,
            "optimistic": self.optimistic,
        }
        return {"metric": self.metric, **metrics[self.metric], **rest, "metrics": metrics}


def variance(values: list[float]) -> float:
    mean = math.fsum(values) / len(values)
    return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)
