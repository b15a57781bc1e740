"""The metrics for amounts. Choosing one makes the task a regression."""

import numpy as np

from pipeline.data.predictions import Predictions
from pipeline.metrics.metric import mean, metric
from pipeline.model.outcomes import Outcomes


@metric("RMSE", "amounts", greater_is_better=False)
def rmse(predictions: Predictions, outcomes: Outcomes) -> float:
    """The typical size of an error, in the target's units, with large errors counting most."""
    return float(np.sqrt(mean((predictions.decided - outcomes.values) ** 2, outcomes)))


@metric("RMSLE", "log amounts", greater_is_better=False)
def rmsle(predictions: Predictions, outcomes: Outcomes) -> float:
    """The typical error as a share of the amount: 0.1 is about 10%.

    The model's values are log(1 + amount) already, and no amount below 0 is ever submitted.
    """
    return float(np.sqrt(mean((np.maximum(predictions.decided, 0) - outcomes.values) ** 2, outcomes)))


@metric("MAE", "median amounts", greater_is_better=False)
def mae(predictions: Predictions, outcomes: Outcomes) -> float:
    """The average size of an error, in the target's units."""
    return mean(np.abs(predictions.decided - outcomes.values), outcomes)


@metric("R2", "amounts")
def r2(predictions: Predictions, outcomes: Outcomes) -> float:
    """The share of the target's variance that the model explains."""
    if np.ptp(outcomes.values) == 0:
        return np.nan
    variance = mean((outcomes.values - mean(outcomes.values, outcomes)) ** 2, outcomes)
    return 1 - rmse(predictions, outcomes) ** 2 / variance
