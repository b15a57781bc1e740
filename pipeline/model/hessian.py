"""The objective's second derivatives, as a matrix over the flattened weights.

two classes:   H      = X' diag(share * p * (1 - p)) X + diag(l2)
more classes:  H[k,l] = -X' diag(share * p_k * p_l) X for k != l, and each row of blocks sums to zero
"""

from itertools import combinations
from typing import Any

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.logistic import sigmoid_derivative, softmax
from pipeline.model.matrix import Matrix
from pipeline.model.objective import Objective, RowBlock
from pipeline.parallel import split, spread


def hessian(objective: Objective, weights: Floats, dtype: type[np.floating[Any]] = np.float64) -> Floats:
    def of_block(block: RowBlock) -> Floats:
        X = block.X if isinstance(block.X, Matrix) else block.X.written_out(dtype)
        z = X.times(weights.astype(X.dense.dtype, copy=False)).astype(np.float64, copy=False)
        return X.gram(block.share * sigmoid_derivative(z)) if z.ndim == 1 else _softmax(X, z, block.share)

    def of_blocks(part: slice) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):  # the caller checks single precision
            return sum(map(of_block, objective.blocks[part]), np.zeros((weights.size, weights.size)))

    count = len(objective.blocks)
    first, *rest = (
        spread(of_blocks, split(count, min(count, 8))) if count > 1 else [of_block(objective.blocks[0])]
    )
    H = sum(rest, first)
    if objective.l2 is not None:
        H.flat[:: len(H) + 1] += np.concatenate([objective.l2] * objective.outputs)
    return H


def _softmax(X: Matrix, z: Floats, share: Floats) -> Floats:
    p, classes, columns = softmax(z), len(z), X.columns
    H = np.zeros((classes, columns, classes, columns))
    if X.mostly_full():  # one large product is faster than many small ones
        roots = (p * np.sqrt(share)).astype(X.dense.dtype)
        stacked = (roots[:, None] * np.ascontiguousarray(X.to_dense().T)).reshape(classes * columns, X.rows)
        H -= (stacked @ stacked.T).reshape(H.shape)
    else:
        for k, m in combinations(range(classes), 2):
            H[k, :, m] = H[m, :, k] = -X.gram(share * p[k] * p[m])
    for k in range(classes):
        H[k, :, k] = 0
        H[k, :, k] = -H[k].sum(axis=1)
    return H.reshape(classes * columns, classes * columns)


def pin_class_sums(H: Floats, objective: Objective) -> Floats:
    """Adding one number to every class's weight changes no probability, so H is flat that way.

    Curvature put there makes H invertible, and changes no step: the gradient has no part along it.
    An l1 penalty does feel such a change, so its columns are left alone.
    """
    classes = objective.outputs
    if classes == 1:
        return H
    stiffness = H.diagonal().reshape(objective.shape).mean(axis=0) / classes
    if objective.l1 is not None:
        stiffness *= objective.l1 == 0
    return H + np.kron(np.ones((classes, classes)), np.diag(stiffness))
