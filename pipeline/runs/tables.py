"""A run's results as DataFrames."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import text_column, to_list, with_columns
from pipeline.data.dataset import Schema
from pipeline.data.names import match_name
from pipeline.data.predictions import Predictions
from pipeline.data.submission import plain_form
from pipeline.errors import InputError
from pipeline.evaluation.scores import Scores
from pipeline.evaluation.study import Study
from pipeline.model.outcomes import Outcomes
from pipeline.runs.explain import Explanation
from pipeline.runs.findings import Findings


def coefficients(findings: Findings) -> pd.DataFrame:
    table = pd.DataFrame(findings.coefficients())
    return table.astype(
        {name: float for name in ("std_error", "odds_ratio", "low", "high", "p_value") if name in table}
    )


def scores(found: Scores | None) -> pd.DataFrame:
    if found is None:
        return pd.DataFrame({})
    repeat, fold = np.divmod(np.arange(found.repeats * found.folds), found.folds)
    return pd.DataFrame({"repeat": repeat, "fold": fold, **found.by_fold})


def history(findings: Findings) -> pd.DataFrame:
    accuracies = {"accuracy": findings.accuracies} if findings.accuracies else {}
    return pd.DataFrame({"loss": findings.losses, **accuracies}).rename_axis("step")


def examples(findings: Findings) -> pd.DataFrame:
    rows = msgspec.to_builtins(findings.examples)
    return pd.DataFrame([{**example.pop("row"), **example} for example in rows])


def out_of_fold(schema: Schema, folds: Ints, outcomes: Outcomes, predictions: Predictions) -> pd.DataFrame:
    target = schema.target
    known = pd.DataFrame({"fold": folds, target.name: target.decode(outcomes.values)})
    predicted = plain_form(schema, per_class=bool(target.classes)).fill(None, predictions)
    return for_python(known.join(predicted.rename(columns={target.name: f"{target.name}_predicted"})))


def submission(path: Path, schema: Schema) -> pd.DataFrame:
    return pd.read_csv(path, dtype={schema.id or "": str}, keep_default_na=False)


def contributions(explanation: Explanation) -> pd.DataFrame:
    average = {"feature": "(average row)", "value": "", "contribution": explanation.average}
    return pd.DataFrame([average, *(each._asdict() for each in explanation.contributions)])


def as_frame(rows: Any) -> pd.DataFrame:
    """From a DataFrame, a list of dicts, a dict of lists, or one row as a dict or Series."""
    is_one_row = getattr(rows, "ndim", 0) == 1 or (
        isinstance(rows, dict) and not any(map(np.ndim, rows.values()))
    )
    return pd.DataFrame([rows] if is_one_row else rows)


def for_python(table: pd.DataFrame) -> pd.DataFrame:
    """With text as pandas' own strings, which take any new value."""
    texts = table.select_dtypes(["category", "string"])
    return with_columns(table, {name: pd.Series(to_list(table[name])) for name in texts.columns})


def prepared_table(study: Study, test: bool) -> pd.DataFrame:
    """Every column after the steps, with the ids and the target."""
    table, rows = (study.test, study.dataset.test) if test else (study.table, study.dataset.train)
    if table is None or rows is None:
        raise InputError("the config has no data.test. Add one, or look at the training rows.")
    schema, added = study.dataset.schema, {}
    if schema.id and rows.ids is not None:
        added[match_name(schema.id, table.columns) or schema.id] = text_column(rows.ids)
    if not test:
        added[schema.target.name] = schema.target.decode(study.outcomes.values)
    return with_columns(table, added)
