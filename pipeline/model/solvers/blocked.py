"""The objective as the fast solvers see it: scaled without a copy, and summed over blocks of rows.

It also has the l1 penalty, sum_j l1_j |w_j|, whose kink is not in the gradient: lasso.py deals with that.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.model.objective import Objective
from pipeline.model.scaling import Outlying
from pipeline.model.solvers.matrix import Matrix, Scaled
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


class CarefulBlock(Objective):
    def mean_gradient(self, z: Floats) -> Floats:
        gradient: Floats = (self.family.exact_errors(z, self.y) * self.sample_weight) @ self.X
        return gradient


@dataclass(frozen=True)
class BlockedObjective(Objective):
    X: Scaled
    l1: Floats | None = None
    y_shift: float = 0.0  # amounts are fitted as y = (amount - y_shift) / y_scale
    y_scale: float = 1.0
    outlying: Outlying = field(default_factory=dict)
    careful: bool = False  # whether to spend time on the digits that far values magnify

    @cached_property
    def blocks(self) -> list[Objective]:
        return [self.block(rows) for rows in self.X.raw.blocks(self.outputs)]

    def block(self, rows: slice) -> Objective:
        """Some of the rows, with no penalty."""
        whole, scaling = rows == slice(0, self.X.rows), self.X.scaling
        X = self.X if whole else self.X.take(rows)
        # For a single block, a scaled copy is cheaper than scaling on every visit.
        copied = whole or self.careful or scaling.has_far_origin
        kind = CarefulBlock if self.careful else Objective
        return kind(
            X.written_out() if copied else X, self.y[..., rows], self.sample_weight[rows], self.family
        )

    def at(self, weights: Floats) -> Point:
        """The loss and the gradient, from one reading of each block."""

        def visit(block: Objective) -> tuple[float, Floats]:
            with np.errstate(
                over="ignore", invalid="ignore"
            ):  # the loss then shows that it is no step to take
                z = block.logits(weights)
                return block.mean_loss(z), block.mean_gradient(z)

        losses, gradients = zip(*parallel_map(visit, self.blocks), strict=True)
        gradient = sum(gradients[1:], gradients[0]) + self.penalty_gradient(weights)
        return Point(weights, sum(losses) + self.penalty(weights), gradient)

    def gradient(self, weights: Floats) -> Floats:
        gradients = parallel_map(lambda block: block.mean_gradient(block.logits(weights)), self.blocks)
        return sum(gradients[1:], gradients[0]) + self.penalty_gradient(weights)

    def gradient_terms(self, weights: Floats) -> Floats:
        """What the mean loss's gradient would be if no row's term cancelled another's."""

        def of_block(block: Objective) -> Floats:
            X = block.X if isinstance(block.X, Matrix) else block.X.written_out()
            errors = self.family.exact_errors(block.logits(weights), block.y)
            return X.mapped(np.abs).transposed_times(np.abs(errors) * block.sample_weight)

        return np.asarray(np.sum(parallel_map(of_block, self.blocks), axis=0))

    def logits(self, weights: Floats) -> Floats:
        return np.concatenate(parallel_map(lambda block: block.logits(weights), self.blocks), axis=-1)

    def penalty(self, weights: Floats) -> float:
        return super().penalty(weights) + self.l1_penalty(weights)

    def l1_penalty(self, weights: Floats) -> float:
        return 0.0 if self.l1 is None else float((self.l1 * np.abs(weights)).sum())

    def baseline(self) -> Floats:
        """The best weights that ignore the features."""
        weights = np.zeros(self.shape)
        if self.X.scaling.bias:
            weights[..., 0] = self.family.link(self.mean_y)
        return weights

    @property
    def baseline_loss(self) -> float:
        return (
            self._constant_loss(self.family.link(self.mean_y)) if self.X.scaling.bias else self.loss_at_zero
        )

    @property
    def loss_at_zero(self) -> float:
        return self._constant_loss(np.zeros(self.family.shape))

    def _constant_loss(self, z: Floats) -> float:
        if self.family.quadratic:
            return self.mean_loss(z)
        # Cross-entropy is linear in y, so one row with the mean y stands for all.
        return float(self.family.loss(z[..., None], self.mean_y[..., None]).item() * self.total_weight)

    @cached_property
    def mean_y(self) -> Floats:
        return np.asarray(np.einsum("...i,i->...", self.y, self.sample_weight) / self.total_weight)

    @cached_property
    def total_weight(self) -> float:
        """1, unless some rows have been given no weight."""
        return float(self.sample_weight.sum())

    @property
    def separable(self) -> bool:
        """Whether there may be no optimum, because larger weights may always be better."""
        return bool(self.family.classes) and self.l2 is None and self.l1 is None

    @property
    def size(self) -> int:
        """The number of weights."""
        return self.outputs * self.X.columns

    @property
    def outputs(self) -> int:
        return self.family.outputs

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the weights."""
        return (*self.family.shape, self.X.columns)

    def on_rows(self, rows: Ints, sample_weight: Floats) -> "BlockedObjective":
        return replace(self, X=self.X.take(rows), y=self.y[..., rows], sample_weight=sample_weight)

    def coefficients(self, weights: Floats) -> Coefficients:
        own, bias = self.X.scaling.to_own_units(weights * self.y_scale)
        return Coefficients(own, np.asarray(bias + self.y_shift))

    def weights_of(self, coefficients: Coefficients) -> Floats:
        own, bias = coefficients
        return self.X.scaling.from_own_units(own, bias - self.y_shift) / self.y_scale
