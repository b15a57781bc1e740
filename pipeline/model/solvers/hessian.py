"""The objective's second derivatives, as a matrix over the flattened weights."""

from typing import Any

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.objective import Objective
from pipeline.model.solvers.blocked import BlockedObjective
from pipeline.model.solvers.matrix import Matrix
from pipeline.parallel import parallel_map, split


def hessian(
    objective: BlockedObjective, weights: Floats, dtype: type[np.floating[Any]] = np.float64
) -> Floats:
    def of_block(block: Objective) -> Floats:
        X = block.X if isinstance(block.X, Matrix) else block.X.written_out(dtype)
        z = X.times(weights.astype(X.dense.dtype, copy=False)).astype(np.float64, copy=False)
        return objective.family.hessian(X, z, block.sample_weight)

    def of_blocks(part: slice) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):  # the caller checks single precision
            return sum(map(of_block, objective.blocks[part]), np.zeros((weights.size, weights.size)))

    count = len(objective.blocks)
    first, *rest = (
        parallel_map(of_blocks, split(count, min(count, 8))) if count > 1 else [of_block(objective.blocks[0])]
    )
    H = sum(rest, first)
    if objective.l2 is not None:
        H.flat[:: len(H) + 1] += np.concatenate([objective.l2] * objective.outputs)
    return H


def pin_class_sums(H: Floats, objective: BlockedObjective) -> Floats:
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
