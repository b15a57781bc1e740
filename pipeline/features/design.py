"""Lay the features' blocks side by side as the model's matrix, and hand its weights back out to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from pipeline import limits
from pipeline.arrays import Floats, Ints
from pipeline.data import arrow
from pipeline.features.feature import Block, Feature
from pipeline.features.reference import free_cells
from pipeline.model.matrix import Matrix, Sparse
from pipeline.model.problem import Labels, Problem
from pipeline.model.scaling import centre_and_spread
from pipeline.model.settings import Settings
from pipeline.parallel import split, spread

SMALL = 150_000  # cells; below this, one-hot blocks are quicker written out than SciPy is imported
LARGE = 10_000_000  # cells; above this, freed memory is worth returning to the system


@dataclass(frozen=True)
class Design:
    problem: Problem
    places: list[Ints]  # for each block, (cells, width): the matrix's columns, or -1 for a reference level
    typical: list[Floats]  # for each block, the mix of its cells that stands in for an unseen one

    def hand_out(self, slopes: Floats) -> list[Floats]:
        """Each block's weights, as `Block.push` takes them."""
        padded = np.concatenate([slopes, np.zeros((*slopes.shape[:-1], 1))], axis=-1)
        weights = (padded[..., places] for places in self.places)
        return [
            np.concatenate([own, (mix @ own)[..., None, :]], axis=-2)
            for own, mix in zip(weights, self.typical, strict=True)
        ]

    def column_names(self, features: Sequence[Feature]) -> list[str]:
        names = [""] * (self.problem.X.columns + 1)
        for feature, places in zip(features, self.places, strict=True):
            for name, place in zip(feature.names(), places.ravel().tolist(), strict=True):
                names[place] = name
        return names[:-1]

    def gather(self, weights: Sequence[Floats]) -> Floats:
        """The slopes again, from weights for each block's cells."""
        slopes = np.zeros((*weights[0].shape[:-2], self.problem.X.columns + 1))
        for places, own in zip(self.places, weights, strict=True):
            slopes[..., places] = own
        return slopes[..., :-1]


def design(
    learned: Sequence[tuple[Feature, Block]], labels: Labels, settings: Settings, one_copy: bool = False
) -> Design:
    """With `one_copy`, blocks drop their own numbers and read the matrix's. That saves memory, but the
    whole matrix then lives as long as any of them."""
    blocks = [block for _, block in learned]
    rows, terms = len(labels.codes), sum(block.cells * block.width for block in blocks)
    numbers = sum(block.width for block in blocks)
    outputs = 1 if labels.classes == 2 else labels.classes
    limits.refuse_above(
        limits.TERMS, terms * outputs, "the number of weights", "Use min_count, or cross less."
    )
    limits.refuse_above(limits.NUMERIC_TERMS, numbers, "the number of numeric terms", "Use fewer features.")
    limits.refuse_above(
        limits.DENSE_CELLS, rows * numbers, "rows times numeric terms", "Use fewer features or rows."
    )

    kept = free_cells([feature for feature, _ in learned], settings)
    is_dense = [
        rows * terms <= SMALL or block.cells <= 2 or not free.any()
        for block, free in zip(blocks, kept, strict=True)
    ]
    places: list[Ints] = [np.empty(0, np.int64)] * len(blocks)
    presets, columns, dense_columns = [np.empty(0)], 0, 0
    for index in sorted(range(len(blocks)), key=lambda index: not is_dense[index]):
        block, free = blocks[index], kept[index]
        places[index] = np.full((block.cells, block.width), -1)
        places[index][free] = columns + np.arange(free.sum() * block.width).reshape(-1, block.width)
        presets.append(np.tile(_preset(block, labels, settings), free.sum()))
        columns += len(presets[-1])
        dense_columns = columns if is_dense[index] else dense_columns

    dense = np.empty((dense_columns, rows))
    for block, own in compress(zip(blocks, places, strict=True), is_dense):
        _write(block, own, dense, one_copy)
    if one_copy and dense.size > LARGE:
        arrow.give_back_memory()
    coded = [
        (block, own - dense_columns)
        for block, own, chosen in zip(blocks, places, is_dense, strict=True)
        if not chosen
    ]
    X = Matrix(dense.T, _sparse(coded, rows, columns - dense_columns) if coded else None)
    return Design(
        Problem(X, labels, np.concatenate(presets)), places, [_typical(block, settings) for block in blocks]
    )


def _preset(block: Block, labels: Labels, settings: Settings) -> Floats:
    if block.numbers is None or not block.numbers.scaled:
        return np.ones(block.width)
    if block.codes is None:
        return np.full(block.width, np.nan)
    return centre_and_spread(settings.scale, block.numbers.values.T, labels.counts)[
        1
    ]  # one scale for all cells


def _typical(block: Block, settings: Settings) -> Floats:
    """Without a penalty a rare level's weight can be wild, so there the levels count by their rows."""
    if block.codes is None or settings.penalised:
        return np.full(block.cells, 1 / block.cells)
    return np.asarray(np.bincount(block.codes, minlength=block.cells) / len(block.codes))


def _write(block: Block, places: Ints, dense: Floats, one_copy: bool) -> None:
    kept = np.flatnonzero(places[:, 0] >= 0)
    if not len(kept):
        return
    target = dense[places[kept[0], 0] : places[kept[-1], -1] + 1].reshape(len(kept), block.width, -1)
    target[:] = 1 if block.numbers is None else block.numbers.values
    if block.codes is not None:
        target *= (block.codes == kept[:, None])[:, None]
    elif one_copy and block.numbers is not None:
        block.numbers.values = target[0]


def _sparse(coded: Sequence[tuple[Block, Ints]], rows: int, columns: int) -> Sparse:
    """Every row has one entry for each number of each block, so the arrays are plain rectangles."""
    from scipy.sparse import csr_array

    entries = sum(block.width for block, _ in coded)
    indices, values = np.empty((rows, entries), np.int32), np.empty((rows, entries))
    # A reference level keeps its entry, as a 0 in the block's first column.
    lookups = [np.maximum(places, places[places >= 0].min()).astype(np.int32) for _, places in coded]

    def fill(part: slice) -> None:
        entry = 0
        for (block, places), lookup in zip(coded, lookups, strict=True):
            assert block.codes is not None
            own, codes = slice(entry, entry := entry + block.width), block.codes[part]
            indices[part, own] = lookup.take(codes, axis=0)
            values[part, own] = 1 if block.numbers is None else block.numbers.values[:, part].T
            if places.min() < 0:
                values[part, own] *= places[codes] >= 0

    spread(fill, split(rows, 1 + rows // 50_000))
    starts = np.arange(0, (rows + 1) * entries, entries, dtype=np.int32)
    return csr_array((values.ravel(), indices.ravel(), starts), shape=(rows, columns))
