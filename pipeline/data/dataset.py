"""Load a config's tables."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pipeline.data import arrow
from pipeline.data.column import Column, Kind
from pipeline.data.labels import read_ids, read_labels, read_weights
from pipeline.data.layout import Expected
from pipeline.data.locate import locate
from pipeline.data.read import read_sheet, sheet_from_frame
from pipeline.data.settings import DataSettings, Decimal
from pipeline.data.sheet import Sheet
from pipeline.data.table import Table, match_name
from pipeline.data.types import ColumnType, read_column, read_columns, read_text
from pipeline.errors import InputError, blame
from pipeline.model.problem import Labels
from pipeline.observer import SILENT, Observer
from pipeline.options import State


class Rows(NamedTuple):
    table: Table
    ids: arrow.Array | None


class Schema(State, frozen=True):
    """All that it takes to read another file just as the training file was read."""

    target: str
    classes: list[str]  # of two, the positive one is second
    id: str | None
    types: dict[str, ColumnType]
    columns: list[str] | None
    decimal: Decimal | None

    @property
    def expected(self) -> Expected:
        return Expected([*self.types, *filter(None, [self.id])], self.columns, self.target)

    def read(self, sheet: Sheet, notes: list[str], everything: bool = False) -> Rows:
        """The id column is read if the sheet has one."""
        heading = self.id and match_name(self.id, sheet.cells)
        ids = read_ids(sheet, heading) if heading else None
        return Rows(_table(sheet, dict(self.types), self.target, self.decimal, notes, everything)[0], ids)


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    train: Rows
    labels: Labels
    test: Rows | None
    hashes: dict[str, str]  # by role: train, test
    notes: list[str]


def load(
    data: DataSettings,
    needed: Collection[str],
    train_only: Collection[str] = (),
    everything: bool = False,
    observer: Observer = SILENT,
) -> Dataset:
    """Read the `needed` columns; with `everything`, the others too, as best they can be read."""
    notes: list[str] = []
    special = [name for name in (data.target, data.id, data.weight) if name]
    sheet, digest = read_sheet(
        locate(data, "train", observer), Expected([*needed, *special], data.columns, data.target)
    )
    with blame("data", "target"):
        target = sheet.name_of(data.target)
    sheet, labels, classes = labelled(sheet, target, data, notes)
    with blame("data", "id"):
        # Only a submission needs ids, and some competitions give the training rows none.
        id_heading = data.id and (match_name(data.id, sheet.cells) if data.test else sheet.name_of(data.id))
    ids = read_ids(sheet, id_heading) if id_heading else None

    def headings(names: Collection[str]) -> list[str]:
        return [found for name in names if (found := match_name(name, sheet.cells)) and found != target]

    with blame("data", "types"):
        told = {sheet.name_of(name): kind for name, kind in data.types.items()}
    kinds: dict[str, ColumnType | Kind | None] = {
        name: told.get(name) for name in headings([*needed, *train_only])
    }
    table, types = _table(sheet, kinds, target, data.decimal, notes, everything)
    schema = Schema(
        data.target,
        classes,
        data.id,
        {name: types[name] for name in headings(needed)},
        data.columns,
        data.decimal,
    )
    dataset = Dataset(schema, Rows(table, ids), labels, None, {"train": digest}, notes)
    if not data.test:
        return dataset

    sheet, dataset.hashes["test"] = read_sheet(locate(data, "test"), schema.expected)
    if data.id:
        with blame("data", "id"):
            sheet.name_of(data.id)  # a submission cannot do without it
    return replace(dataset, test=schema.read(sheet, notes, everything))


def read_rows(given: Any, schema: Schema, notes: list[str]) -> Rows:
    """From a path or a DataFrame."""
    return schema.read(
        read_sheet(given, schema.expected)[0] if isinstance(given, Path) else sheet_from_frame(given), notes
    )


def labelled(
    sheet: Sheet, target: str, data: DataSettings, notes: list[str]
) -> tuple[Sheet, Labels, list[str]]:
    """Leave out the rows that have no label or no weight."""
    codes, classes = read_labels(sheet, target, data.positive)
    if unlabelled := int((codes < 0).sum()):
        notes.append(f"Left out {unlabelled:,} training row{'s' * (unlabelled > 1)} with no {data.target}.")
        sheet, codes = sheet.take(np.flatnonzero(codes >= 0)), codes[codes >= 0]
    if not data.weight:
        return sheet, Labels(codes, len(classes)), classes
    with blame("data", "weight"):
        counts = read_weights(sheet, sheet.name_of(data.weight), data.decimal)
        kept = np.flatnonzero(counts)
        if len(np.unique(codes[kept])) < len(classes):
            raise InputError("all the rows of a class have weight 0. Give some of them a weight.")
    if len(kept) < len(codes):
        notes.append(f"Left out the training rows of weight 0: {len(codes) - len(kept):,}.")
        sheet = sheet.take(kept)
    return sheet, Labels(codes[kept], len(classes), counts[kept]), classes


def _table(
    sheet: Sheet,
    types: dict[str, ColumnType | Kind | None],
    target: str,
    decimal: Decimal | None,
    notes: list[str],
    everything: bool,
) -> tuple[Table, dict[str, ColumnType]]:
    names = {sheet.name_of(name): name for name in types}
    label_heading = match_name(target, sheet.cells)
    extras = {}
    for heading in sheet.cells.keys() - names.keys() - {label_heading}:
        if everything:
            extras[heading] = _leniently(sheet, heading, decimal)
        sheet.cells[heading] = None
    columns, found = read_columns(sheet, types, decimal, notes)
    arrow.give_back_memory()
    loaded = {**extras, **columns}
    order = [name for heading in sheet.cells if (name := names.get(heading, heading)) in loaded]
    header = tuple(heading for heading in sheet.cells if heading != label_heading)
    return Table({name: loaded[name] for name in [*order, *columns]}, sheet.rows, header, target), found


def _leniently(sheet: Sheet, heading: str, decimal: Decimal | None) -> Column:
    """A column that is only to be looked at: if its type is in doubt, it is text."""
    try:
        return read_column(sheet, heading, None, decimal)
    except InputError:
        return read_text(sheet.cells[heading])
