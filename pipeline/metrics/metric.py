"""What every metric is. Row weights count in all of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pipeline.data.names import plain_name
from pipeline.data.predictions import Predictions
from pipeline.data.target import Task
from pipeline.errors import InputError, quoted, suggest
from pipeline.model.outcomes import Outcomes

Score = Callable[[Predictions, Outcomes], float]
Scored = Literal["labels", "probabilities", "amounts", "log amounts"]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    meaning: str  # in a few words, for a learner
    score: Score  # NaN where it is undefined
    scores: Scored  # what it compares with the outcomes
    greater_is_better: bool = True

    @property
    def task(self) -> Task:
        return self.scores if self.scores in ("amounts", "log amounts") else "classes"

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
    raise InputError(f"no metric {quoted(name)}. {suggest(name, METRICS)}")


def mean(values: NDArray[Any], outcomes: Outcomes) -> float:
    return float(np.average(values, weights=outcomes.weights))
