"""What is known of the training rows besides their features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.arrays import Bools, Floats, Ints
from pipeline.model.family import Family


@dataclass(frozen=True)
class Outcomes:
    values: NDArray[Any]  # amounts, or class numbers from 0; of two classes, 1 is the positive one
    family: Family
    weights: Floats | None = None  # a row of weight 2 counts as two rows
    groups: Ints | None = None  # rows that must stay in one fold

    def take(self, rows: Ints | Bools | slice) -> "Outcomes":
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return Outcomes(self.values[rows], self.family, weights, groups)

    def sample(self, most: int) -> Ints:
        """At most so many rows of each class, or of amounts, in their own order. A rare class keeps all."""
        classes = self.values if self.family.classes else np.zeros(len(self.values))
        random = np.random.default_rng(0)
        members = (random.permutation(np.flatnonzero(classes == label)) for label in np.unique(classes))
        return np.sort(np.concatenate([own[:most] for own in members]))

    @property
    def total(self) -> float:
        """The number of rows, counted by their weights."""
        return len(self.values) if self.weights is None else float(self.weights.sum())

    @property
    def y(self) -> Floats:
        return self.family.targets(self.values)

    def baseline(self) -> Floats:
        """The best constant z."""
        return self.family.best_constant(self.y, self.weights)
