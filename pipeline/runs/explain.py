"""Why one row got its prediction."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from pipeline.data import arrow
from pipeline.data.dataset import Rows
from pipeline.data.table import Table
from pipeline.errors import InputError, quoted
from pipeline.evaluation.study import Study
from pipeline.model.logistic import decide, probabilities
from pipeline.options import as_written
from pipeline.runs.model import Model


class Push(NamedTuple):
    feature: str
    value: str
    push: float


class Explanation(NamedTuple):
    """The log odds are of `of` against `against`: `average` plus all the pushes."""

    id: str
    file: str
    raw: dict[str, Any]
    derived: dict[str, Any]
    of: str
    against: str
    average: float
    pushes: list[Push]
    log_odds: float
    probability: float
    label: str
    actual: str | None
    probabilities: dict[str, float]

    def summary(self) -> dict[str, Any]:
        return {**self._asdict(), "pushes": [push._asdict() for push in self.pushes]}


def explain(model: Model, study: Study, wanted: str) -> Explanation:
    """Without an id column, `wanted` is a training row's number, from 1."""
    dataset, classes = study.dataset, model.schema.classes
    for file, rows, prepared in (("test", dataset.test, study.test), ("train", dataset.train, study.table)):
        if rows and prepared and (row := _find(rows, wanted, file == "train")) is not None:
            break
    else:
        what = (
            f"has the {model.schema.id}" if model.schema.id else f"of the {study.table.rows:,} has the number"
        )
        raise InputError(f"no row {what} {quoted(wanted)}. Copy it just as the file spells it.")
    assert rows and prepared
    one = prepared.take(np.array([row]))
    scorer = model.scorer
    logits = scorer.logits(one)
    predicted = int(decide(logits, model.threshold)[0])
    # Two classes have one log odds. Of more, the telling one is the winner's against the runner-up's.
    of, against = (1, 0) if len(classes) == 2 else np.argsort(-logits[:, 0], kind="stable")[:2]

    def contrast(values: Any) -> float:
        flat = np.ravel(values)
        return float(flat[0] if len(classes) == 2 else flat[of] - flat[against])

    raw, values = _first_row(rows.table.take(np.array([row]))), _first_row(one)
    pushes = [
        Push(
            feature.term.label,
            ", ".join(shown(values[one.name_of(name)]) for name in dict.fromkeys(feature.term.reads)),
            contrast(feature.block(one).push(weights)) - contrast(average),
        )
        for feature, weights, average in zip(scorer.features, scorer.weights, model.averages, strict=True)
    ]
    chances = probabilities(logits)[:, 0]
    return Explanation(
        wanted,
        file,
        raw,
        {name: value for name, value in values.items() if name not in raw or raw[name] != value},
        classes[of],
        classes[against],
        contrast(scorer.bias + sum(model.averages)),
        sorted(pushes, key=lambda push: -abs(push.push)),
        contrast(logits),
        float(chances[of]),
        classes[predicted],
        classes[study.labels.codes[row]] if file == "train" else None,
        dict(zip(classes, chances.tolist(), strict=True)),
    )


def shown(value: Any) -> str:
    return "(missing)" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _find(rows: Rows, wanted: str, by_number: bool) -> int | None:
    if rows.ids is None:
        return (
            int(wanted) - 1
            if by_number and wanted.isdecimal() and 0 < int(wanted) <= rows.table.rows
            else None
        )
    row = pc.index(rows.ids, arrow.text(wanted.strip())).as_py()
    return None if row < 0 else int(row)


def _first_row(table: Table) -> dict[str, Any]:
    return {name: as_written(table[name].to_list()[0]) for name in table.columns}
