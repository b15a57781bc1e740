"""Learn from the training rows how to scale each column."""

from typing import Literal

import numpy as np

from pipeline.arrays import Floats
from pipeline.errors import InputError
from pipeline.model.solvers.matrix import Matrix, Scaling
from pipeline.parallel import parallel_map

ScaleKind = Literal["standard", "max_abs", "none"]


def learn_scaling(kind: ScaleKind, X: Matrix, counts: Floats | None, bias: bool, preset: Floats) -> Scaling:
    """`preset` gives the scale of each column that is not to be learned, such as an indicator, else NaN.

    Without a bias nothing is shifted, since a shift would be a bias by another name.
    """
    shift, scale = np.zeros(X.columns), np.where(np.isnan(preset), 1.0, preset)
    learned = np.flatnonzero(np.isnan(preset[: X.split]))
    if len(learned) and kind != "none":
        first, end = learned[0], learned[-1] + 1
        centres, spreads = centre_and_scale(kind, X.dense[:, first:end], counts)
        shift[learned], scale[learned] = centres[learned - first] * bias, spreads[learned - first]
    return Scaling(shift, scale, bias)


def centre_and_scale(kind: ScaleKind, columns: Floats, counts: Floats | None) -> tuple[Floats, Floats]:
    centres: Floats = np.zeros(columns.shape[1])
    spreads: Floats = np.ones(columns.shape[1])
    if kind == "standard":
        centres, spreads = _mean_and_deviation(columns, counts)
    elif kind == "max_abs":
        spreads = np.maximum(columns.max(axis=0), -columns.min(axis=0))
    if not np.isfinite(spreads).all():
        raise InputError("the features hold NaN, infinity or numbers beyond 1e150. Fill or rescale them.")
    return centres, np.where(spreads > 0, spreads, 1.0)


def _mean_and_deviation(columns: Floats, counts: Floats | None) -> tuple[Floats, Floats]:
    def sums(rows: slice) -> Floats:
        block = columns[rows]
        with np.errstate(all="ignore"):
            if counts is None:
                return np.array([np.ones(len(block)) @ block, np.einsum("ij,ij->j", block, block)])
            return np.array([counts[rows] @ block, counts[rows] @ block**2])

    total = len(columns) if counts is None else counts.sum()
    with np.errstate(all="ignore"):
        mean, mean_square = np.sum(parallel_map(sums, Matrix(columns).blocks()), axis=0) / total
        variance = mean_square - mean**2
    # One pass loses the variance of a column that sits far from zero. Measured from its own first
    # value it does not, and a constant column comes out as exactly constant.
    for column in np.flatnonzero(variance < 1e-5 * mean_square):
        offsets = columns[:, column] - columns[0, column]
        middle = np.average(offsets, weights=counts)
        mean[column] = columns[0, column] + middle
        variance[column] = np.average((offsets - middle) ** 2, weights=counts)
    return mean, np.sqrt(variance)


centre_and_spread = centre_and_scale
