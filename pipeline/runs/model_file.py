"""model.json. It is data only, and runs no code."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from pipeline.config.check import check
from pipeline.data.columns import column_of, kind_of, table_of, to_list
from pipeline.data.dataset import Schema
from pipeline.errors import InputError
from pipeline.features.feature import Feature
from pipeline.features.keys import key_index
from pipeline.features.linear import Linear
from pipeline.features.prepare import FittedStep
from pipeline.features.steps import Step
from pipeline.features.terms import Term
from pipeline.features.trees.boosting import Ensemble, NoLightGBM
from pipeline.features.trees.inputs import places
from pipeline.features.trees.predictor import Trees
from pipeline.features.trees.stored import StoredBooster, open_booster, store_booster
from pipeline.metrics.decision import Rule
from pipeline.model.family import Family
from pipeline.options import State, as_written
from pipeline.runs.model import Model
from pipeline.runs.predictor import Blend, Member, Predictor
from pipeline.runs.record import FORMAT, damaged, read_json


class _Step(State, frozen=True):
    step: Any
    state: Any


class _Feature(State, frozen=True):
    term: Any
    states: list[Any]
    keys: list[pd.Series]
    counts: list[int]


class _Weighted(_Feature, frozen=True):
    weights: list[float]
    average: list[float]


class _Linear(State, frozen=True, tag_field="kind", tag="linear"):
    features: list[_Weighted]
    bias: list[float]


class _Trees(State, frozen=True, tag_field="kind", tag="trees"):
    features: list[_Feature]
    bias: list[float]
    scale: float
    boosters: list[StoredBooster]


class _Member(State, frozen=True):
    weight: float
    steps: list[_Step]
    predictor: _Linear | _Trees


class _Blend(State, frozen=True, tag_field="kind", tag="blend"):
    members: list[_Member]


class _Model(State, frozen=True):
    format: int
    schema: Schema
    steps: list[_Step]
    predictor: _Linear | _Trees | _Blend
    rule: Rule


def to_json(model: Model) -> bytes:
    predictor = (
        _store_blend(model.predictor) if isinstance(model.predictor, Blend) else _store(model.predictor)
    )
    stored = _Model(FORMAT, model.schema, _store_steps(model.steps), predictor, model.rule)
    return msgspec.json.encode(stored, enc_hook=_pandas_out)


def step_json(step: FittedStep) -> bytes:
    """The same for two steps that do the same, and have learned the same."""
    return msgspec.json.encode(_store_steps([step]), enc_hook=_pandas_out)


def read_model(path: Path) -> Model:
    stored = read_json(path, _Model, dec_hook=_pandas_in)
    try:
        found, family = stored.predictor, stored.schema.target.family
        predictor = _open_blend(found, family) if isinstance(found, _Blend) else _open(found, family)
        model = Model(stored.schema, _open_steps(stored.steps), predictor, stored.rule)
        # One row of missing values goes through every part, and shows whether the parts agree.
        blank = {name: column_of([None], known.kind) for name, known in stored.schema.types.items()}
        if not (0 < model.rule.threshold < 1 and np.isfinite(model.predict(table_of(blank, 1)).logits).all()):
            raise InputError("its numbers are out of range")
    except NoLightGBM:
        raise
    except (ValueError, TypeError, LookupError, msgspec.ValidationError) as error:
        raise damaged(path, error) from None
    return model


def _store_steps(steps: list[FittedStep]) -> list[_Step]:
    return [_Step(as_written(step), state) for step, state in steps]


def _open_steps(stored: list[_Step]) -> list[FittedStep]:
    steps = [check(entry.step, Step) for entry in stored]
    return [FittedStep(step, _typed(entry.state, step)) for step, entry in zip(steps, stored, strict=True)]


def _store_blend(blend: Blend) -> _Blend:
    return _Blend([_Member(weight, _store_steps(steps), _store(own)) for weight, steps, own in blend.members])


def _open_blend(stored: _Blend, family: Family) -> Blend:
    weights = [member.weight for member in stored.members]
    if not np.isclose(sum(weights), 1) or min(weights) < 0:
        raise ValueError("its members' weights do not add up to 1")
    return Blend(
        [
            Member(each.weight, _open_steps(each.steps), _open(each.predictor, family))
            for each in stored.members
        ]
    )


def _store(predictor: Predictor) -> _Linear | _Trees:
    if isinstance(predictor, Trees):
        features, ensemble = [_Feature(*_fields(each)) for each in predictor.features], predictor.ensemble
        boosters = [store_booster(booster) for booster in ensemble.boosters]
        return _Trees(features, ensemble.bias.ravel().tolist(), ensemble.scale, boosters)
    assert isinstance(predictor, Linear)
    weighted = [
        _Weighted(*_fields(feature), weights.ravel().tolist(), average.ravel().tolist())
        for feature, weights, average in zip(
            predictor.features, predictor.weights, predictor.averages, strict=True
        )
    ]
    return _Linear(weighted, predictor.bias.ravel().tolist())


def _open(stored: _Linear | _Trees, family: Family) -> Predictor:
    features, bias = (
        [_open_feature(entry) for entry in stored.features],
        np.reshape(stored.bias, family.shape),
    )
    if isinstance(stored, _Trees):
        columns = places(features)[-1].stop
        boosters = [open_booster(booster, columns, family.outputs) for booster in stored.boosters]
        return Trees(features, Ensemble(boosters, bias, stored.scale))
    weights = [
        np.reshape(entry.weights, (*family.shape, feature.cells + 1, len(feature.number_names())))
        for entry, feature in zip(stored.features, features, strict=True)
    ]
    averages = [np.reshape(entry.average, family.shape) for entry in stored.features]
    return Linear(features, weights, bias, averages)


def _fields(feature: Feature) -> tuple[Any, list[Any], list[pd.Series], list[int]]:
    return as_written(feature.term), feature.states, feature.keys, feature.counts


def _open_feature(stored: _Feature) -> Feature:
    term = check(stored.term, Term)
    states = [_typed(state, factor) for factor, state in zip(term.factors, stored.states, strict=True)]
    return Feature(term, states, stored.keys, stored.counts)


def _typed(state: Any, owner: Any) -> Any:
    """As the type that its step or factor declares."""
    return msgspec.convert(state, owner.state, dec_hook=_pandas_in)


def _pandas_out(value: pd.Series | pd.DataFrame) -> dict[str, Any]:
    """A column is its kind and values. A table of groups is the columns of its index, and its own."""
    if isinstance(value, pd.Series):
        return {kind_of(value): to_list(value)}
    return {"keys": dict(value.index.to_frame(index=False).items()), "values": dict(value.items())}


def _pandas_in(kind: type, stored: Any) -> pd.Series | pd.DataFrame:
    if kind is pd.Series:
        return _column(stored)
    match stored:
        case {"keys": dict(keys), "values": dict(values)} if keys:
            index = key_index([_column(key).rename(name) for name, key in keys.items()])
            return pd.DataFrame({name: _column(own) for name, own in values.items()}).set_axis(index)
    raise ValueError("expected a table of groups")


def _column(stored: Any) -> pd.Series:
    match stored:
        case {"text": list(values)}:
            return column_of(values, "text")
        case {"number": list(values)}:
            return column_of(values, "number")
        case {"flag": list(values)}:
            return column_of(values, "flag")
    raise ValueError("expected a column")
