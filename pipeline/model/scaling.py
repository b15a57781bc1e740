"""Learn from the training rows how to scale each column."""

from typing import Literal, NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.errors import InputError
from pipeline.model.outliers import far_values, suspects
from pipeline.model.solvers.matrix import Matrix, Scaling
from pipeline.parallel import parallel_map

ScaleKind = Literal["standard", "max_abs", "none"]
Outlying = dict[int, tuple[int, float]]  # column: how many rows its scale leaves out, and the farthest value

CANCELLED = 1e-5  # a variance below this part of the mean square has lost too many digits in one pass


class Measures(NamedTuple):
    centres: Floats
    scales: Floats
    outlying: Outlying


def learn_scaling(
    kind: ScaleKind, X: Matrix, weights: Floats | None, bias: bool, preset: Floats, robust: bool = True
) -> tuple[Scaling, Outlying]:
    """`preset` gives the scale of each column that is not to be learned, such as an indicator, else NaN.

    Without a bias nothing is shifted, since a shift would be a bias by another name.
    """
    shift, scale = np.zeros(X.columns), np.where(np.isnan(preset), 1.0, preset)
    learned = np.flatnonzero(np.isnan(preset[: X.split]))
    if not len(learned) or kind == "none":
        return Scaling(shift, scale, bias), {}
    first, end = int(learned[0]), learned[-1] + 1  # a slice of the columns needs no copy
    centres, scales, outlying = _measure(kind, X.dense[:, first:end], weights, robust)
    shift[learned], scale[learned] = centres[learned - first] * bias, scales[learned - first]
    outlying = {first + at: found for at, found in outlying.items() if np.isnan(preset[first + at])}
    return Scaling(shift, scale, bias), outlying


def centre_and_scale(kind: ScaleKind, columns: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    centres, scales, _ = _measure(kind, columns, weights, robust=True)
    return centres, scales


def _measure(kind: ScaleKind, columns: Floats, weights: Floats | None, robust: bool) -> Measures:
    """If `robust`, the standard scale leaves out far values."""
    centres: Floats = np.zeros(columns.shape[1])
    scales: Floats = np.ones(columns.shape[1])
    if kind == "standard":
        centres, scales = _mean_and_deviation(columns, weights)
    elif kind == "max_abs":
        counted = columns if weights is None or weights.all() else columns[weights > 0]
        scales = np.maximum(counted.max(axis=0), -counted.min(axis=0))
    if not np.isfinite(scales).all():
        raise InputError("the features hold NaN, infinity or numbers beyond 1e150. Fill or rescale them.")

    outlying = {}
    if kind == "standard" and robust:
        for at in suspects(columns, weights, centres, scales).tolist():
            column = np.ascontiguousarray(columns[:, at])
            far = far_values(column, weights)
            if far.any():
                centres[at], scales[at] = _in_two_passes(column, ~far * (1.0 if weights is None else weights))
                farthest = column[far][np.abs(column[far] - centres[at]).argmax()]
                outlying[at] = int(far.sum()), float(farthest)
    return Measures(centres, np.where(scales > 0, scales, 1.0), outlying)


def _mean_and_deviation(columns: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    def sums(rows: slice) -> Floats:
        block = columns[rows]
        with np.errstate(all="ignore"):
            if weights is None:
                return np.array([np.ones(len(block)) @ block, np.einsum("ij,ij->j", block, block)])
            return np.array([weights[rows] @ block, weights[rows] @ block**2])

    total = len(columns) if weights is None else weights.sum()
    with np.errstate(all="ignore"):
        mean, mean_square = np.sum(parallel_map(sums, Matrix(columns).blocks()), axis=0) / total
        variance = mean_square - mean**2
        deviation = np.sqrt(variance)
    for at in np.flatnonzero(variance < CANCELLED * mean_square):
        mean[at], deviation[at] = _in_two_passes(columns[:, at], weights)
    return mean, deviation


def _in_two_passes(column: Floats, weights: Floats | None) -> tuple[float, float]:
    """Measured from one of its own values, a column loses no digits, and a constant one comes out as 0."""
    origin = column[0 if weights is None else weights.argmax()]
    offsets = column - origin
    middle = np.average(offsets, weights=weights)
    return origin + middle, np.sqrt(np.average((offsets - middle) ** 2, weights=weights))
