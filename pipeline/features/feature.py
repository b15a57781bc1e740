"""One term, with what it learned: from rows to a block of the matrix, and on to its part of the logits."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.arrays import Floats, Ints
from pipeline.data.columns import LARGEST, as_text, pick, to_list
from pipeline.errors import InputError
from pipeline.features.keys import distinct_rows, find
from pipeline.features.terms import Factor, Numbers, Term
from pipeline.features.terms.term import Medians


class Block(NamedTuple):
    """`cells * width` columns. A row is zero but in its own cell, where it has its numbers, or a 1."""

    cells: int
    codes: Ints | None  # each row's cell, or -1 if training never saw it; None if there is no category
    numbers: Numbers | None

    @property
    def width(self) -> int:
        return 1 if self.numbers is None else int(self.numbers.values.shape[0])

    @property
    def is_sparse(self) -> bool:
        return self.numbers is not None and not isinstance(self.numbers.values, np.ndarray)

    def take(self, rows: Ints) -> "Block":
        codes = None if self.codes is None else self.codes[rows]
        numbers = self.numbers and self.numbers._replace(values=self.numbers.values.take(rows, axis=1))
        return Block(self.cells, codes, numbers)

    def contribution(self, weights: Floats) -> Floats:
        """Its part of the logits. `weights` is (classes?, cells + 1, width); the last cell is the unseen."""
        if self.numbers is None:
            return np.asarray(weights[..., 0][..., self.codes])
        if self.codes is None:
            return np.asarray(weights[..., 0, :] @ self.numbers.values)
        return np.asarray(
            sum(weights[..., at][..., self.codes] * values for at, values in enumerate(self.numbers.values))
        )


@dataclass(frozen=True, eq=False)
class Feature:
    """The tables that it is given hold the columns in `term.reads`, under those very names."""

    term: Term
    states: list[Any]  # one for each factor
    keys: list[pd.Series]  # of the cells, in sorted order: one column for each category
    counts: list[int]  # training rows in each cell; one more than the keys if rare cells are pooled

    @property
    def cells(self) -> int:
        return len(self.counts)

    @property
    def pooled(self) -> bool:
        return bool(self.keys) and self.cells > len(self.keys[0])

    @property
    def factors(self) -> list[tuple[Factor, Any]]:
        """Each with its state."""
        return list(zip(self.term.factors, self.states, strict=True))

    @property
    def medians(self) -> dict[str, float]:
        """What each numeric column is given where it is missing."""
        return {
            column: median
            for state in self.states
            if isinstance(state, Medians)
            for column, median in state.medians.items()
        }

    def block(self, table: pd.DataFrame) -> Block:
        categories, numbers = _multiplied(self.term, self.states, table)
        if not categories:
            return Block(1, None, numbers)
        codes = find(self.keys, categories)
        if self.pooled:
            codes = np.where(codes < 0, self.cells - 1, codes)
        return Block(self.cells, codes, numbers)

    def unseen(self, table: pd.DataFrame) -> int:
        """The number of rows with no cell of their own."""
        if not self.keys:
            return 0
        return int((find(self.keys, [table[name] for name in self.category_columns()]) < 0).sum())

    def category_columns(self) -> list[str]:
        return [factor.column for factor, state in self.factors if factor.names(state) is None]

    def number_names(self) -> list[str]:
        each = [names for factor, state in self.factors if (names := factor.names(state)) is not None]
        return [" * ".join(parts) for parts in product(*each)]

    def cell_names(self) -> list[str]:
        columns = self.category_columns()
        if not columns:
            return [""]
        parts = [
            [f"{column}={'(missing)' if level is None else level}" for level in to_list(as_text(key))]
            for column, key in zip(columns, self.keys, strict=True)
        ]
        names = [" * ".join(levels) for levels in zip(*parts, strict=True)]
        return [*names, f"{' * '.join(columns)}=(rare)"] if self.pooled else names

    def names(self) -> list[str]:
        """One for each weight."""
        numbers = self.number_names()
        return [
            f"{cell} * {number}" if cell and number else cell or number
            for cell in self.cell_names()
            for number in numbers
        ]


def learn_feature(term: Term, table: pd.DataFrame) -> tuple[Feature, Block]:
    states = [factor.learn(table) for factor in term.factors]
    categories, numbers = _multiplied(term, states, table)
    if not categories:
        return Feature(term, states, [], [len(table)]), Block(1, None, numbers)
    keys, codes = distinct_rows(categories, sort=True)
    counts = np.bincount(codes)
    common = counts >= term.pooled_below
    if not common.all():
        keys = [pick(key, np.flatnonzero(common)) for key in keys]
        codes = np.where(common, np.cumsum(common) - 1, common.sum())[codes]
        counts = np.bincount(codes)
    codes = codes.astype(np.min_scalar_type(-len(counts)))
    return Feature(term, states, keys, counts.tolist()), Block(len(counts), codes, numbers)


def _multiplied(term: Term, states: list[Any], table: pd.DataFrame) -> tuple[list[pd.Series], Numbers | None]:
    """The term's categories, and every product of one number from each of its other factors."""
    factors = list(zip(term.factors, states, strict=True))
    if factors[0][0].is_sparse:  # it is never crossed, and takes no room but for the values that it has
        sparse = factors[0][0].values(states[0], table)
        assert isinstance(sparse, Numbers)
        return [], sparse
    width = math.prod(len(factor.names(state) or [""]) for factor, state in factors)
    limits.refuse_above(limits.NUMERIC_TERMS, width, f"the number of terms in {term.label}", "Cross fewer.")
    limits.refuse_above(
        limits.DENSE_CELLS, width * len(table), f"rows times terms in {term.label}", "Use fewer terms."
    )
    categories, numbers = [], None
    with np.errstate(over="ignore", invalid="ignore"):
        for factor, state in factors:
            part = factor.values(state, table)
            if isinstance(part, pd.Series):
                categories.append(part)
            elif numbers is None:
                numbers = part
            else:
                shape = len(numbers.values) * len(part.values), len(table)
                products = (numbers.values[:, None] * part.values).reshape(shape)
                numbers = Numbers(products, numbers.scaled or part.scaled)
    is_product = len(factors) > 1 or term.is_curve
    if (
        numbers is not None
        and numbers.scaled
        and is_product
        and not (np.abs(numbers.values) <= LARGEST).all()
    ):
        raise InputError(f"{term.label} has values beyond 1e100. Take a log or a root of its columns first.")
    return categories, numbers
