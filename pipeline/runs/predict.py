"""Predict for new rows with a saved model."""

from pathlib import Path

import pandas as pd

from pipeline.data.frames import sheet_from_frame
from pipeline.data.read import read_sheet
from pipeline.data.submission import plain_form
from pipeline.data.unreadable import naming_rows
from pipeline.runs.model import Model
from pipeline.runs.notes import missing_value_notes


def predict(model: Model, given: Path | pd.DataFrame, probabilities: bool) -> tuple[pd.DataFrame, list[str]]:
    """The table that `predict` writes, and its notes."""
    schema = model.schema
    sheet = read_sheet(given, schema.expected)[0] if isinstance(given, Path) else sheet_from_frame(given)
    rows = schema.read(sheet)
    with naming_rows(rows):
        table = model.prepare(rows.table)
    predictions = model.decide(model.predictor.logits(table))
    notes = [*rows.notes, *missing_value_notes(model.predictor, table, "input")]
    return plain_form(schema, probabilities).fill(rows.ids, predictions), notes
