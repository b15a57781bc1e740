"""The headline scores, each with its meaning and the score of a model that knows nothing."""

from typing import NamedTuple

import numpy as np

from pipeline.inspection.wording import amount
from pipeline.metrics import Metric, metric_named
from pipeline.metrics.decision import Rule
from pipeline.runs.run import Run


class Score(NamedTuple):
    title: str
    value: str
    error: str | None  # the standard error
    baseline: str
    meaning: str


def headline(run: Run) -> list[Score]:
    """The config's own metric comes first. With validation off, they are scores of the training rows."""
    outcomes, scores, train = run.outcomes, run.record.scores, run.record.train
    guess = Rule().apply(outcomes.family, outcomes.baseline()[..., None] + np.zeros(len(outcomes.values)))

    def score(metric: Metric, value: float, error: float | None, prefix: str = "") -> Score:
        meaning = f"{metric.meaning} {'Higher' if metric.greater_is_better else 'Lower'} is better."
        baseline = _text(metric.score(guess, outcomes))
        return Score(prefix + metric.title, _text(value), _text(error) if error else None, baseline, meaning)

    if scores is None:
        loss = run.config.metric.loss
        if train.accuracy is None:
            return [score(loss, train.loss, None, "training ")]
        trained = [(metric_named("accuracy"), train.accuracy), (loss, train.loss)]
        return [score(metric, value, None, "training ") for metric, value in trained]
    means = {
        name: scores.mean(name) for name in sorted(scores.by_fold, key=lambda name: name != scores.metric)
    }
    return [
        score(metric_named(name), mean, scores.std_error(name))
        for name, mean in means.items()
        if mean is not None
    ]


def _text(score: float) -> str:
    return f"{round(score, 3) + 0.0:.3f}" if abs(score) < 10 else amount(score, 4)
