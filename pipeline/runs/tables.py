"""A run's results as DataFrames."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import STRINGS, matches, text_column, to_list, with_columns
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


def out_of_fold(
    schema: Schema, ids: pd.Series | None, folds: Ints, outcomes: Outcomes, predictions: Predictions
) -> pd.DataFrame:
    target = schema.target
    predicted = plain_form(schema, per_class=bool(target.classes)).fill(None, predictions)
    known = {schema.id: ids} if schema.id and ids is not None else {}
    table = pd.DataFrame({**known, "fold": folds, target.name: target.decode(outcomes.values)})
    return for_python(table.join(predicted.rename(columns={target.name: f"{target.name}_predicted"})), schema)


def submission(path: Path, schema: Schema) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False, header=None)
    table = table[1:].set_axis(list(table.iloc[0]), axis="columns").reset_index(drop=True)
    id_heading = schema.id and (match_name(schema.id, table.columns) or table.columns[0])
    for heading in table.columns:
        values = table[heading]
        if schema.id and heading == id_heading:
            table[heading] = _as_given(values, schema.id, schema)
        elif schema.target.classes and values.isin(schema.target.classes).all():
            table[heading] = _labels(values, schema, schema.target.classes)  # as the file spells them
        elif not schema.target.classes:
            table[heading] = values.astype(np.float64)
        else:  # probabilities, or labels as the sample spells them
            table[heading] = _typed(values, False)
    return table


def contributions(explanation: Explanation) -> pd.DataFrame:
    average = {"feature": "(average row)", "value": "", "contribution": explanation.average}
    return pd.DataFrame([average, *(each._asdict() for each in explanation.contributions)])


def as_frame(rows: Any) -> pd.DataFrame:
    """From a DataFrame, a list of dicts, a dict of lists, or one row as a dict or Series."""
    if not isinstance(rows, Iterable) or (isinstance(rows, np.ndarray) and not rows.dtype.names):
        raise InputError("the rows need column names. Give a DataFrame, dicts or a file.")
    is_one_row = getattr(rows, "ndim", 0) == 1 or (
        isinstance(rows, dict) and not any(map(np.ndim, rows.values()))
    )
    return pd.DataFrame([rows] if is_one_row else rows)


def for_python(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """With ids and labels in the types that the user has them in, and other text as pandas' own strings."""
    new = {name: _typed(table[name], True) for name in table.select_dtypes(["category", "string"]).columns}
    if schema.id and (heading := match_name(schema.id, new)):
        new[heading] = _as_given(table[heading], schema.id, schema)
    if schema.target.name in new:
        new[schema.target.name] = _labels(
            table[schema.target.name], schema, schema.labels or schema.target.classes
        )
    return with_columns(table, new)


def _labels(column: pd.Series, schema: Schema, spellings: list[str]) -> pd.Series:
    """All the classes decide the type, not just those in these rows."""
    classes = pd.Index(schema.target.classes)
    typed = _as_given(pd.Series(spellings), schema.target.name, schema)
    return typed.take(classes.get_indexer(pd.Index(column.astype(object)))).reset_index(drop=True)


def _as_given(column: pd.Series, name: str, schema: Schema) -> pd.Series:
    """Ids or labels, in the type that the training table had them in."""
    if name in schema.timestamps:
        strings = column.astype(STRINGS)
        has_zone = bool(matches(strings, r":.*[+-]\d\d:\d\d$").any())
        with suppress(ValueError):  # another table's ids may be of another type
            return pd.to_datetime(strings, format="ISO8601", utc=has_zone)
    return _typed(column, name in schema.strings)


def _typed(column: pd.Series, is_text: bool) -> pd.Series:
    """As `read_csv` would give it, unless that would lose something, as it would of the id 007."""
    strings = column.astype(STRINGS)
    if not is_text and matches(strings, "^(true|false)$").all():
        return pd.Series(matches(strings, "^true$"))
    if not is_text and matches(strings, r"^-?(0|[1-9]\d{0,19})$").all():
        for integers in (np.int64, np.uint64):
            with suppress(OverflowError, ValueError):
                return strings.astype(integers)
    if not is_text and matches(strings, r"^-?(0|[1-9]\d{0,14})(\.\d+)?(e[+-]?\d+)?$").all():
        return strings.astype(np.float64)
    return pd.Series(to_list(column))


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
