"""The columns that a search can build on: the table's own, and what can be cut or summed out of them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import kind_of, level_counts, levels_of, matches, numbers, with_columns
from pipeline.data.names import match_name, plain_name
from pipeline.errors import InputError
from pipeline.evaluation.leaks import find_leaks
from pipeline.evaluation.study import Study
from pipeline.features.expressions import evaluate, reference
from pipeline.features.linear import columns_read
from pipeline.features.prepare import select
from pipeline.features.steps import Step, Training
from pipeline.features.steps.derive import Derive
from pipeline.features.steps.group import Group
from pipeline.features.terms import OneHot
from pipeline.starter.cells import Cells
from pipeline.starter.dated import find_dates
from pipeline.starter.survey import is_id_name

SEPARATORS = ("/", "_", "-", ",", ".", " ", "|", ":")
FEW_LEVELS = 30  # a text with no more is a plain category, and is not cut into parts
MOST_PARTS = 5
MOST_SUMMED = 60  # columns, so that the sum still fits on a line or two
WORDS = 20
CONVERSION = re.compile(r"^(number|quantity|date|try_date)\((?!split|slice)|^null if .* in \[")
SAMPLE = 2000  # distinct texts, from which a column's form is judged


class Columns:
    """The choosing rows of every usable column, and the step that makes each new one."""

    def __init__(self, study: Study, rows: Ints, barred: Collection[str]) -> None:
        self.steps: dict[str, Step] = {}  # by the column that each makes
        self._taken = set(
            map(plain_name, [*study.table.columns, *study.dataset.train.header, study.config.data.target])
        )
        self._derived: dict[str, str] = {}  # each expression's column
        self._prepared = study.prepared
        self.own = [name for name in _comparable(study) if name not in barred]
        self._add_derived_columns(study)
        # Steps that learn are fitted again, so that no other row's outcome reaches these.
        others = np.setdiff1d(np.arange(study.rows), rows)
        training = self._prepared.fold(rows, others, self._prepared.ready.table.columns)[0]
        if training.outcomes.groups is not None:  # a copy of a row is no new evidence
            copies = training.table[self.own].assign(**{"`group": training.outcomes.groups}).duplicated()
            training = training._replace(included=~copies.to_numpy()).only_included()
        self.training: Training = training
        self.leaks = find_leaks(select(self.table, self.steps), training.outcomes)
        self.usable = [name for name in (*self.own, *self.steps) if name not in self.leaks]

    @property
    def table(self) -> pd.DataFrame:
        return self.training.table

    def new_name(self, wanted: str) -> str:
        if plain_name(wanted) in self._taken:
            return self.new_name(f"{wanted}_2")
        self._taken.add(plain_name(wanted))
        return wanted

    def make(self, step: Step) -> list[str]:
        """Run a step on the choosing rows alone, and return the names of its columns."""
        _, made = step.fit(self.training._replace(table=select(self.table, step.reads), others=[]))
        self.training = self.training._replace(table=with_columns(self.table, made))
        self.steps |= dict.fromkeys(made, step)
        return list(made)

    def derive(self, name: str, expression: str) -> str:
        """Like `make`, but an expression is made only once."""
        if expression not in self._derived:
            (self._derived[expression],) = self.make(Derive({self.new_name(name): expression}))
        return self._derived[expression]

    def steps_for(self, names: Iterable[str]) -> list[Step]:
        """The new steps that these columns need, each after those that it reads."""
        needed: list[Step] = []
        for step in (self.steps[name] for name in names if name in self.steps):
            needed += [each for each in (*self.steps_for(step.reads), step) if each not in needed]
        return needed

    def _add_derived_columns(self, study: Study) -> None:
        """None of them reads an outcome."""
        table = study.table
        for name in self.own:
            for suffix, expression in _from_text(name, table) if kind_of(table[name]) == "text" else ():
                self._add(Derive({self.new_name(f"{name}_{suffix}"): expression}))
        ids = [name for name in self.own if is_id_name(name) and table[name].is_unique]
        ids.append(match_name(study.config.data.id or "", self.own) or "")
        self.own = [name for name in self.own if name not in ids]
        terms = set(study.config.terms)
        for name in [*self.own, *self.steps]:
            column = self._prepared.ready.table[name]
            could_be_a_code = name in self.steps or kind_of(column) == "text" or OneHot([name]) in terms
            if could_be_a_code and 3 * FEW_LEVELS < column.nunique() < 0.95 * column.count():
                self._add(Group(self.new_name(f"{name}_size"), [name], scope="all"))
        for name, expression in _sums(table, self.own):
            self._add(Derive({self.new_name(name): expression}))

    def _add(self, step: Step) -> None:
        with suppress(InputError):  # such as a part that is no number in the test file
            self._prepared = self._prepared.then([step])
            self.steps[step.makes[0]] = step


def made_from(study: Study, names: Iterable[str]) -> set[str]:
    """These columns, and those that the config's steps make from them."""
    columns = set(names)
    for applied in study.prepared.applied:
        if not columns.isdisjoint(applied.sources.values()):
            columns.update(applied.made)
    return columns


