"""A cheap guess at what a new term would gain: one Newton step on its weights, with all others held still."""

from collections.abc import Sequence

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.data.columns import number_column
from pipeline.features.feature import Block
from pipeline.features.keys import distinct_rows

MOST_CELLS = 200  # for a term with several numbers in each


def one_step(factors: Sequence[tuple[Block, Block]], slope: Floats, bend: Floats, l2: float) -> Floats | None:
    """The change in the held-out logits. Each factor is its block for the kept and for the held-out rows;
    `slope` and `bend` are the kept rows' first and second derivatives, shape (outputs, rows)."""
    kept = slope.shape[-1]
    cells, codes, values = _joined(factors, kept)
    width = len(values)
    if width > 2 and cells > MOST_CELLS:
        return None
    own, held = codes[:kept], codes[kept:]
    gradients, hessians = np.empty((len(slope), cells, width)), np.empty((len(slope), cells, width, width))
    if width <= 2:
        for output, first in np.ndindex(len(slope), width):
            gradients[output, :, first] = np.bincount(own, slope[output] * values[first, :kept], cells)
            for second in range(first + 1):
                sums = np.bincount(own, bend[output] * values[first, :kept] * values[second, :kept], cells)
                hessians[output, :, first, second] = hessians[output, :, second, first] = sums
    else:
        for cell in range(cells):
            rows = np.flatnonzero(own == cell) if cells > 1 else slice(kept)
            x = values[:, rows]
            gradients[:, cell], hessians[:, cell] = slope[:, rows] @ x.T, (x * bend[:, None, rows]) @ x.T
    hessians += l2 * np.eye(width)
    weights = (
        -gradients / hessians[..., 0]
        if width == 1
        else -np.linalg.solve(hessians, gradients[..., None])[..., 0]
    )
    change: Floats = np.einsum("orw,wr->or", weights[:, held], values[:, kept:])
    return change


def _joined(factors: Sequence[tuple[Block, Block]], kept: int) -> tuple[int, Ints, Floats]:
    """The product of the factors, for the kept rows and then the held-out ones. Each number comes with a 1
    beside it: those lower-order terms stand in for the weights that a full fit would move in step."""
    keys, values = [], None
    for own, held in factors:
        if own.codes is not None and held.codes is not None:
            keys.append(number_column(np.concatenate([own.codes, held.codes])))
        if own.numbers is not None and held.numbers is not None:
            part = np.ones((own.width + 1, kept + held.numbers.values.shape[1]))
            part[1:, :kept], part[1:, kept:] = own.numbers.values, held.numbers.values
            if own.numbers.scaled:
                part[1:] -= part[1:].mean(axis=1, keepdims=True)
                part[1:] /= part[1:].std(axis=1, keepdims=True) + 1e-100
            values = part if values is None else (values[:, None] * part).reshape(-1, part.shape[1])
    if not keys:
        assert values is not None
        return 1, np.zeros(values.shape[1], np.int64), values
    found, codes = distinct_rows(keys)
    return len(found[0]), codes, np.ones((1, len(codes))) if values is None else values
