"""The objective as the fast solvers see it: scaled without a copy, and summed over blocks of rows.

It also has the l1 penalty, sum_j l1_j |w_j|, whose kink is not in the gradient: lasso.py deals with that.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.model.objective import Objective
from pipeline.model.solvers.matrix import Scaled
from pipeline.parallel import parallel_map


class Coefficients(NamedTuple):
    """In the columns' own units: z = weights . x + bias."""

    weights: Floats  # (columns,), or (classes, columns)
    bias: Floats  # (), or (classes,)


class Point(NamedTuple):
    weights: Floats
    loss: float
    gradient: Floats


class Solution(NamedTuple):
    weights: Floats
    losses: list[float]  # at the start and after each step
    converged: bool
    accuracies: list[float] | None = None  # gradient descent alone records these, and its rate
    rate: float | None = None
    last_move: Floats | None = None


@dataclass(frozen=True)
class BlockedObjective(Objective):
    X: Scaled
    l1: Floats | None = None
    y_shift: float = 0.0  # amounts are fitted as y = (amount - y_shift) / y_scale
    y_scale: float = 1.0

    @cached_property
    def blocks(self) -> list[Objective]:
        parts = self.X.raw.blocks(self.outputs)
        if len(parts) == 1:  # small enough that a scaled copy is cheaper than scaling on every visit
            return [Objective(self.X.written_out(), self.y, self.sample_weight, self.family)]
        return [
            Objective(self.X.take(rows), self.y[..., rows], self.sample_weight[rows], self.family)
            for rows in parts
        ]

    def at(self, weights: Floats) -> Point:
        """The loss and the gradient, from one reading of each block."""
        weights = np.asarray(weights)

        def visit(block: Objective) -> tuple[float, Floats]:
            z = block.logits(weights)
            return block.mean_loss(z), block.mean_gradient(z)

        losses, gradients = zip(*parallel_map(visit, self.blocks), strict=True)
        gradient = sum(gradients[1:], gradients[0]) + self.penalty_gradient(weights)
        return Point(weights, sum(losses) + self.penalty(weights), gradient)

    def gradient(self, weights: Floats) -> Floats:
        gradients = parallel_map(lambda block: block.mean_gradient(block.logits(weights)), self.blocks)
        return sum(gradients[1:], gradients[0]) + self.penalty_gradient(weights)

    def logits(self, weights: Floats) -> Floats:
        return np.concatenate(parallel_map(lambda block: block.logits(weights), self.blocks), axis=-1)

    def penalty(self, weights: Floats) -> float:
        weights = np.asarray(weights)
        return super().penalty(weights) + self.l1_penalty(weights)

    def l1_penalty(self, weights: Floats) -> float:
        return 0.0 if self.l1 is None else float((self.l1 * np.abs(weights)).sum())

    @property
    def loss_at_zero(self) -> float:
        if self.family.classes:  # each is as likely as the next
            return math.log(self.family.classes)
        return self.mean_loss(np.zeros(()))

    @property
    def outputs(self) -> int:
        return self.family.outputs

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the weights."""
        return (*self.family.shape, self.X.columns)

    @property
    def share(self) -> Floats:
        return self.sample_weight

    def on_rows(self, rows: Ints, sample_weight: Floats) -> "BlockedObjective":
        return replace(self, X=self.X.take(rows), y=self.y[..., rows], sample_weight=sample_weight)

    def coefficients(self, weights: Floats) -> Coefficients:
        own, bias = self.X.scaling.to_own_units(weights * self.y_scale)
        return Coefficients(own, np.asarray(bias + self.y_shift))

    def weights_of(self, coefficients: Coefficients) -> Floats:
        own, bias = coefficients
        return self.X.scaling.from_own_units(own, bias - self.y_shift) / self.y_scale
