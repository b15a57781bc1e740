"""Curvature for many columns: H is never formed, and H x = v is solved by conjugate gradients."""

import math
from collections.abc import Callable

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.model.solvers.blocked import BlockedObjective, Point
from pipeline.model.solvers.centring import Centring, centre
from pipeline.model.solvers.matrix import Matrix
from pipeline.parallel import parallel_map

MOST_PRODUCTS = 500
LEFT_OVER = 0.1  # of the squared residual. A rough solve will do, since Newton's next step mends it


class Implicit:
    """H only sets the direction, so large problems work it out in single precision."""

    def __init__(
        self, objective: BlockedObjective, budget: float = math.inf, counts: Ints | None = None
    ) -> None:
        """`budget` is a number of products. `counts` says how many identical columns each one stands for."""
        self.objective, self.products_left = objective, budget
        self.matrices = parallel_map(
            lambda block: block.X if isinstance(block.X, Matrix) else block.X.written_out(np.float32),
            objective.blocks,
        )
        self.squares = parallel_map(Matrix.squared, self.matrices)
        self.dtype = self.matrices[0].dense.dtype
        ridge = np.zeros(objective.X.columns) if objective.l2 is None else objective.l2
        self.ridge = np.minimum(ridge, 1e30).astype(self.dtype)
        self.one_row = np.asarray(1 / objective.X.rows / (1 if counts is None else counts**2), self.dtype)

    @property
    def exhausted(self) -> bool:
        return self.products_left < 0

    def move_to(self, point: Point) -> None:
        weights = point.weights.astype(self.dtype)

        def measure(index: int) -> tuple[Callable[[Floats], Floats], Floats, Floats]:
            X, family = self.matrices[index], self.objective.family
            sample_weight = self.objective.blocks[index].sample_weight.astype(self.dtype)
            z = X.times(weights)
            curvature = sample_weight * family.curvature(z)
            sums, squares = X.transposed_times(curvature), self.squares[index].transposed_times(curvature)
            return family.curvature_times(z, sample_weight), sums, squares

        self.responses, sums, squares = zip(*parallel_map(measure, range(len(self.matrices))), strict=True)
        bias = self.objective.X.scaling.bias
        self._precondition(centre(sum(sums[1:], sums[0]), sum(squares[1:], squares[0]), bias))

    def _precondition(self, own: Centring) -> None:
        """Conjugate gradients are quick if H's curvatures bunch together. Dividing by the whole diagonal
        would scatter those of rare columns, which the penalty had bunched; its root is the best of both."""
        self.centring = own._replace(diagonal=self.ridge + own.diagonal)
        diagonal = self.ridge + np.sqrt(own.diagonal * self.one_row)
        self.inverse_diagonal = 1 / np.where(diagonal > 1e-30, diagonal, 1)

    def times(self, vector: Floats) -> Floats:
        vector = vector.astype(self.dtype, copy=False)
        self.products_left -= 1

        def of_block(index: int) -> Floats:
            X = self.matrices[index]
            return X.transposed_times(self.responses[index](X.times(vector)))

        product: Floats = self.ridge * vector
        for part in parallel_map(of_block, range(len(self.matrices))):
            product += part
        return product

    def solve(self, vector: Floats) -> Floats:
        def preconditioned(residual: Floats) -> Floats:
            move = self.centring.uncentred(self.inverse_diagonal * self.centring.centred(residual))
            return move - self.objective.family.redundant(move)  # see `pin_class_sums`

        unit = float(np.abs(vector).max()) or 1.0  # keeps tiny gradients within single precision's range
        residual = (vector / unit).astype(self.dtype)
        x, direction = np.zeros_like(residual), preconditioned(residual)
        size = first_size = np.vdot(residual, direction)
        for _ in range(MOST_PRODUCTS):
            if size <= LEFT_OVER * first_size:
                break
            product = self.times(direction)
            curvature = np.vdot(direction, product)
            if curvature <= 0:
                break
            x += size / curvature * direction
            residual -= size / curvature * product
            downhill = preconditioned(residual)
            size, last_size = np.vdot(residual, downhill), size
            direction = downhill + size / last_size * direction
        return unit * x.astype(np.float64)
