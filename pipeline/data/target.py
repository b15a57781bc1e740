"""The column to predict, and how its values stand in the model."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.arrays import Floats
from pipeline.data.columns import number_column, pick, text_column
from pipeline.errors import listed
from pipeline.model.family import Family, Laplace, family_for
from pipeline.options import State

Task = Literal["classes", "amounts", "log amounts", "median amounts"]


class Target(State, frozen=True):
    name: str
    classes: list[str]  # as the training file spells them, the positive one of two second; amounts have none
    log: bool = False  # amounts are fitted as log(1 + amount)
    median: bool = False  # their median is predicted, and not their mean

    @property
    def family(self) -> Family:
        return Laplace() if self.median else family_for(len(self.classes))

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def outputs(self) -> list[str]:
        """The classes that have weights of their own; none if a row has just one logit."""
        return self.classes if len(self.classes) > 2 else []

    @property
    def is_ordered(self) -> bool:
        """Labels that are numbers are in their order. Words are only in the alphabet's."""
        return bool(pd.to_numeric(pd.Series(self.classes), errors="coerce").notna().all())

    def decode(self, values: NDArray[Any]) -> pd.Series:
        """From the model's class numbers or amounts to the user's labels or amounts."""
        return (
            pick(text_column(self.classes), values) if self.classes else number_column(self.amounts(values))
        )

    def amounts(self, values: Floats) -> Floats:
        """A target that is fitted as a logarithm is never negative, and never overflows."""
        return np.expm1(np.clip(values, 0, 700)) if self.log else values

    def describe(self) -> str:
        if not self.classes:
            fitted = ", fitted as log(1 + amount)" * self.log + ", whose median is predicted" * self.median
            return f"{self.name} is an amount{fitted}"
        if self.positive is not None:
            return f"{self.name} = {self.positive} is positive"
        return f"classes {listed(self.classes)}"
