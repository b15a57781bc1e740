"""What a model says of some rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.arrays import Floats, Ints
from pipeline.model.family import Family


@dataclass(frozen=True)
class Predictions:
    family: Family
    logits: Floats  # (rows,), or (classes, rows)
    decided: NDArray[Any]  # each row's class number, by the model's decision rule; or its amount

    @property
    def rows(self) -> int:
        return int(self.logits.shape[-1])

    @cached_property
    def probabilities(self) -> Floats:
        """(classes, rows)"""
        return self.family.probabilities(self.logits)

    @property
    def ranking(self) -> Ints:
        """(classes, rows): each row's classes, the likeliest first."""
        return np.argsort(-self.probabilities, axis=0, kind="stable")

    def take(self, rows: Ints) -> "Predictions":
        return Predictions(self.family, self.logits[..., rows], self.decided[..., rows])
