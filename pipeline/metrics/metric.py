"""What every metric is. Row weights count in all of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pipeline.data.names import plain_name
from pipeline.data.predictions import Predictions
from pipeline.errors import InputError, quoted, suggest
from pipeline.model.outcomes import Outcomes

Score = Callable[[Predictions, Outcomes], float]
Scored = Literal["labels", "probabilities"]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    meaning: str  # in a few words, for a learner
    score: Score  # NaN where it is undefined
    scores: Scored  # what a submission must hold
    greater_is_better: bool = True

    @property
    def loss(self) -> "Metric":
        """What the model itself minimises. It is steadier than most metrics."""
        return METRICS["log_loss"]

    @property
    def reported(self) -> list["Metric"]:
        """The metrics that a run records when this one is the competition's."""
        usual = ["accuracy", "log_loss", "auc", "f1"]
        return [METRICS[name] for name in usual] + [self] * (self.name not in usual)


METRICS: dict[str, Metric] = {}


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
