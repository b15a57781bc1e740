"""What every solver minimises: the mean cross-entropy plus a penalty.

    loss(w)     = sum_i share_i * cross_entropy(x_i . w, y_i) + sum_j (l2_j w_j^2 / 2 + l1_j |w_j|)
    gradient(w) = X' (share * (p - y)) + l2 * w              (solvers treat the kink of |w| themselves)

A row's share is 1 / rows, or its part of the sum of the row weights.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.model.logistic import cross_entropy, expected, row_losses, softmax_cross_entropy
from pipeline.model.matrix import Matrix, Scaled
from pipeline.parallel import spread


class Point(NamedTuple):
    weights: Floats
    loss: float
    gradient: Floats


class RowBlock(NamedTuple):
    """Some rows of the training set."""

    X: Matrix | Scaled
    y: Floats
    share: Floats

    def loss(self, z: Floats) -> float:
        return float(row_losses(z, self.y).dot(self.share))

    def gradient(self, z: Floats) -> Floats:
        return self.X.transposed_times((expected(z) - self.y) * self.share)


@dataclass(frozen=True)
class Objective:
    X: Scaled
    y: Floats  # 0 or 1: (rows,), or one-hot: (classes, rows)
    share: Floats  # (rows,)
    l2: Floats | None = None  # (columns,), and 0 for the bias
    l1: Floats | None = None

    def at(self, weights: Floats) -> Point:
        def visit(block: RowBlock) -> tuple[float, Floats]:
            z = block.X.times(weights)
            return block.loss(z), block.gradient(z)

        losses, gradients = zip(*spread(visit, self.blocks), strict=True)
        gradient = self._with_pull(sum(gradients[1:], gradients[0]), weights)
        return Point(weights, sum(losses) + self.penalty(weights), gradient)

    def gradient(self, weights: Floats) -> Floats:
        if len(self.blocks) > 1:
            return self.at(weights).gradient
        block = self.blocks[0]
        return self._with_pull(block.gradient(block.X.times(weights)), weights)

    def along(self, path: Floats) -> tuple[Floats, Floats]:
        """The loss and the accuracy at many weights, from one matrix product."""
        y = self.y
        z = self.logits(path.reshape(-1, path.shape[-1])).reshape(len(path), *y.shape)
        if y.ndim == 1:
            losses, right = cross_entropy(z, y), (z >= 0) == (y == 1)
        else:
            losses = softmax_cross_entropy(z.swapaxes(0, 1), y[:, None])
            right = z.argmax(axis=1) == y.argmax(axis=0)
        penalties = 0 if self.l2 is None else np.array([self.penalty(weights) for weights in path])
        return losses @ self.share + penalties, (right @ self.share).round(12)

    def penalty(self, weights: Floats) -> float:
        ridge = 0.0 if self.l2 is None else float(np.vdot(self.l2 * weights, weights)) / 2
        return ridge + self.l1_penalty(weights)

    def _with_pull(self, gradient: Floats, weights: Floats) -> Floats:
        return gradient if self.l2 is None else gradient + self.l2 * weights

    def l1_penalty(self, weights: Floats) -> float:
        return 0.0 if self.l1 is None else float((self.l1 * np.abs(weights)).sum())

    def logits(self, weights: Floats) -> Floats:
        return np.concatenate(spread(lambda block: block.X.times(weights), self.blocks), axis=-1)

    @cached_property
    def blocks(self) -> list[RowBlock]:
        parts = self.X.raw.blocks(self.outputs)
        if len(parts) == 1:  # small enough that a scaled copy is cheaper than scaling on every visit
            return [RowBlock(self.X.written_out(), self.y, self.share)]
        return [RowBlock(self.X.take(rows), self.y[..., rows], self.share[rows]) for rows in parts]

    @property
    def outputs(self) -> int:
        """Logits per row."""
        return 1 if self.y.ndim == 1 else len(self.y)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the weights."""
        return (*self.y.shape[:-1], self.X.columns)

    def on_rows(self, rows: Ints, share: Floats) -> "Objective":
        return replace(self, X=self.X.take(rows), y=self.y[..., rows], share=share)

    def merged(self) -> "Objective":
        """The same objective with each set of identical rows as one row that has all their shares."""
        raw = self.X.raw
        if raw.sparse is not None or len(raw.blocks()) > 1:
            return self
        rows = np.ascontiguousarray(np.column_stack([raw.dense, self.y.T]))
        as_bytes = rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel()
        _, first, which = np.unique(as_bytes, return_index=True, return_inverse=True)
        return self.on_rows(first, np.bincount(which, self.share).astype(np.float64))


class Solution(NamedTuple):
    weights: Floats
    losses: list[float]  # at the start and after each step
    converged: bool
    accuracies: list[float] | None = None  # gradient descent alone records these, and its rate
    rate: float | None = None
    last_move: Floats | None = None
