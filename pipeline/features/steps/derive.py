from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, ClassVar, Self

import pandas as pd
from msgspec import Meta
from msgspec.structs import replace

from pipeline.data.settings import Decimal
from pipeline.errors import Faults, InputError, UnreadableValue, blame
from pipeline.features.expressions import check_spelling, decimal_marks, evaluate, parse
from pipeline.features.steps.step import Made, Step, Training
from pipeline.options import Name, doc


class Derive(Step, frozen=True):
    """Work out new columns, row by row: `derive: {FamilySize: SibSp + Parch + 1}`."""

    key, short = "derive", "expressions"
    state: ClassVar[Any] = list[Decimal] | None  # the decimal mark of each number() that names none

    expressions: Annotated[
        dict[Name, Name], Meta(min_length=1), doc("Each new column and its expression, in order.")
    ]

    def __post_init__(self) -> None:
        faults = []
        for name, expression in self.expressions.items():
            try:
                with blame(name):
                    parse(expression)
            except InputError as fault:
                faults.append(fault)
        if faults:
            raise Faults(faults)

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

    def learn(self, training: Training) -> list[Decimal] | None:
        ((name, expression),) = self.expressions.items()
        with blame(name), _reading(self.reads):
            check_spelling(expression, training.table)
            return decimal_marks(expression, [training.table, *training.others], training.decimal) or None

    def apply(self, state: list[Decimal] | None, table: pd.DataFrame) -> Made:
        ((name, expression),) = self.expressions.items()
        with blame(name), _reading(self.reads):
            return {name: evaluate(expression, table, state)}


@contextmanager
def _reading(columns: list[str]) -> Iterator[None]:
    try:
        yield
    except UnreadableValue as error:
        error.columns = columns
        raise
