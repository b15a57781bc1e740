"""Lay the features' blocks side by side as the model's matrix, and give its weights back to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline import limits
from pipeline.arrays import Floats, Ints
from pipeline.errors import blame
from pipeline.features.feature import Block, Feature
from pipeline.features.reference import free_cells
from pipeline.model.outcomes import Outcomes
from pipeline.model.problem import Problem
from pipeline.model.scaling import centre_and_scale
from pipeline.model.settings import Settings
from pipeline.model.solvers.matrix import Matrix, Sparse
from pipeline.parallel import parallel_map, split

SMALL = 150_000  # cells; below this, one-hot blocks are quicker written out than SciPy is imported
ROWS_AT_ONCE = 50_000  # of the sparse arrays, which then stay in the cache while each block is written


@dataclass(frozen=True)
class Design:
    features: list[Feature]
    problem: Problem
    places: list[Ints]  # for each feature, (cells, width): the matrix's columns, or -1 for a reference level
    unseen_mixes: list[Floats]  # for each feature, the mix of its cells that an unseen level gets

    def to_blocks(self, weights: Floats) -> list[Floats]:
        """Each feature's weights, as `Block.contribution` takes them."""
        blocks = []
        for own, mix in zip(self._by_feature(weights), self.unseen_mixes, strict=True):
            unseen = (mix @ own)[..., None, :]
            blocks.append(np.concatenate([own, unseen], axis=-2))
        return blocks

    def from_blocks(self, blocks: Sequence[Floats]) -> Floats:
        """One weight for each column, from weights for each feature's cells."""
        weights = np.zeros((*blocks[0].shape[:-2], self.problem.X.columns + 1))
        for places, own in zip(self.places, blocks, strict=True):
            weights[..., places] = own
        return weights[..., :-1]

    def mean_contributions(self, weights: Floats) -> list[Floats]:
        outcomes = self.problem.outcomes
        row_weights = np.ones(self.problem.X.rows) if outcomes.weights is None else outcomes.weights
        means = self.problem.X.transposed_times(row_weights) / outcomes.total
        return [np.asarray(own.sum(axis=(-2, -1))) for own in self._by_feature(weights * means)]

    def column_names(self) -> list[str]:
        names = [""] * (self.problem.X.columns + 1)
        for feature, places in zip(self.features, self.places, strict=True):
            for name, place in zip(feature.names(), places.ravel().tolist(), strict=True):
                names[place] = name
        return names[:-1]

    def _by_feature(self, values: Floats) -> list[Floats]:
        padded = np.concatenate([values, np.zeros((*values.shape[:-1], 1))], axis=-1)  # 0 at place -1
        return [padded[..., places] for places in self.places]


def build_matrix(learned: Sequence[tuple[Feature, Block]], outcomes: Outcomes, settings: Settings) -> Design:
    """Numbers and small categories come first, as dense columns. Large ones and words follow, sparse."""
    features, blocks = [feature for feature, _ in learned], [block for _, block in learned]
    rows, terms = len(outcomes.values), sum(block.cells * block.width for block in blocks)
    with blame("features"):
        _check_size(blocks, rows, terms * outcomes.family.outputs)
    free = free_cells(features, settings)
    is_dense = [
        rows * terms <= SMALL or block.cells <= 2 or not cells.any()
        for block, cells in zip(blocks, free, strict=True)
    ]
    text_blocks = [index for index, block in enumerate(blocks) if block.is_sparse]
    dense_blocks = [index for index in range(len(blocks)) if is_dense[index] and index not in text_blocks]
    coded_blocks = [index for index in range(len(blocks)) if not is_dense[index] and index not in text_blocks]

    places = [np.full((block.cells, block.width), -1) for block in blocks]
    presets: list[float] = []
    penalty_groups: list[int] = []
    for index in dense_blocks + coded_blocks + text_blocks:
        block, cells = blocks[index], int(free[index].sum())
        places[index][free[index]] = len(presets) + np.arange(cells * block.width).reshape(cells, block.width)
        groups = (block.numbers and block.numbers.groups) or [0] * block.width
        penalty_groups += [len(presets) + group for group in groups] * cells
        presets += _preset_scales(block, outcomes, settings) * cells

    dense = np.empty((sum(int((places[index] >= 0).sum()) for index in dense_blocks), rows))
    for index in dense_blocks:
        _write_dense(blocks[index], places[index], dense)
    coded = [(blocks[index], places[index] - len(dense)) for index in coded_blocks]
    sparse = [_sparse(coded, rows)] if coded else []
    sparse += [numbers.values.T for index in text_blocks if (numbers := blocks[index].numbers)]
    X = Matrix(dense.T, _side_by_side(sparse))
    problem = Problem(X, outcomes, np.array(presets), np.array(penalty_groups, np.intp))
    return Design(features, problem, places, [_unseen_mix(block, settings) for block in blocks])


