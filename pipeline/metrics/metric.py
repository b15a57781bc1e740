"""What every metric is. Row weights count in all of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pipeline.arrays import Floats
from pipeline.data.names import plain_name
from pipeline.data.predictions import Predictions
from pipeline.data.target import Task
from pipeline.errors import InputError, quoted, suggest
from pipeline.model.outcomes import Outcomes

Score = Callable[[Predictions, Outcomes], float]
OfConfusion = Callable[[Floats], Floats]
Scored = Literal["labels", "ranks", "probabilities", "amounts", "log amounts", "median amounts"]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    meaning: str  # in a few words, for a learner
    score: Score  # NaN where it is undefined
    scores: Scored  # what it compares with the outcomes
    greater_is_better: bool = True
    of_confusion: OfConfusion | None = None  # if it has this form, a decision rule can be learned for it
    tuned: bool = False  # the likeliest class suits it badly, so by default that rule is learned
    ordered: bool = False  # it counts how far a label is from the true one
    top: int = 1  # the labels that a submission gives each row

    @property
    def task(self) -> Task:
        return "classes" if self.scores in ("labels", "ranks", "probabilities") else self.scores

    @property
    def loss(self) -> "Metric":
        """What the model itself minimises. It is steadier than most metrics."""
        return METRICS[_USUAL[self.task][0]]

    @property
    def reported(self) -> list["Metric"]:
        """The metrics that a run records when this one is the competition's."""
        usual = _USUAL[self.task]
        return [METRICS[name] for name in usual] + [self] * (self.name not in usual)


METRICS: dict[str, Metric] = {}
_USUAL: dict[Task, list[str]] = {  # the loss first
    "classes": ["log_loss", "accuracy", "auc", "f1"],
    "amounts": ["rmse", "mae", "r2"],
    "log amounts": ["rmsle"],
    "median amounts": ["mae", "rmse", "r2"],
}


def metric(title: str, scores: Scored, **traits: Any) -> Callable[[Score], Score]:
    """Register a function under its own name. The first line of its docstring is its meaning."""

    def register(score: Score) -> Score:
        meaning = (score.__doc__ or "").partition("\n")[0]
        METRICS[score.__name__] = Metric(score.__name__, title, meaning, score, scores, **traits)
        return score

    return register


def metric_named(name: str) -> Metric:
    """Letter case and spacing do not matter."""
    plain = plain_name(name.replace("-", "")).rstrip(".")
    for known, found in METRICS.items():
        if plain_name(known) == plain:
            return found
    if (top := re.fullmatch(r"map@([1-9]\d?)", plain)) is not None:
        return _mean_average_precision(int(top[1]))
    if "gini" in plain:
        raise InputError("the normalised Gini coefficient is 2 * AUC - 1, and ranks models alike. Use auc.")
    raise InputError(f"no metric {quoted(name)}. {suggest(name, metric_names())}")


def metric_names() -> list[str]:
    return [*METRICS, "map@3"]


@cache
def _mean_average_precision(top: int) -> Metric:
    """With one true label, a row scores 1 / its rank if that is among the first `top`."""

    def score(predictions: Predictions, outcomes: Outcomes) -> float:
        found = predictions.ranking[:top] == outcomes.values
        return mean(1 / np.arange(1, len(found) + 1) @ found, outcomes)

    meaning = f"How early the true label comes among {top} guesses: 1 for the first, 1/2 for the second."
    return Metric(f"map@{top}", f"MAP@{top}", meaning, score, "ranks", top=top)


def mean(values: NDArray[Any], outcomes: Outcomes) -> float:
    return float(np.average(values, weights=outcomes.weights))
