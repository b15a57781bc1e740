"""How Newton's method knows the curvature H when H fits in memory. `implicit.py` covers the rest."""

import numpy as np

from pipeline.arrays import Bools, Floats
from pipeline.model.solvers.blocked import BlockedObjective, Point
from pipeline.model.solvers.centring import Centring, centre
from pipeline.model.solvers.hessian import hessian, pin_class_sums
from pipeline.model.solvers.matrix import Matrix
from pipeline.model.solvers.sampling import sample

DAMPING = 1e-13  # keeps H invertible when columns duplicate one another
SINGLE_PRECISION_FLOOR = 1e-5  # of a unit diagonal: a smaller eigenvalue is mostly rounding in 32 bits
MOVED_FAR = 0.85  # once the loss is down to this part of what it was, the curvature has changed too
SLOW_GAIN = 0.02  # of the gain two steps before; a good H shrinks it far more than that
SAMPLE_GROWTH = 4  # which halves the error in H


class Exact:
    """The whole Hessian, afresh at every point where it can differ."""

    H: Floats
    exhausted = False

    def __init__(self, objective: BlockedObjective) -> None:
        self.objective, self.settled = objective, False

    def move_to(self, point: Point) -> None:
        if not self.settled:
            self.H = pin_class_sums(hessian(self.objective, point.weights), self.objective)
        self.settled = self.objective.family.quadratic

    @property
    def centring(self) -> Centring:
        shape, classes = self.objective.shape, np.arange(self.objective.outputs)
        first_rows = self.H.reshape(len(classes), -1, len(classes), shape[-1])[classes, 0, classes]
        return centre(
            first_rows.reshape(shape), self.H.diagonal().reshape(shape), self.objective.X.scaling.bias
        )

    def times(self, vector: Floats) -> Floats:
        return np.asarray(self.H @ vector.ravel()).reshape(vector.shape)

    def solve(self, vector: Floats, free: Bools | None = None) -> Floats:
        """The x with H x = v; if `free` is given, only those entries of x move and of v count."""
        chosen = slice(None) if free is None else free.ravel()
        H, units = unit_diagonal(self.H[chosen][:, chosen])
        H.flat[:: len(H) + 1] = 1 + DAMPING
        solution = np.zeros(vector.size)
        solution[chosen] = np.linalg.solve(H, vector.ravel()[chosen] / units) / units
        return solution.reshape(vector.shape)


class Orthogonal(Exact):
    """The whole Hessian, in a basis where the columns are orthogonal.

    Far values in the same rows of two columns make those columns all but equal. X' X squares what little
    tells them apart, and loses it to rounding; a QR factorisation does not.
    """

    def __init__(self, objective: BlockedObjective) -> None:
        super().__init__(objective)
        self.X = objective.X.written_out().to_dense()

    def move_to(self, point: Point) -> None:
        objective, z = self.objective, self.objective.logits(point.weights)
        curvature = np.atleast_2d(objective.family.curvature(z)).sum(axis=0) * objective.sample_weight
        ridge = np.sqrt(DAMPING) * np.eye(objective.X.columns)  # in case columns are truly equal
        weighted = np.vstack([self.X * np.sqrt(curvature)[:, None], ridge])
        # The largest columns go first, so that no part of an ordinary one is mixed into them.
        order = np.argsort(-np.linalg.norm(weighted, axis=0))
        self.basis = np.linalg.inv(np.linalg.qr(weighted[:, order], mode="r"))[np.argsort(order)]
        H = objective.family.hessian(Matrix(self.X @ self.basis), z, objective.sample_weight)
        if objective.l2 is not None:
            H += np.kron(np.eye(objective.outputs), (self.basis.T * objective.l2) @ self.basis)
        self.H = pin_class_sums(H, objective)

    def solve(self, vector: Floats, free: Bools | None = None) -> Floats:
        return np.asarray(super().solve(vector @ self.basis) @ self.basis.T)


class Sampled(Exact):
    """For many rows: the Hessian of a sample, corrected after each step by what the true gradient did.

    H only sets the direction. The loss and gradient always come from all the rows, so a poor sample
    costs steps, not accuracy; and when the steps gain too slowly, the sample grows.
    """

    def __init__(self, objective: BlockedObjective, rows: int) -> None:
        super().__init__(objective)
        self.rows, self.sample = rows, sample(objective, rows)
        self.path: list[Point] = []  # since H was last measured

    def move_to(self, point: Point) -> None:
        self.path.append(point)
        losses = [point.loss for point in self.path]
        stalled = len(losses) > 4 and losses[-2] - losses[-1] > SLOW_GAIN * (losses[-4] - losses[-3])
        if stalled and self.rows < self.objective.X.rows:
            self.rows *= SAMPLE_GROWTH
            self.sample = sample(self.objective, self.rows)
        if len(losses) == 1 or stalled or losses[-1] < MOVED_FAR * losses[0]:
            self.H, self.path = self._measure(point.weights), [point]
        else:
            self._correct(self.path[-2], point)

    def _measure(self, weights: Floats) -> Floats:
        """Single precision is twice as fast, and will do unless some columns nearly duplicate others."""
        if self.objective.X.raw.sparse is None:
            H = pin_class_sums(hessian(self.sample, weights, np.float32), self.objective)
            if _well_conditioned(H):
                return H
        return pin_class_sums(hessian(self.sample, weights), self.objective)

    def _correct(self, before: Point, after: Point) -> None:
        """The BFGS update: the least change to H that explains the last change of gradient."""
        move, observed = (after.weights - before.weights).ravel(), (after.gradient - before.gradient).ravel()
        expected = self.H @ move
        if move @ observed > 0 and move @ expected > 0:
            pair = np.array([observed, expected])
            self.H += (pair.T / [move @ observed, -(move @ expected)]) @ pair


def unit_diagonal(H: Floats) -> tuple[Floats, Floats]:
    """H in the units that put ones on its diagonal, where no column's size can swamp another's."""
    diagonal = H.diagonal()
    units = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    return H / units / units[:, None], units


def _well_conditioned(H: Floats) -> bool:
    if not np.isfinite(H).all():
        return False
    try:
        np.linalg.cholesky(unit_diagonal(H)[0] - SINGLE_PRECISION_FLOOR * np.eye(len(H)))
    except np.linalg.LinAlgError:
        return False
    return True
