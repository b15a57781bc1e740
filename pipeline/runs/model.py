"""The trained model: all that it takes to predict from raw rows."""

from dataclasses import dataclass

import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.dataset import Schema
from pipeline.data.predictions import Predictions
from pipeline.data.target import Target
from pipeline.features.prepare import FittedStep, apply_steps
from pipeline.metrics.decision import Rule
from pipeline.runs.predictor import Blend, Predictor


@dataclass(frozen=True)
class Model:
    """A raw table is one as `schema.read` gives it: typed, but before the steps."""

    schema: Schema
    steps: list[FittedStep]
    predictor: Predictor | Blend
    rule: Rule

    @property
    def target(self) -> Target:
        return self.schema.target

    @property
    def columns(self) -> list[str]:
        """The raw columns that it reads."""
        return list(self.schema.types)

    def prepare(self, raw: pd.DataFrame) -> pd.DataFrame:
        return apply_steps(self.steps, raw.reset_index(drop=True))

    def logits(self, raw: pd.DataFrame) -> Floats:
        return self.predictor.logits(self.prepare(raw))

    def predict(self, raw: pd.DataFrame) -> Predictions:
        return self.decide(self.logits(raw))

    def decide(self, logits: Floats) -> Predictions:
        return self.rule.apply(self.target.family, logits)

    def expected(self, raw: pd.DataFrame) -> Floats:
        return self.expected_at(self.logits(raw))

    def expected_at(self, logits: Floats) -> Floats:
        """Each class's probability, as (classes, rows); or amounts in the target's units, as (1, rows)."""
        return self.target.amounts(self.target.family.probabilities(logits))