def _comparable(study: Study) -> Iterator[str]:
    """The columns that the test file has too and that an expression can name, but not the raw form of one
    that the config reads as a number or a date."""
    used = set(map(study.prepared.name_of, columns_read(study.config.terms)))
    converted = {
        name
        for applied in study.prepared.applied
        if isinstance(step := applied.fitted.step, Derive)
        and any(map(CONVERSION.search, step.expressions.values()))
        for name in applied.sources.values()
        if name not in used and name not in applied.made
    }
    test, weight = study.test, match_name(study.config.data.weight or "", study.table.columns)
    for name in study.table.columns:
        in_test = test is None or (name in test.columns and kind_of(test[name]) == kind_of(study.table[name]))
        if in_test and "`" not in name and name not in {weight, *converted, *study.prepared.from_outcomes}:
            yield name


def _from_text(name: str, table: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """A suffix for the name, and the expression, of each thing that can be read from a text."""
    source = reference(name)
    texts = _distinct(source, table)
    if len(texts) <= FEW_LEVELS:
        return
    try:
        dates = find_dates(Cells.of([table[name]]))
    except InputError:  # dates in two orders
        return
    if dates:
        day = f"try_date({', '.join([source, *map(repr, dates.formats)])})"
        yield "day", day
        yield from ((part, f"{part}({day})") for part in ("year", "month", "weekday", "hour"))
        return
    if texts.str.count(" ").mean() >= 5:
        words = Counter(filter(str.isalpha, " ".join(texts).lower().split())).most_common(WORDS)
        yield from ((f"has_{word}", f"{word!r} in lower({source})") for word, _ in words)
    else:
        yield from _parts(source, table, depth=2)
        # A code's first letter may mean something, unlike a word's.
        if texts.str.contains(r"\d").mean() > 0.5:
            yield "initial", f"slice({source}, 0, 1)"


def _parts(source: str, table: pd.DataFrame, depth: int) -> Iterator[tuple[str, str]]:
    """Of a code such as B/12/S or a name such as "Braund, Mr. Owen", and then the parts of those."""
    texts = _distinct(source, table)
    counts = {mark: np.array([text.count(mark) for text in texts]) for mark in SEPARATORS}
    mark = next((mark for mark in SEPARATORS if (counts[mark] > 0).mean() > 0.8), None)
    if mark is None:
        return
    usual = int(np.bincount(counts[mark]).argmax())
    is_regular = usual < MOST_PARTS and (counts[mark] == usual).mean() > 0.8
    for index in range(usual + 1) if is_regular else (0, -1):
        suffix, part = "last" if index < 0 else str(index + 1), f"split({source}, {mark!r}, {index})"
        levels = _distinct(part, table)
        if len(levels) > 12 and matches(levels, r"^\d{1,15}$").all():
            yield suffix, f"number({part}, '.')"
            continue
        yield suffix, part
        if depth > 1 and len(levels) > FEW_LEVELS:
            yield from ((f"{suffix}_{inner}", made) for inner, made in _parts(part, table, depth - 1))


def _distinct(expression: str, table: pd.DataFrame) -> pd.Series:
    column = evaluate(expression, table)
    levels = levels_of(column)[level_counts(column) > 0]
    return levels.iloc[:: 1 + len(levels) // SAMPLE].reset_index(drop=True)


def _sums(table: pd.DataFrame, names: list[str]) -> Iterator[tuple[str, str]]:
    """Over the amounts that are often 0, such as kinds of spending, and over the missing values."""
    values = {name: numbers(table[name]) for name in names if kind_of(table[name]) == "number"}
    often_zero = (name for name, each in values.items() if (each == 0).mean() > 0.2 and not (each < 0).any())
    amounts = [reference(name) for name in often_zero if table[name].nunique() > 10]
    incomplete = [reference(name) for name in names if table[name].isna().any()]
    if 2 <= len(amounts) <= MOST_SUMMED:
        yield "total", f"sum({', '.join(amounts)})"
        yield "nonzero", f"sum({', '.join(f'{name} > 0' for name in amounts)})"
    if 2 <= len(incomplete) <= MOST_SUMMED:
        yield "missing_count", f"sum({', '.join(f'is_missing({name})' for name in incomplete)})"
