"""The saved model: all that it takes to score a raw file. model.json is data only, and runs no code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pipeline.arrays import Floats
from pipeline.config.check import check
from pipeline.data.column import Column
from pipeline.data.dataset import Schema
from pipeline.data.table import Table
from pipeline.errors import InputError
from pipeline.features.feature import Feature, Learned
from pipeline.features.prepare import FittedStep, apply_steps
from pipeline.features.scorer import Scorer
from pipeline.features.steps import Step
from pipeline.features.terms import Term
from pipeline.options import State, as_written
from pipeline.runs.record import FORMAT, damaged, read_json


@dataclass(frozen=True)
class Model:
    schema: Schema
    steps: list[FittedStep]
    scorer: Scorer
    averages: list[Floats]  # each feature's mean push over the training rows
    threshold: float

    def prepare(self, raw: Table) -> Table:
        return apply_steps(self.steps, raw)

    def logits(self, raw: Table) -> Floats:
        return self.scorer.logits(self.prepare(raw))

    def to_json(self) -> bytes:
        features = [
            _Feature(
                as_written(feature.term), feature.learned, weights.ravel().tolist(), average.ravel().tolist()
            )
            for feature, weights, average in zip(
                self.scorer.features, self.scorer.weights, self.averages, strict=True
            )
        ]
        steps = [_Step(as_written(step), state) for step, state in self.steps]
        stored = _Model(
            FORMAT, self.schema, steps, features, self.scorer.bias.ravel().tolist(), self.threshold
        )
        return msgspec.json.encode(stored, enc_hook=_column_out)


class _Step(State, frozen=True):
    step: Any
    state: Any


class _Feature(State, frozen=True):
    term: Any
    learned: Learned
    weights: list[float]
    average: list[float]


class _Model(State, frozen=True):
    format: int
    schema: Schema
    steps: list[_Step]
    features: list[_Feature]
    bias: list[float]
    threshold: float


def read_model(path: Path) -> Model:
    stored = read_json(path, _Model, dec_hook=_column_in)
    try:
        outputs = () if len(stored.schema.classes) == 2 else (len(stored.schema.classes),)
        steps = [(check(entry.step, Step), entry.state) for entry in stored.steps]
        fitted = [
            FittedStep(step, msgspec.convert(state, step.state, dec_hook=_column_in)) for step, state in steps
        ]
        features = [Feature(check(entry.term, Term), entry.learned) for entry in stored.features]
        weights = [
            np.reshape(entry.weights, (*outputs, feature.cells + 1, len(feature.number_names())))
            for feature, entry in zip(features, stored.features, strict=True)
        ]
        averages = [np.reshape(entry.average, outputs) for entry in stored.features]
        model = Model(
            stored.schema,
            fitted,
            Scorer(features, weights, np.reshape(stored.bias, outputs)),
            averages,
            stored.threshold,
        )
        # One row of missing values goes through every part, and shows whether the parts agree.
        blank = {name: Column.of([None], known.kind) for name, known in stored.schema.types.items()}
        if not (0 < model.threshold < 1 and np.isfinite(model.logits(Table({**blank}, 1))).all()):
            raise InputError("its numbers are out of range")
    except (ValueError, TypeError, LookupError, msgspec.ValidationError) as error:
        raise damaged(path, error) from None
    return model


def _column_out(column: Column) -> dict[str, list[Any]]:
    return {column.kind: column.to_list()}


def _column_in(kind: type, stored: Any) -> Column:
    match stored:
        case {"text": list(values)}:
            return Column.of(values, "text")
        case {"number": list(values)}:
            return Column.of(values, "number")
        case {"flag": list(values)}:
            return Column.of(values, "flag")
    raise ValueError("expected a column")
