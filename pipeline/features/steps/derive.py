from collections.abc import Sequence
from typing import Annotated, Self

import pandas as pd
from msgspec import Meta
from msgspec.structs import replace

from pipeline.errors import blame
from pipeline.features.expressions import check_spelling, evaluate, parse
from pipeline.features.steps.step import Made, Step, Training
from pipeline.options import Name, doc


class Derive(Step, frozen=True):
    """Work out new columns, row by row: `derive: {FamilySize: SibSp + Parch + 1}`."""

    key, short = "derive", "expressions"

    expressions: Annotated[
        dict[Name, Name], Meta(min_length=1), doc("Each new column and its expression, in order.")
    ]

    def __post_init__(self) -> None:
        for name, expression in self.expressions.items():
            with blame(name):
                parse(expression)

    def each(self) -> Sequence[Self]:
        return [
            replace(self, expressions={name: expression}) for name, expression in self.expressions.items()
        ]

    @property
    def reads(self) -> list[str]:
        return [column for expression in self.expressions.values() for column in parse(expression).columns]

    @property
    def makes(self) -> list[str]:
        return list(self.expressions)

    def learn(self, training: Training) -> None:
        ((name, expression),) = self.expressions.items()
        with blame(name):
            check_spelling(expression, training.table)

    def apply(self, state: None, table: pd.DataFrame) -> Made:
        ((name, expression),) = self.expressions.items()
        with blame(name):
            return {name: evaluate(expression, table)}
