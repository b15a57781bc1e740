"""What trees are given: the columns that a config's terms read. They find curves and crosses themselves."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from pipeline.data.columns import kind_of, numbers
from pipeline.features.feature import Feature, learn_feature
from pipeline.features.linear import columns_read
from pipeline.features.prepare import select
from pipeline.features.terms import Factor, Missing, Named, OneHot, Term
from pipeline.features.terms.term import Medians
from pipeline.features.trees.boosting import Inputs


def learn_inputs(terms: Sequence[Term], table: pd.DataFrame) -> list[Feature]:
    """Numbers and categories first, a column each; then any words, a column for each token."""
    table = select(table, columns_read(terms))
    inputs: dict[str, Factor] = {}
    for factor in (factor for term in terms for factor in term.factors):
        if factor.is_sparse or isinstance(factor, Missing):
            inputs.setdefault(repr(factor), factor)
            continue
        for column in factor.columns:
            if not isinstance(factor, OneHot):
                inputs.setdefault(column, Named([column]))
            elif kind_of(table[column]) == "number":  # it may be a number too, in another term
                inputs.setdefault(factor.label, factor)
            else:
                inputs[column] = factor
    return [_learn(factor, table) for factor in sorted(inputs.values(), key=lambda factor: factor.is_sparse)]


def _learn(factor: Factor, table: pd.DataFrame) -> Feature:
    if isinstance(factor, Named) and kind_of(table[factor.column]) != "text":
        return Feature(factor, [Medians({})], [], [len(table)])  # no median: a missing number stays missing
    return learn_feature(factor, table)[0]


def places(features: Sequence[Feature]) -> list[slice]:
    """Each feature's columns in the matrix."""
    widths = (len(feature.number_names()) for feature in features)
    return [slice(*edges) for edges in pairwise(accumulate(widths, initial=0))]


def category_columns(features: Sequence[Feature]) -> list[int]:
    return [place for place, feature in enumerate(features) if feature.keys]


def input_matrix(features: Sequence[Feature], table: pd.DataFrame) -> Inputs:
    """A category is its level's number. A missing number and an unseen level are NaN."""
    table = select(table, columns_read([feature.term for feature in features]))
    plain = [feature for feature in features if not feature.term.factors[0].is_sparse]
    dense = np.empty((len(table), len(plain)))
    for place, feature in enumerate(plain):
        dense[:, place] = _values(feature, table)
    if len(plain) == len(features):
        return dense
    from scipy.sparse import csr_matrix, hstack

    words = [_values(feature, table) for feature in features[len(plain) :]]
    return csr_matrix(hstack([csr_matrix(dense), *words]))


def _values(feature: Feature, table: pd.DataFrame) -> Inputs:
    if isinstance(feature.term, Named) and not feature.keys:
        return numbers(table[feature.term.column])
    block = feature.block(table)
    if block.numbers is not None:
        return block.numbers.values.T if block.is_sparse else block.numbers.values[0]
    assert block.codes is not None
    return np.where(block.codes < 0, np.nan, block.codes)
