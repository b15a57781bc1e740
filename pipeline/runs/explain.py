"""Why one row got its prediction."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.columns import take_rows, to_list
from pipeline.data.dataset import Rows
from pipeline.data.names import require_name
from pipeline.errors import InputError, quoted
from pipeline.evaluation.study import Study
from pipeline.options import as_written
from pipeline.runs.model import Model
from pipeline.runs.predictor import Blend, Member, members_of

MOST_TOKENS = 8


class Contribution(NamedTuple):
    feature: str
    value: str
    contribution: float


class Explanation(NamedTuple):
    """`average` plus all the contributions is `total`: the log odds of `of` against `against`, or else the
    amount as the model fits it."""

    id: str
    file: str
    raw: dict[str, Any]
    derived: dict[str, Any]
    average: float
    contributions: list[Contribution]
    total: float
    prediction: str | float
    actual: str | float | None
    of: str | None = None
    against: str | None = None
    probabilities: dict[str, float] | None = None

    def summary(self) -> dict[str, Any]:
        found = {**self._asdict(), "contributions": [each._asdict() for each in self.contributions]}
        if self.of is None or self.probabilities is None:
            return found
        return found | {
            "log_odds": self.total,
            "probability": self.probabilities[self.of],
            "label": self.prediction,
        }


def explain(model: Model, study: Study, wanted: str) -> Explanation:
    """Without an id column, `wanted` is a training row's number, from 1."""
    file, rows, row = _find(study, wanted)
    raw = take_rows(rows.table, np.array([row]))
    # A training row was prepared without its own label. A blend's members keep no such table.
    is_as_trained = file == "train" and not isinstance(model.predictor, Blend)
    prepared = take_rows(study.table, np.array([row])) if is_as_trained else model.prepare(raw)
    predictions, target = model.decide(model.predictor.logits(prepared)), model.target
    # Two classes have one log odds. Of more, the telling one is the winner's against the runner-up's.
    of, against = np.argsort(-predictions.logits[:, 0], kind="stable")[:2] if target.outputs else (1, 0)

    def contrast(values: Floats) -> float:
        flat = np.ravel(values)
        return float(flat[of] - flat[against] if target.outputs else flat[0])

    members = [(member, member.prepare(prepared)) for member in members_of(model.predictor)]
    raw_values = _only_row(raw)
    values = {name: value for _, table in members for name, value in _only_row(table).items()}
    found = Explanation(
        id=wanted,
        file=file,
        raw=raw_values,
        derived={name: value for name, value in values.items() if (name, value) not in raw_values.items()},
        average=sum(member.weight * contrast(member.predictor.average) for member, _ in members),
        contributions=sorted(_contributions(members, contrast), key=lambda each: -abs(each.contribution)),
        total=contrast(predictions.logits),
        prediction=to_list(target.decode(predictions.decided))[0],
        actual=to_list(target.decode(study.outcomes.values[[row]]))[0] if file == "train" else None,
    )
    if not target.classes:
        return found
    probabilities = dict(zip(target.classes, predictions.probabilities[:, 0].tolist(), strict=True))
    return found._replace(of=target.classes[of], against=target.classes[against], probabilities=probabilities)


def _contributions(
    members: list[tuple[Member, pd.DataFrame]], contrast: Callable[[Floats], float]
) -> list[Contribution]:
    """Each member comes with the row as it reads it. A term that several share is one contribution."""
    totals: dict[tuple[str, str], float] = defaultdict(float)
    tokens: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for (weight, _, predictor), row in members:
        values = _only_row(row)
        for term, contribution in zip(predictor.terms, predictor.contributions(row), strict=True):
            inputs = (shown(values[require_name(name, values)]) for name in dict.fromkeys(term.reads))
            key = term.label, ", ".join(inputs)
            totals[key] += weight * contrast(contribution)
            for token, part in predictor.by_token(term, row).items():
                tokens[key][token] += weight * contrast(part)
    return [
        Contribution(label, _strongest(tokens[label, value]) or value, total)
        for (label, value), total in totals.items()
    ]


def _strongest(tokens: dict[str, float]) -> str:
    strongest = sorted(tokens, key=lambda token: -abs(tokens[token]))[:MOST_TOKENS]
    return ", ".join(f"{token} {tokens[token]:+.2f}" for token in strongest)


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
