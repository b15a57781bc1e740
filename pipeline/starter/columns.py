"""Decide what becomes of each column of a table: its type, its steps and its features."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.config.check import check
from pipeline.data.columns import Kind, as_text, kind_of, levels_of, matches, numbers, stack, table_of
from pipeline.data.dataset import Labelled
from pipeline.data.marks import Hints
from pipeline.data.names import match_name
from pipeline.data.settings import DataSettings
from pipeline.data.sheet import Sheet, is_text
from pipeline.data.types import is_padded, read_columns
from pipeline.errors import InputError, quoted
from pipeline.evaluation.leaks import find_leaks
from pipeline.features.prepare import prepare
from pipeline.features.steps import Step, Training
from pipeline.starter.affixes import drop_remarks, strip_affixes, take_upper_ends
from pipeline.starter.associations import Associations
from pipeline.starter.cells import Cells
from pipeline.starter.compound import plan_duration, plan_parts
from pipeline.starter.dated import are_dates_as_numbers, plan_dates
from pipeline.starter.draft import Draft
from pipeline.starter.features import add_features
from pipeline.starter.numeric import plan_numbers, plan_placeholders, plan_quantities
from pipeline.starter.survey import is_id_name

LONG_CODE = r"^\d{16,}$"  # as floats, such codes would run together


class Columns(NamedTuple):
    drafts: list[Draft]
    left_out: dict[str, str]  # each column, and why

    @property
    def doubts(self) -> list[str]:
        return [f"{draft.column}: {doubt}." for draft in self.drafts for doubt in draft.doubts]


class _Readable(NamedTuple):
    """A column after its steps."""

    draft: Draft
    name: str
    values: pd.Series  # in the training rows


def draft_columns(
    train: Labelled, test: Sheet | None, data: DataSettings, taken: Collection[str] = ()
) -> Columns:
    """The columns in `taken`, which a config's own steps and terms have, are passed over."""
    sheet = train.sheet
    special = {data.target: "", data.id: "it is the id.", data.weight: "it is the rows' weight."}
    left_out = {
        heading: why for name, why in special.items() if name and (heading := match_name(name, sheet.header))
    }
    names = [name for name in sheet.header if name not in left_out and name not in taken]
    reader = _Reader(train, test, data, {*sheet.header, *(test.header if test else ()), *taken})
    readable = {}
    for name in names:
        try:
            readable[name] = reader.read(name)
        except InputError as reason:
            left_out[name] = str(reason)

    table = table_of({name: column.values for name, column in readable.items()}, sheet.rows)
    left_out |= find_leaks(table, train.outcomes)
    associations = Associations.of(train.outcomes, _first_of_repeats(table))
    for name, column in readable.items():
        try:
            if name not in left_out:
                add_features(column.draft, column.name, column.values, associations)
        except InputError as reason:
            left_out[name] = str(reason)
    return Columns(
        [column.draft for name, column in readable.items() if name not in left_out],
        {name: left_out[name] for name in sheet.header if left_out.get(name)},
    )


def _first_of_repeats(table: pd.DataFrame) -> Ints | None:
    """A repeated row is predicted by its repeats through any column, which would pass for a category."""
    return np.flatnonzero(~table.duplicated()) if table.shape[1] > 3 else None


def _one_lost_its_zeros(columns: list[pd.Series]) -> bool:
    """As when a spreadsheet has saved one file's 02139 as 2139."""
    levels = [levels_of(column) for column in columns]
    padded = [texts[matches(texts, r"^0\d+$")].str.lstrip("0") for texts in levels]
    if len(columns) < 2 or padded[0].empty == padded[1].empty:
        return False
    return bool(padded[0].isin(levels[1]).any() or padded[1].isin(levels[0]).any())


def _spellings_of_one_number(cells: pd.Series, values: pd.Series) -> list[str]:
    """Such as the versions 1.1 and 1.10. Whole numbers are passed over, since 2.0 is only ever 2."""
    if kind_of(values) != "number" or not is_text(cells) or cells.nunique() == values.nunique():
        return []
    fractions = values[values % 1 > 0]
    spelled = pd.DataFrame({"value": fractions, "text": cells[fractions.index].str.strip()}).drop_duplicates()
    twins = spelled[spelled.value.duplicated(keep=False)].sort_values(["value", "text"])
    return twins.text[:2].tolist()


