"""The objective's second derivatives, as a matrix over the flattened weights."""

from functools import reduce
from operator import iadd
from typing import Any

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.objective import Objective
from pipeline.model.solvers.blocked import BlockedObjective
from pipeline.model.solvers.matrix import Matrix
from pipeline.parallel import parallel_map, split

MOST_PARTS = 8  # each part of the rows holds an H of its own until they are added


def hessian(
    objective: BlockedObjective, weights: Floats, dtype: type[np.floating[Any]] = np.float64
) -> Floats:
    def of_block(block: Objective) -> Floats:
        X = block.X if isinstance(block.X, Matrix) else block.X.written_out(dtype)
        z = X.times(weights.astype(X.dense.dtype, copy=False)).astype(np.float64, copy=False)
        return objective.family.hessian(X, z, block.sample_weight).astype(np.float64, copy=False)

    def of_part(part: slice) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):  # the caller checks single precision
            return reduce(iadd, map(of_block, blocks[part]))

    blocks = objective.blocks
    # Each block writes a whole H, which is only worth it for at least as many rows as H has.
    if len(blocks) > 2 and objective.X.rows < len(blocks) * weights.size:
        pairs = 1 + objective.X.rows // (2 * weights.size)
        blocks = [objective.block(rows) for rows in split(objective.X.rows, 2 * pairs)]
    H = reduce(iadd, parallel_map(of_part, split(len(blocks), min(len(blocks), MOST_PARTS))))
    if objective.l2 is not None:
        H.flat[:: len(H) + 1] += np.concatenate([objective.l2] * objective.outputs)
    return H


def pin_class_sums(H: Floats, objective: BlockedObjective) -> Floats:
    """Adding one number to every class's weight changes no probability, so H is flat that way.

    Curvature put there makes H invertible, and changes no step: the gradient has no part along it.
    An l1 penalty does feel such a change, so its columns are left alone.
    """
    outputs = objective.outputs
    if outputs == 1:
        return H
    diagonal = H.diagonal().reshape(objective.shape)
    # A far value can make some classes' curvature so large that their mean would swamp the others'.
    added = diagonal.min(axis=0) if objective.careful else diagonal.mean(axis=0)
    if objective.l1 is not None:
        added *= objective.l1 == 0
    return H + np.kron(objective.family.redundant(np.eye(outputs)), np.diag(added))
