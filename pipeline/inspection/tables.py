"""Describe the tables of a config, or a file or a DataFrame by itself."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.config.source import read_config
from pipeline.data.columns import kind_of, numbers, table_of, take_rows
from pipeline.data.dataset import Dataset, Schema
from pipeline.data.frames import sheet_from_frame
from pipeline.data.labels import read_labels
from pipeline.data.layout import Expected
from pipeline.data.names import match_name
from pipeline.data.read import read_sheet
from pipeline.data.settings import DataSettings
from pipeline.data.sheet import Sheet
from pipeline.data.target import Target
from pipeline.errors import InputError
from pipeline.evaluation.study import load_data
from pipeline.inspection.describe import Description, Measure, describe_tables, target_measures
from pipeline.inspection.sample import sample_of

Table = str | os.PathLike[str] | pd.DataFrame
MOST_CLASSES = 12  # a numeric target with more distinct values is taken for an amount


def describe(
    data: Table | Mapping[str, Any],
    target: str | None = None,
    test: Table | None = None,
    set: Sequence[str] = (),
) -> Description:
    """Each column's type, missing share and distribution; the target by level; how the test rows differ.

    `data` is a table, as a file or a DataFrame, or else a config, which names its own target and test."""
    if isinstance(data, pd.DataFrame) or not (
        isinstance(data, Mapping) or Path(data).suffix.lower() in (".yaml", ".yml")
    ):
        if set:
            raise InputError("--set changes a config, and this is a table. Use --target and --test.")
        return _describe_sheets(_sheet(data, target), target, None if test is None else _sheet(test, None))
    if target is not None or test is not None:
        raise InputError("a config names its own target and test file. Describe its data.train in its place.")
    source = read_config(data, set)
    with source.placing_errors():
        dataset = load_data(source.config, everything=True)
    return describe_dataset(dataset, source.config.data)


def describe_dataset(dataset: Dataset, data: DataSettings, most_rows: int | None = None) -> Description:
    """The id and the weights are left out."""
    raw, target = dataset.train.table, dataset.schema.target
    special = {match_name(name, raw.columns) for name in (data.id, data.weight) if name}
    table = table_of({name: raw[name] for name in raw.columns if name not in special}, len(raw))
    sample = sample_of(table, dataset.outcomes.weights, most_rows)
    values = dataset.outcomes.values[sample.rows]
    measures = target_measures(
        target.name, values if target.classes else target.decode(values), target.classes
    )
    test = dataset.test and sample_of(dataset.test.table, None, most_rows).table
    return describe_tables(sample.table, sample.weights, measures, test)


def _sheet(table: Table, target: str | None) -> Sheet:
    if isinstance(table, pd.DataFrame):
        return sheet_from_frame(table)
    return read_sheet(Path(table), Expected([target] if target else []))[0]


def _describe_sheets(train: Sheet, target: str | None, test: Sheet | None) -> Description:
    if not train.rows:
        raise InputError(f"{train.name} has no rows. Describe a table that has some.")
    table, other = _every_column(train), None
    measures: list[Measure] = []
    if target:
        heading = train.name_of(target)
        values, classes = _target(train, heading, table[heading])
        known = np.flatnonzero(values >= 0 if classes else ~np.isnan(values))
        table = take_rows(table.drop(columns=heading), known)
        measures = target_measures(heading, values[known], classes)
    if test is not None:
        names = {match_name(name, test.header): name for name in table.columns}
        other = _every_column(test).rename(columns=names)
    return describe_tables(table, np.ones(len(table)), measures, other)


def _every_column(sheet: Sheet) -> pd.DataFrame:
    """A schema that asks for no column reads each as best it can."""
    return Schema(Target("", []), None, {}, None, None).read(sheet, everything=True).table


def _target(sheet: Sheet, heading: str, column: pd.Series) -> tuple[Any, list[str]]:
    """Amounts and no classes, or class numbers and the classes."""
    if kind_of(column) == "number" and column.nunique() > MOST_CLASSES:
        return numbers(column), []
    return read_labels(sheet, heading, None)