@dataclass(frozen=True)
class _Reader:
    train: Labelled
    test: Sheet | None
    data: DataSettings
    taken: set[str]

    def read(self, name: str) -> _Readable:
        """Raises the reason to leave the column out."""
        if self.test and not match_name(name, self.test.header):
            raise InputError("the test file does not have it.")
        draft = Draft(name, self.taken)
        told = self.data.types.get(match_name(name, self.data.types) or "")
        try:
            columns = self._as(name, told)
        except InputError:
            if told:
                raise
            columns, draft.kind = self._as(name, "text"), "text"
        if not told and kind_of(columns[0]) == "number" and self._is_code_or_date(name, columns):
            columns, draft.kind = self._as(name, "text"), "text"

        if not told and (twins := _spellings_of_one_number(self.train.sheet.cells[name], columns[0])):
            draft.doubts.append(
                f"{quoted(twins[0])} and {quoted(twins[1])} are read as one number. "
                f"If they are different codes, set data.types: {{{name}: text}}"
            )

        result = name
        if kind_of(columns[0]) == "text" and not told:
            result = self._plan_text(draft, Cells.of(columns)) or name
            draft.kind = "text" if draft.steps else draft.kind
        if result == name and kind_of(columns[0]) == "text" and not told and _one_lost_its_zeros(columns):
            draft.doubts.append(
                "one file has zeros in front of its codes and the other has none, so they count as different "
                "codes. If they are the same, save both files with the zeros"
            )
        prepared = self._after_steps(draft, result, columns)
        if kind_of(prepared[0]) == "number" and not draft.features and "`" not in name:
            known = plan_placeholders(draft, result, numbers(stack(prepared)))
            if known != result:
                result, prepared = known, self._after_steps(draft, known, columns)
        return _Readable(draft, result, prepared[0])

    @property
    def sheets(self) -> list[Sheet]:
        return [self.train.sheet, *([self.test] if self.test else [])]

    def _as(self, name: str, kind: Kind | None) -> list[pd.Series]:
        """The column in each file, just as a run would read it."""
        first = read_columns(self.train.sheet, {name: kind}, self.data.decimal, self.test)[name]
        others = (
            read_columns(sheet, {name: first.type}, self.data.decimal)[name] for sheet in self.sheets[1:]
        )
        return [first.values, *(other.values for other in others)]

    def _is_code_or_date(self, name: str, columns: list[pd.Series]) -> bool:
        """Whole numbers such as 07 and 20240331."""
        values = numbers(columns[0])
        if (values % 1 > 0).any() or np.isnan(values).all():
            return False
        if any(is_padded(sheet.cells[sheet.name_of(name)]) for sheet in self.sheets):
            return True
        is_long = 1e7 < float(np.nanmedian(values)) < 1e14 and not is_id_name(name)
        return is_long and are_dates_as_numbers(Cells.of([as_text(column) for column in columns]))

    def _plan_text(self, draft: Draft, cells: Cells) -> str | None:
        """The name of the column of numbers that the text spells, if it does."""
        if not cells.has_digit.any():
            return None
        if are_dates_as_numbers(cells) and not is_id_name(draft.column):
            return plan_dates(draft, cells)
        is_digits = cells.share(matches(cells.texts, r"^\d+$")) > 0.5
        if is_digits and matches(cells.texts, rf"^0\d*[1-9]\d*$|{LONG_CODE}").any():
            return None
        decimals = {sheet.decimal for sheet in self.sheets} - {None}
        marks = Hints(
            self.data.decimal,
            decimals.pop() if len(decimals) == 1 else None,
            any(sheet.semicolons for sheet in self.sheets),
        )
        cells = strip_affixes(draft, take_upper_ends(draft, drop_remarks(draft, cells)))
        return (
            plan_numbers(draft, cells, marks)
            or plan_dates(draft, cells)
            or plan_parts(draft, cells)
            or plan_quantities(draft, cells, marks)
            or plan_duration(draft, cells)
        )

    def _after_steps(self, draft: Draft, result: str, columns: list[pd.Series]) -> list[pd.Series]:
        if not draft.steps:
            return columns
        table, *others = (table_of({draft.column: column}, len(column)) for column in columns)
        steps = check([step for step, _ in draft.steps], list[Step])
        ready = prepare(steps, Training(table, self.train.outcomes, self.train.target, others)).ready
        return [each[result] for each in (ready.table, *ready.others)]
