"""Curvature for many columns: H is never formed, and H x = v is solved by conjugate gradients."""

import numpy as np

from pipeline.arrays import Bools, Floats
from pipeline.model.logistic import sigmoid_derivative, softmax
from pipeline.model.matrix import Matrix
from pipeline.model.objective import Objective, Point
from pipeline.parallel import spread

MOST_PRODUCTS = 500


class Implicit:
    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.matrices = [
            block.X if isinstance(block.X, Matrix) else block.X.written_out() for block in objective.blocks
        ]
        self.squares = [X.squared() for X in self.matrices]
        self.ridge = np.zeros(objective.X.columns) if objective.l2 is None else objective.l2

    def move_to(self, point: Point) -> None:
        def measure(index: int) -> tuple[Floats, Floats, Floats]:
            z, share = self.matrices[index].times(point.weights), self.objective.blocks[index].share
            p = z if z.ndim == 1 else softmax(z)
            bend = share * (sigmoid_derivative(z) if z.ndim == 1 else p * (1 - p))
            return p, bend, self.squares[index].transposed_times(bend)

        self.p, self.bends, diagonals = zip(*spread(measure, range(len(self.matrices))), strict=True)
        self.diagonal = sum(diagonals) + self.ridge
        self.diagonal[self.diagonal == 0] = 1

    def times(self, vector: Floats) -> Floats:
        def of_block(index: int) -> Floats:
            X = self.matrices[index]
            change = X.times(vector)  # of the logits
            if change.ndim == 1:
                return X.transposed_times(self.bends[index] * change)
            p, share = self.p[index], self.objective.blocks[index].share
            return X.transposed_times(share * p * (change - (p * change).sum(axis=0)))

        return sum(spread(of_block, range(len(self.matrices))), self.ridge * vector)

    def solve(self, vector: Floats, free: Bools | None = None) -> Floats:
        ease = (1 if free is None else free) / self.diagonal
        x, residual = np.zeros_like(vector), vector.copy()
        direction = ease * residual
        size = first_size = np.vdot(residual, direction)
        for _ in range(MOST_PRODUCTS):
            if size <= 1e-2 * first_size:
                break
            product = self.times(direction)
            bend = np.vdot(direction, product)
            if bend <= 0:
                break
            x += size / bend * direction
            residual -= size / bend * product
            eased = ease * residual
            size, last_size = np.vdot(residual, eased), size
            direction = eased + size / last_size * direction
        return x