def _check_size(blocks: Sequence[Block], rows: int, weights: int) -> None:
    numbers = sum(block.width for block in blocks if not block.is_sparse)
    limits.refuse_above(limits.TERMS, weights, "the number of weights", "Use min_count, or cross less.")
    limits.refuse_above(limits.NUMERIC_TERMS, numbers, "the number of numeric terms", "Use fewer features.")
    limits.refuse_above(
        limits.DENSE_CELLS, rows * numbers, "rows times numeric terms", "Use fewer features or rows."
    )


def _preset_scales(block: Block, outcomes: Outcomes, settings: Settings) -> list[float]:
    """For one cell's columns; NaN where the fit is to learn it. Slopes within a cross share one scale."""
    if block.numbers is None or not block.numbers.scaled:
        return [1.0] * block.width
    if block.codes is None:
        return [np.nan] * block.width
    return list(centre_and_scale(settings.scale, block.numbers.values.T, outcomes.weights)[1])


def _unseen_mix(block: Block, settings: Settings) -> Floats:
    """Without a penalty a rare level's weight can be wild, so there the levels count by their rows."""
    if block.codes is None or settings.penalised:
        return np.full(block.cells, 1 / block.cells)
    return np.asarray(np.bincount(block.codes, minlength=block.cells) / len(block.codes))


def _write_dense(block: Block, places: Ints, dense: Floats) -> None:
    cells = np.flatnonzero(places[:, 0] >= 0)
    if not len(cells):
        return
    columns = dense[places[cells[0], 0] : places[cells[-1], -1] + 1].reshape(len(cells), block.width, -1)
    columns[:] = 1 if block.numbers is None else block.numbers.values
    if block.codes is not None:
        columns *= (block.codes == cells[:, None])[:, None]


def _side_by_side(parts: list[Sparse]) -> Sparse | None:
    parts = [part for part in parts if part.shape[1]]
    if len(parts) < 2:
        return next(iter(parts), None)
    from scipy.sparse import hstack

    return hstack(parts, format="csr")


def _sparse(coded: Sequence[tuple[Block, Ints]], rows: int) -> Sparse:
    """Every row has one entry for each number of each block, so the arrays are plain rectangles."""
    from scipy.sparse import csr_array

    edges = np.cumsum([0, *(block.width for block, _ in coded)])
    entries = int(edges[-1])
    indices, values = np.empty((rows, entries), np.int32), np.empty((rows, entries))
    # A reference level keeps its entry, as a 0 in the block's first column.
    lookups = [np.maximum(places, places[places >= 0].min()).astype(np.int32) for _, places in coded]

    def write(part: slice) -> None:
        for index, (block, places) in enumerate(coded):
            assert block.codes is not None
            own, codes = slice(edges[index], edges[index + 1]), block.codes[part]
            indices[part, own] = lookups[index].take(codes, axis=0)
            values[part, own] = 1 if block.numbers is None else block.numbers.values[:, part].T
            if places.min() < 0:
                values[part, own] *= places[codes] >= 0

    parallel_map(write, split(rows, 1 + rows // ROWS_AT_ONCE))
    starts = np.arange(0, (rows + 1) * entries, entries, dtype=np.int32)
    columns = sum(int((places >= 0).sum()) for _, places in coded)
    return csr_array((values.ravel(), indices.ravel(), starts), shape=(rows, columns))
