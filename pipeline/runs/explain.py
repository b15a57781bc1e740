"""Why one row got its prediction."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.columns import take_rows, to_list
from pipeline.data.dataset import Rows
from pipeline.data.names import match_name
from pipeline.errors import InputError, quoted
from pipeline.evaluation.study import Study
from pipeline.options import as_written
from pipeline.runs.model import Model


class Contribution(NamedTuple):
    feature: str
    value: str
    contribution: float


class Explanation(NamedTuple):
    """The log odds are of `of` against `against`: `average` plus all the contributions."""

    id: str
    file: str
    raw: dict[str, Any]
    derived: dict[str, Any]
    of: str
    against: str
    average: float
    contributions: list[Contribution]
    log_odds: float
    probability: float
    label: str
    actual: str | None
    probabilities: dict[str, float]

    def summary(self) -> dict[str, Any]:
        return {**self._asdict(), "contributions": [each._asdict() for each in self.contributions]}


def explain(model: Model, study: Study, wanted: str) -> Explanation:
    """Without an id column, `wanted` is a training row's number, from 1."""
    file, rows, row = _find(study, wanted)
    raw = take_rows(rows.table, np.array([row]))
    prepared = take_rows(study.table, np.array([row])) if file == "train" else model.prepare(raw)
    predictor, classes = model.predictor, model.target.classes
    predictions = model.decide(predictor.logits(prepared))
    # Two classes have one log odds. Of more, the telling one is the winner's against the runner-up's.
    of, against = np.argsort(-predictions.logits[:, 0], kind="stable")[:2] if model.target.outputs else (1, 0)

    def contrast(values: Floats) -> float:
        flat = np.ravel(values)
        return float(flat[of] - flat[against] if model.target.outputs else flat[0])

    raw_values, values = _only_row(raw), _only_row(prepared)
    contributions = []
    for term, contribution in zip(predictor.terms, predictor.contributions(prepared), strict=True):
        inputs = [shown(values[match_name(name, values) or name]) for name in dict.fromkeys(term.reads)]
        contributions.append(Contribution(term.label, ", ".join(inputs), contrast(contribution)))
    chances = predictions.probabilities[:, 0]
    return Explanation(
        wanted,
        file,
        raw_values,
        {
            name: value
            for name, value in values.items()
            if name not in raw_values or raw_values[name] != value
        },
        classes[of],
        classes[against],
        contrast(predictor.average),
        sorted(contributions, key=lambda each: -abs(each.contribution)),
        contrast(predictions.logits),
        float(chances[of]),
        classes[predictions.decided[0]],
        classes[study.outcomes.values[row]] if file == "train" else None,
        dict(zip(classes, chances.tolist(), strict=True)),
    )


def shown(value: Any) -> str:
    return "(missing)" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _find(study: Study, wanted: str) -> tuple[str, Rows, int]:
    """The file, its rows, and the place among them."""
    dataset = study.dataset
    for file, rows in (("test", dataset.test), ("train", dataset.train)):
        if rows and rows.ids is not None and len(found := np.flatnonzero(rows.ids == wanted.strip())):
            return file, rows, int(found[0])
    if dataset.train.ids is None and wanted.isdecimal() and 0 < int(wanted) <= study.rows:
        return "train", dataset.train, int(wanted) - 1
    what = f"has the {dataset.schema.id}" if dataset.schema.id else f"of the {study.rows:,} has the number"
    raise InputError(f"no row {what} {quoted(wanted)}. Copy it just as the file spells it.")


def _only_row(table: pd.DataFrame) -> dict[str, Any]:
    return {name: as_written(to_list(table[name])[0]) for name in table.columns}
