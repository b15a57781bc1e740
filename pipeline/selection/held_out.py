"""Score the start and the result on the rows that chose nothing."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pipeline.arrays import Ints
from pipeline.data.predictions import Predictions
from pipeline.evaluation.paired import PairedTest, paired_test_on_rows
from pipeline.evaluation.study import Study
from pipeline.evaluation.validate import predict_fold


@dataclass(frozen=True)
class HeldOut:
    start: Study
    choosing: Ints
    reserved: Ints

    @cached_property
    def before(self) -> list[Predictions]:
        """With no features, and with the start's."""
        subsets = [range(0), range(len(self.start.config.terms))]
        return [fold.predictions for fold in predict_fold(self.start, self.choosing, self.reserved, subsets)]

    def seconds_to_score_start(self) -> float:
        began = time.monotonic()
        _ = self.before
        return time.monotonic() - began

    def compare(self, found: Study) -> tuple[dict[str, Any], PairedTest]:
        """The three sets of scores, and the test of the result against the start."""
        baseline, start = self.before
        after = start
        if found is not self.start:
            (fold,) = predict_fold(found, self.choosing, self.reserved, [range(len(found.config.terms))])
            after = fold.predictions
        metric, outcomes = found.config.metric, found.outcomes.take(self.reserved)

        def scores(predictions: Predictions) -> dict[str, float | None]:
            values = {each.name: each.score(predictions, outcomes) for each in (metric.loss, metric)}
            return {name: None if np.isnan(value) else value for name, value in values.items()}

        each = {"baseline": scores(baseline), "start": scores(start), "found": scores(after)}
        summary = {"rows": len(self.reserved), "metric": metric.name, **each}
        return summary, paired_test_on_rows(start, after, outcomes, metric)
