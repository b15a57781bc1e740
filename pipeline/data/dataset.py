"""Load a config's tables."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.arrays import Ints
from pipeline.data.cases import find_cases
from pipeline.data.columns import Kind, pick, table_of, take_rows
from pipeline.data.frames import holds_strings, holds_timestamps
from pipeline.data.ids import read_ids
from pipeline.data.labels import read_amounts, read_labels, read_weights
from pipeline.data.layout import Expected
from pipeline.data.locate import locate
from pipeline.data.names import match_name
from pipeline.data.read import read_sheet
from pipeline.data.settings import DataSettings, Decimal
from pipeline.data.sheet import Sheet
from pipeline.data.target import Target, Task
from pipeline.data.types import ColumnType, TypedColumn, read_column, read_columns, read_text
from pipeline.errors import InputError, blame
from pipeline.model.outcomes import Outcomes
from pipeline.observer import SILENT, Observer
from pipeline.options import State


class Rows(NamedTuple):
    """One file, read."""

    table: pd.DataFrame  # the columns in use; never the target, so that no feature can read it
    ids: pd.Series | None
    header: list[str]  # all the file's columns but the target
    notes: list[str]
    name: str
    row_numbers: Ints  # as the file counts them

    def take(self, rows: Ints | None) -> "Rows":
        if rows is None:
            return self
        ids = None if self.ids is None else pick(self.ids, rows)
        return self._replace(table=take_rows(self.table, rows), ids=ids, row_numbers=self.row_numbers[rows])


class Schema(State, frozen=True):
    """All that it takes to read another file just as the training file was read."""

    target: Target
    id: str | None
    types: dict[str, ColumnType]
    columns: list[str] | None
    decimal: Decimal | None
    # What a typed table had, so that results can be given back in its terms.
    strings: list[str] = []  # of the target and the id, those that were text, even if they are digits
    timestamps: list[str] = []  # and those that were timestamps
    labels: list[str] = []  # each class as its cells spell it, spaces and all, if they are text

    @property
    def expected(self) -> Expected:
        return Expected([*self.types, *filter(None, [self.id])], self.columns, self.target.name)

    def read(self, sheet: Sheet, everything: bool = False) -> Rows:
        """The id column is read if the sheet has one."""
        return _rows(sheet, self, read_columns(sheet, self.types, self.decimal), everything)


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    train: Rows
    outcomes: Outcomes
    test: Rows | None
    hashes: Mapping[str, str]  # by role: train, test
    notes: tuple[str, ...]


class Labelled(NamedTuple):
    """The rows of a training file that have an outcome and a weight."""

    sheet: Sheet
    target: Target
    outcomes: Outcomes
    notes: list[str]


def load(
    data: DataSettings,
    task: Task,
    needed: Collection[str],
    train_only: Collection[str] = (),
    everything: bool = False,
    observer: Observer = SILENT,
) -> Dataset:
    """Read the `needed` columns; with `everything`, the others too, as best they can be read."""
    expected = Expected([*needed, *_special(data)], data.columns, data.target)
    train, train_hash = read_sheet(locate(data, "train", observer), expected)
    test, hashes = None, {"train": train_hash}
    if data.test:
        test, hashes["test"] = read_sheet(locate(data, "test"), expected)
    return replace(from_sheets(train, test, data, task, needed, train_only, everything), hashes=hashes)


def from_sheets(
    train_sheet: Sheet,
    test_sheet: Sheet | None,
    data: DataSettings,
    task: Task,
    needed: Collection[str],
    train_only: Collection[str] = (),
    everything: bool = False,
) -> Dataset:
    sheet, target, outcomes, notes = labelled(train_sheet, data, task)
    if data.id and not data.test:  # only a submission needs ids, and some training files have none
        with blame("data", "id"):
            sheet.name_of(data.id)
    with blame("data", "types"):
        told = {sheet.name_of(name): kind for name, kind in data.types.items()}

    def headings(names: Collection[str]) -> list[str]:
        found = (match_name(name, sheet.header) for name in names)
        return [heading for heading in found if heading and heading != target_heading]

    target_heading = sheet.name_of(data.target)
    kinds: dict[str, Kind | None] = {name: told.get(name) for name in headings([*needed, *train_only])}
    columns = read_columns(sheet, kinds, data.decimal, test_sheet)
    types = {name: columns[name].type for name in headings(needed)}
    special = _special(data)
    present = {name: found for name in special if (found := match_name(name, sheet.header))}
    strings = [name for name, heading in present.items() if holds_strings(sheet, heading)]
    timestamps = [name for name, heading in present.items() if holds_timestamps(sheet, heading)]
    has_text_labels = target.classes and data.target in strings
    labels = _commonest_spellings(sheet.cells[target_heading], outcomes) if has_text_labels else []
    schema = Schema(target, data.id, types, data.columns, data.decimal, strings, timestamps, labels)
    cases = find_cases(sheet, special, outcomes)
    train = _rows(sheet, schema, columns, everything).take(cases.rows)
    outcomes, notes = cases.outcomes, [*notes, *cases.notes]
    if test_sheet is None:
        return Dataset(schema, train, outcomes, None, {}, (*notes, *train.notes))

    if data.id:
        with blame("data", "id"):
            test_sheet.name_of(data.id)
    test = schema.read(test_sheet, everything)
    return Dataset(schema, train, outcomes, test, {}, (*notes, *train.notes, *test.notes))


def _commonest_spellings(cells: pd.Series, outcomes: Outcomes) -> list[str]:
    return [str(of_class.mode().iloc[0]) for _, of_class in cells.groupby(outcomes.values)]


def _special(data: DataSettings) -> list[str]:
    return [name for name in (data.target, data.id, data.weight) if name]


def labelled(sheet: Sheet, data: DataSettings, task: Task = "classes") -> Labelled:
    with blame("data", "target"):
        heading = sheet.name_of(data.target)
    values: NDArray[Any]
    if task == "classes":
        values, classes = read_labels(sheet, heading, data.positive)
        target, known = Target(data.target, classes), values >= 0
    elif data.positive is not None:
        with blame("data", "positive"):
            raise InputError("the metric is for amounts, which have no positive class. Remove this key.")
    else:
        target = Target(data.target, [], log=task == "log amounts", median=task == "median amounts")
        values = read_amounts(sheet, heading, data.decimal, target.log)
        known = ~np.isnan(values)
    notes = []
    if unlabelled := int((~known).sum()):
        notes.append(f"Left out {unlabelled:,} training row{'s' * (unlabelled > 1)} with no {data.target}.")
        sheet, values = sheet.take(np.flatnonzero(known)), values[known]
    if not data.weight:
        return Labelled(sheet, target, Outcomes(values, target.family), notes)
    with blame("data", "weight"):
        weights = read_weights(sheet, sheet.name_of(data.weight), data.decimal)
        rows = np.flatnonzero(weights)
        if len(np.unique(values[rows])) < max(1, len(target.classes)):
            raise InputError("all the rows of a class have weight 0. Give some of them a weight.")
    if len(rows) < len(values):
        notes.append(f"Left out the training rows of weight 0: {len(values) - len(rows):,}.")
        sheet = sheet.take(rows)
    return Labelled(sheet, target, Outcomes(values[rows], target.family, weights[rows]), notes)


def _rows(sheet: Sheet, schema: Schema, columns: Mapping[str, TypedColumn], everything: bool) -> Rows:
    """The columns keep the names that the training file gave them, and this file's order."""
    id_heading = schema.id and match_name(schema.id, sheet.header)
    ids = read_ids(sheet, id_heading) if id_heading else None
    target_heading = match_name(schema.target.name, sheet.header)
    header = [heading for heading in sheet.header if heading != target_heading]
    names = {sheet.name_of(name): name for name in columns}
    table = {}
    for heading in header:
        if heading in names:
            table[names[heading]] = columns[names[heading]].values
        elif everything:
            with suppress(InputError):
                table[heading] = _read_leniently(sheet, heading, schema.decimal)
    table |= {name: column.values for name, column in columns.items()}
    notes = [note for column in columns.values() for note in column.notes]
    return Rows(table_of(table, sheet.rows), ids, header, notes, sheet.name, sheet.row_numbers)


def _read_leniently(sheet: Sheet, heading: str, decimal: Decimal | None) -> pd.Series:
    """A column that is only to be looked at: if its type is in doubt, it is text."""
    try:
        return read_column(sheet, heading, None, decimal)
    except InputError:
        return read_text(sheet.cells[heading])
