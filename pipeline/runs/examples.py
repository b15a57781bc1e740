"""The rows that a config asks to have scored and printed."""

from typing import Any

from pipeline.config.source import Source
from pipeline.data.frames import sheet_from_rows
from pipeline.errors import blame
from pipeline.options import State, as_written
from pipeline.runs.model import Model


class Example(State, frozen=True, omit_defaults=True):
    row: dict[str, Any]
    probability: float | None = None
    label: str | None = None
    prediction: float | None = None  # of an amount


def score_examples(source: Source, model: Model) -> list[Example]:
    rows = source.config.examples
    if not rows:
        return []
    with blame("examples"):
        predictions = model.predict(model.schema.read(sheet_from_rows("the list", rows)).table)
    target, chances = model.target, predictions.probabilities
    if not target.classes:
        amounts = target.decode(predictions.decided)
        return [
            Example(as_written(row), prediction=amount) for row, amount in zip(rows, amounts, strict=True)
        ]
    return [
        Example(as_written(row), float(chances[label if target.outputs else 1, at]), target.classes[label])
        for at, (row, label) in enumerate(zip(rows, predictions.decided, strict=True))
    ]
