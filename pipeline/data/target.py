"""The column to predict, and how its values stand in the model."""

import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import pick, text_column
from pipeline.errors import listed
from pipeline.model.family import Family, family_for
from pipeline.options import State


class Target(State, frozen=True):
    name: str
    classes: list[str]  # as the training file spells them; of two, the positive one is second

    @property
    def family(self) -> Family:
        return family_for(len(self.classes))

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def outputs(self) -> list[str]:
        """The classes that have weights of their own; none if a row has just one logit."""
        return self.classes if len(self.classes) > 2 else []

    def decode(self, values: Ints) -> pd.Series:
        """From class numbers to labels."""
        return pick(text_column(self.classes), values)

    def describe(self) -> str:
        if self.positive is not None:
            return f"{self.name} = {self.positive} is positive"
        return f"classes {listed(self.classes)}"
