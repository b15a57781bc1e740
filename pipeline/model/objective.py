"""What every solver minimises: the mean loss of the rows, plus a penalty on the weights.

    z        = X w
    loss     = sum_i s_i loss(z_i, y_i) + sum_j l2_j w_j^2 / 2
    gradient = X' (s (mean(z) - y)) + l2 w

For two classes, mean(z) is the sigmoid and a row's loss is its cross-entropy. The sample weights s sum
to 1. The products are written w @ X.T and errors @ X, so that they also serve one w for each class.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.arrays import Floats
from pipeline.model.family import Family


def add_bias(X: Floats) -> Floats:
    """The bias is the weight of a column of ones."""
    return np.column_stack([np.ones(len(X)), X])


@dataclass(frozen=True)
class Objective:
    X: Any  # (rows, columns): an array, or anything else that has @ and .T
    y: Floats  # (rows,), or one-hot: (classes, rows)
    sample_weight: Floats  # (rows,)
    family: Family
    l2: Floats | None = None  # (columns,), and 0 for the bias

    def logits(self, weights: Floats) -> Floats:
        z: Floats = weights @ self.X.T
        return z

    def loss(self, weights: Floats) -> float:
        return self.mean_loss(self.logits(weights)) + self.penalty(weights)

    def gradient(self, weights: Floats) -> Floats:
        return self.mean_gradient(self.logits(weights)) + self.penalty_gradient(weights)

    def mean_loss(self, z: Floats) -> float:
        return float(self.family.loss(z, self.y).dot(self.sample_weight))

    def mean_gradient(self, z: Floats) -> Floats:
        errors = self.family.mean(z) - self.y
        gradient: Floats = (errors * self.sample_weight) @ self.X
        return gradient

    def penalty(self, weights: Floats) -> float:
        return 0.0 if self.l2 is None else float(np.vdot(self.l2 * weights, weights)) / 2

    def penalty_gradient(self, weights: Floats) -> Floats | float:
        return 0.0 if self.l2 is None else self.l2 * weights
