"""Which cells are held at 0 when no penalty settles their weights. The rules are R's."""

from collections.abc import Sequence

import numpy as np

from pipeline.arrays import Bools
from pipeline.features.feature import Feature
from pipeline.features.keys import sorted_ranks
from pipeline.model.settings import Settings


def free_cells(features: Sequence[Feature], settings: Settings) -> list[Bools]:
    """A category's cells add up to the same term without that category. If the model has that term too,
    the category's first level is the reference. Failing that, categories alone add up to the bias."""
    free = [np.ones(feature.cells, bool) for feature in features]
    if settings.penalised:
        return free
    present, has_constant = {_factors(feature) for feature in features}, settings.bias
    for feature, cells in zip(features, free, strict=True):
        for column, key in zip(feature.category_columns(), feature.keys, strict=True):
            if _factors(feature) - {column} in present and len(key) == len(cells):
                ranks = sorted_ranks(key)
                cells[ranks == ranks.min()] = False
        if cells.all() and len(feature.category_columns()) == len(feature.term.factors):
            cells[0], has_constant = not has_constant, True
    return free


def _factors(feature: Feature) -> frozenset[object]:
    """A category by its column, and numbers by their names."""
    return frozenset(
        factor.column if (names := factor.names(state)) is None else tuple(names)
        for factor, state in feature.factors
    )
