"""Features with their weights: train them on a prepared table, and predict for any other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.errors import blame
from pipeline.features.design import Design
from pipeline.features.feature import Block, Feature, learn_feature
from pipeline.features.keys import find
from pipeline.features.prepare import select
from pipeline.features.terms import Term
from pipeline.model.fit import Coefficients, Fit, fit
from pipeline.model.settings import Settings
from pipeline.parallel import parallel_map

Learned = tuple[Feature, Block]
MANY_ROWS = 20_000  # from here on, threads pay for themselves


@dataclass(frozen=True)
class Linear:
    features: list[Feature]
    weights: list[Floats]  # for each feature, as `Block.contribution` takes them, in the columns' own units
    bias: Floats
    averages: list[Floats]  # each feature's mean contribution over the training rows; empty in a fold

    @property
    def terms(self) -> list[Term]:
        return [feature.term for feature in self.features]

    @property
    def average(self) -> Floats:
        """The mean logits of the training rows."""
        return np.asarray(self.bias + sum(self.averages))

    def logits(self, table: pd.DataFrame) -> Floats:
        table = select(table, columns_read(self.terms))
        return self.logits_of((feature.block(table) for feature in self.features), len(table))

    def logits_of(self, blocks: Iterable[Block], rows: int) -> Floats:
        logits = self.bias[..., None] + np.zeros(rows)
        for block, weights in zip(blocks, self.weights, strict=True):
            logits += block.contribution(weights)
        return logits

    def contributions(self, table: pd.DataFrame) -> list[Floats]:
        """How far each term moves the logits from `average`."""
        table = select(table, columns_read(self.terms))
        return [
            feature.block(table).contribution(weights) - average[..., None]
            for feature, weights, average in zip(self.features, self.weights, self.averages, strict=True)
        ]

    def by_token(self, term: Term, row: pd.DataFrame) -> dict[str, Floats]:
        """For a term of words, what each token of one row adds to its logits. Empty for any other term."""
        feature, weights = self._by_term[repr(term)]
        if not term.factors[0].is_sparse:
            return {}
        numbers: Any = feature.block(select(row, term.reads)).numbers
        present, tokens = numbers.values.tocoo(), feature.states[0].tokens
        return {
            tokens[at]: weights[..., 0, at] * value
            for at, value in zip(present.row, present.data, strict=True)
        }

    def starting_weights(self, feature: Feature, width: int) -> Floats:
        """For the same term, learned again from other rows; zeros if this model lacks the term."""
        known, weights = self._by_term.get(repr(feature.term), (None, None))
        if known is None or weights is None or weights.shape[-1] != width:
            return np.zeros((*self.bias.shape, feature.cells, width))
        if known is feature or not feature.keys:
            return weights[..., :-1, :]
        cells = np.append(find(known.keys, feature.keys), known.cells - 1)  # the last is for the pooled cell
        return weights[..., cells[: feature.cells], :]

    @cached_property
    def _by_term(self) -> dict[str, tuple[Feature, Floats]]:
        pairs = zip(self.features, self.weights, strict=True)
        return {repr(feature.term): (feature, weights) for feature, weights in pairs}


def columns_read(terms: Sequence[Term]) -> list[str]:
    return list(dict.fromkeys(column for term in terms for column in term.reads))


def learn_features(
    entries: Sequence[Term], table: pd.DataFrame, known: Mapping[int, Learned] | None = None
) -> list[Learned]:
    """`known` has the terms that need no learning, by their place among all the terms."""

    def learn(item: tuple[int, tuple[int, Term]]) -> Learned:
        index, (place, term) = item
        if known and index in known:
            return known[index]
        with blame("features", place):
            return learn_feature(term, inputs)

    terms = [(place, term) for place, entry in enumerate(entries) for term in entry.each()]
    inputs = select(
        table, columns_read([term for at, (_, term) in enumerate(terms) if at not in (known or ())])
    )
    items = list(enumerate(terms))
    return parallel_map(learn, items) if len(table) > MANY_ROWS else [learn(item) for item in items]


def fit_linear(
    design: Design, settings: Settings, start: Linear | None = None, final: bool = True
) -> tuple[Linear, Fit]:
    """`start` is a model like the one to come, which saves the solver its first steps."""
    guess = None
    if start is not None and design.features:
        pairs = zip(design.features, design.places, strict=True)
        weights = [start.starting_weights(feature, places.shape[1]) for feature, places in pairs]
        guess = Coefficients(design.from_blocks(weights), start.bias)
    result = fit(design.problem, settings, guess, final)
    coefficients = result.coefficients
    averages = design.mean_contributions(coefficients.weights) if final else []
    weights = design.to_blocks(coefficients.weights)
    return Linear(design.features, weights, np.asarray(coefficients.bias), averages), result
