"""The sigmoid and the loss, and their forms for more than two classes. docs/method.md derives them.

A logit is a log odds. Two classes have one logit per row, shape (rows,). More classes have one
per class and row, shape (classes, rows).
"""

import numpy as np

from pipeline.arrays import Floats


def sigmoid(z: Floats) -> Floats:
    """1 / (1 + e^-z). The cap keeps e^-z finite, and touches only results below 1e-304."""
    return np.reciprocal(1.0 + np.exp(np.minimum(-z, 700.0)))


def sigmoid_derivative(z: Floats) -> Floats:
    """s(z) (1 - s(z)). It is the same at -z, so it is written with e^-|z|, which cannot overflow."""
    odds: Floats = np.exp(-np.abs(z))
    return odds / (1 + odds) ** 2


def cross_entropy(z: Floats, y: Floats) -> Floats:
    """Each row's loss -[y log p + (1 - y) log(1 - p)], which for p = sigmoid(z) is log(1 + e^z) - y z."""
    softplus = np.maximum(np.log(1 + np.exp(np.minimum(z, 40.0))), z)  # past 40 it is z to the last digit
    losses: Floats = softplus - y * z
    return losses


def softmax(z: Floats) -> Floats:
    """e^z over its sum across classes. Taking off the largest logit changes nothing and avoids overflow."""
    odds: Floats = np.exp(z - z.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def softmax_cross_entropy(z: Floats, y: Floats) -> Floats:
    """Each row's loss -log p(its class), where y is one-hot."""
    z = z - z.max(axis=0)
    losses: Floats = np.log(np.exp(z).sum(axis=0)) - (y * z).sum(axis=0)
    return losses
