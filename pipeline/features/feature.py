"""One term, with what it learned: from rows to a block of the matrix, and on to a push on the log odds."""

import math
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from pipeline import limits
from pipeline.arrays import Floats, Ints
from pipeline.data.column import Column
from pipeline.data.keys import Keys, find, group_sorted
from pipeline.data.table import Table
from pipeline.data.types import LARGEST
from pipeline.errors import InputError
from pipeline.features.terms import Numbers, Term
from pipeline.options import State


class Block(NamedTuple):
    """`cells * width` columns. A row is zero but in its own cell, where it has its numbers, or a 1."""

    cells: int
    codes: Ints | None  # each row's cell, or -1 if training never saw it; None if there is no category
    numbers: Numbers | None

    @property
    def width(self) -> int:
        return 1 if self.numbers is None else len(self.numbers.values)

    def push(self, weights: Floats) -> Floats:
        """Its part of the logits. `weights` is (classes?, cells + 1, width); the last cell is the unseen."""
        if self.numbers is None:
            return np.asarray(weights[..., 0][..., self.codes])
        if self.codes is None:
            return np.asarray(weights[..., 0, :] @ self.numbers.values)
        return np.asarray(
            sum(weights[..., at][..., self.codes] * values for at, values in enumerate(self.numbers.values))
        )


class Learned(State, frozen=True):
    factors: list[list[float]]
    keys: Keys  # of the cells, in sorted order
    counts: list[int]  # training rows in each cell; one more than the keys if rare cells are pooled


@dataclass(frozen=True)
class Feature:
    term: Term
    learned: Learned

    @property
    def cells(self) -> int:
        return len(self.learned.counts)

    @property
    def pooled(self) -> bool:
        return bool(self.learned.keys) and self.cells > len(self.learned.keys[0])

    def block(self, table: Table) -> Block:
        categories, numbers = _multiplied(self.term, self.learned.factors, table)
        if not categories:
            return Block(1, None, numbers)
        codes = find(self.learned.keys, categories)
        return Block(
            self.cells, np.where(codes < 0, self.cells - 1, codes) if self.pooled else codes, numbers
        )

    def gaps(self, table: Table) -> dict[str, tuple[float, int]]:
        """For each numeric column with missing cells: the median that stands in, and for how many."""
        pairs = zip(self.term.factors, self.learned.factors, strict=True)
        medians = {
            column: median
            for factor, own in pairs
            for column, median in zip(factor.columns, own, strict=False)
        }
        return {
            column: (median, count)
            for column, median in medians.items()
            if (count := int(table[column].missing.sum()))
        }

    def unseen(self, table: Table) -> int:
        """The number of rows with no cell of their own."""
        keys = self.learned.keys
        return int((find(keys, table.select(self.category_columns())) < 0).sum()) if keys else 0

    def number_names(self) -> list[str]:
        each = [names for names in _names(self.term, self.learned.factors) if names is not None]
        return [" * ".join(parts) for parts in product(*each)]

    def category_columns(self) -> list[str]:
        names = _names(self.term, self.learned.factors)
        return [
            factor.columns[0] for factor, own in zip(self.term.factors, names, strict=True) if own is None
        ]

    def cell_names(self) -> list[str]:
        columns = self.category_columns()
        if not columns:
            return [""]
        parts = [
            [f"{column}={'(missing)' if level is None else level}" for level in key.as_text().to_list()]
            for column, key in zip(columns, self.learned.keys, strict=True)
        ]
        return [*map(" * ".join, zip(*parts, strict=True)), *[f"{' * '.join(columns)}=(rare)"] * self.pooled]

    def names(self) -> list[str]:
        numbers = self.number_names()
        return [
            f"{cell} * {number}" if cell and number else cell or number
            for cell in self.cell_names()
            for number in numbers
        ]


def learn_feature(term: Term, table: Table) -> tuple[Feature, Block]:
    table = table.only(term.reads)
    factors = [factor.learn(table) for factor in term.factors]
    categories, numbers = _multiplied(term, factors, table)
    if not categories:
        return Feature(term, Learned(factors, [], [table.rows])), Block(1, None, numbers)
    keys, codes = group_sorted(categories)
    counts = np.bincount(codes)
    common = counts >= term.pooled_below
    if not common.all():
        keys = [key.take(np.flatnonzero(common)) for key in keys]
        codes = np.where(common, np.cumsum(common) - 1, common.sum())[codes]
        counts = np.bincount(codes)
    return Feature(term, Learned(factors, keys, counts.tolist())), Block(
        len(counts), codes.astype(np.min_scalar_type(-len(counts))), numbers
    )


def _names(term: Term, learned: list[list[float]]) -> list[list[str] | None]:
    return [factor.names(own) for factor, own in zip(term.factors, learned, strict=True)]


def _multiplied(term: Term, learned: list[list[float]], table: Table) -> tuple[list[Column], Numbers | None]:
    """The term's categories, and every product of one number from each of its other factors."""
    width = math.prod(len(names) for names in _names(term, learned) if names is not None)
    limits.refuse_above(limits.NUMERIC_TERMS, width, f"the number of terms in {term.label}", "Cross fewer.")
    limits.refuse_above(
        limits.DENSE_CELLS, width * table.rows, f"rows times terms in {term.label}", "Use fewer terms."
    )
    categories, numbers = [], None
    with np.errstate(over="ignore", invalid="ignore"):
        for factor, own in zip(term.factors, learned, strict=True):
            part = factor.values(own, table)
            if isinstance(part, Column):
                categories.append(part)
            elif numbers is None:
                numbers = part
            else:
                products = numbers.values[:, None] * part.values
                numbers = Numbers(
                    products.reshape(len(numbers.values) * len(part.values), table.rows),
                    numbers.scaled or part.scaled,
                )
    if (
        numbers is not None
        and term.key in ("poly", "cross")
        and not (np.abs(numbers.values) <= LARGEST).all()
    ):
        raise InputError(f"{term.label} has values beyond 1e100. Take a log or a root of its columns first.")
    return categories, numbers
