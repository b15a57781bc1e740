"""What candidate terms are built from: each column as a factor, and the groups of rows that share a value."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from pipeline.arrays import Floats, Ints
from pipeline.data.columns import kind_of
from pipeline.data.names import require_name
from pipeline.features.feature import Block, Feature, learn_feature
from pipeline.features.prepare import select
from pipeline.features.steps.group import Group
from pipeline.features.steps.target_rate import TargetRate
from pipeline.features.terms import Curve, Factor, Missing, Named, OneHot, Poly, Term
from pipeline.selection.columns import Columns
from pipeline.selection.current import centred, dense

MOST_LEVELS = 200  # for a weight each; a category with more is known by its rate
MOST_CLASSES = 10  # for a rate each
SMOOTHING = 2  # of a rate, in rows
Key = tuple[str, ...]


class Candidate(NamedTuple):
    term: Term
    among: int  # how many of its kind were sifted; the best of many needs a higher bar
    replaces: Term | None = None


class Pool:
    def __init__(self, columns: Columns, start: Sequence[Term]) -> None:
        self.columns = columns
        self.factors: dict[str, Factor] = {}  # the form in which each column enters a product
        self.groups: dict[str, Ints] = {}  # each row's, or -1, for the columns whose values recur
        self.rates: dict[Key, Factor] = {}  # those made so far
        self._learned: dict[Term, tuple[Feature, Block]] = {}
        self._bases: dict[str, Floats] = {}
        codes = {name for term in start if isinstance(term, OneHot) for name in self.names_in(term)}
        seen = set()
        for name in columns.usable:
            column = columns.table[name]
            groups, is_number = pd.factorize(column)[0], kind_of(column) == "number"
            levels, content = groups.max() + 1, (column.to_numpy() if is_number else groups).tobytes()
            if np.ptp(groups) == 0 or (content in seen and name in columns.steps):  # a constant, or a copy
                continue
            seen.add(content)
            if is_number and levels > 2 and name not in codes:
                self.factors[name] = Curve([name])
                if column.isna().any():
                    self.factors[Missing([name]).label] = Missing([name])
            elif levels <= MOST_LEVELS:
                self.factors[name] = OneHot([name]) if is_number else Named([name])
            if 1 < levels < 0.95 * column.count() and not isinstance(columns.steps.get(name), Group):
                self.groups[name] = groups

    def learned(self, term: Term) -> tuple[Feature, Block]:
        if term not in self._learned:
            table = self.columns.table
            is_as_spelled = all(name in table for name in term.reads)
            self._learned[term] = learn_feature(term, table if is_as_spelled else select(table, term.reads))
        return self._learned[term]

    def keep_only(self, terms: Iterable[Term]) -> None:
        """Free the memory of the other terms, and let those on new columns enter products."""
        self._learned = {term: self.learned(term) for term in terms}
        for term in self._learned:
            names = self.names_in(term)
            if isinstance(term, Factor) and len(names) == 1 and term.column in self.columns.steps:
                self.factors.setdefault(names[0], term)

    def names_in(self, term: Term) -> list[str]:
        """As `factors` knows them."""
        names = []
        for factor in term.factors:
            own = [require_name(name, self.columns.table.columns) for name in factor.columns]
            is_whole = isinstance(factor, Missing) or factor in self.rates.values()
            names += [replace(factor, columns=own).label] if is_whole else own
        return list(dict.fromkeys(names))

    def contains(self, term: Term, other: Term) -> bool:
        """Whether a cross is another, within each level of more categories."""
        if len(other.factors) < 2 or not set(other.factors) < set(term.factors):
            return False
        return all(self.learned(extra)[1].numbers is None for extra in set(term.factors) - set(other.factors))

    def is_curved(self, name: str) -> bool:
        return isinstance(self.factors.get(name), Curve)

    def levels(self, name: str) -> int:
        return int(self.groups[name].max()) + 1

    def width(self, term: Term) -> int:
        block = self.learned(term)[1]
        return block.cells * block.width

    def basis(self, name: str) -> Floats:
        """A few columns that stand for the factor in a rough test."""
        if name not in self._bases:
            factor = self.factors[name]
            if isinstance(factor, Curve):  # without its line, which is much like the first wave
                columns = dense(self.learned(replace(factor, size=5))[1])[1:]
            else:
                columns = dense(self.learned(factor)[1])
            self._bases[name] = centred(columns[:1] if len(columns) == 2 else columns)
        return self._bases[name]

    def can_rate(self, groups: Ints) -> bool:
        """Not if relatives always share a fold: a new row would then have none."""
        outcomes = self.columns.training.outcomes
        if outcomes.groups is None:
            return outcomes.family.classes <= MOST_CLASSES
        parts = len(np.unique((groups * (outcomes.groups.max() + 1) + outcomes.groups)[groups >= 0]))
        return outcomes.family.classes <= MOST_CLASSES and parts > 1.05 * (groups.max() + 1)

    def rate(self, key: Key) -> Factor:
        if key not in self.rates:
            name = self.columns.new_name(f"{'_'.join(key)}_rate")
            of_classes = self.columns.training.outcomes.family.classes > 0
            made = self.columns.make(TargetRate(name, list(key), smoothing=SMOOTHING, log_odds=of_classes))
            # A rate is never curved: with enough weights, a model could work a row's own label out of it.
            self.rates[key] = Named(made) if len(made) == 1 else Poly(made, degree=1)
        return self.rates[key]
