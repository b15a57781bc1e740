from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from msgspec import Meta

from pipeline.data.columns import as_text, choose, codes_of, column_of, kind_of, levels_of, pick
from pipeline.data.labels import meaning
from pipeline.data.names import plain_name
from pipeline.errors import InputError, listed, quoted
from pipeline.features.steps.step import ColumnStep, Made, Training
from pipeline.options import Value, doc


class Encode(ColumnStep, frozen=True, kw_only=True):
    """Replace values by others: `encode: {column: Sex, values: {male: 0, female: 1}}`.

    Missing stays missing.
    """

    key = "encode"
    state: ClassVar[Any] = list[str]

    values: Annotated[dict[str, Value | None], Meta(min_length=1), doc("Each old value and its new one.")]
    default: Annotated[
        Value | None, doc("For any other value. Without it or `keep`, such a value is an error.")
    ] = None
    keep: Annotated[bool, doc("Leave any other value as it is.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.keep and self.default is not None:
            raise InputError("other values cannot both be kept and get a default. Remove one of the two.")
        self._new_values()

    def learn(self, training: Training) -> list[str]:
        """The keys that the data never spells just so. They match loosely, as `Male` does `male`."""
        if self.default not in self.values.values() and (
            other := training.column_meant(self.default, self.column)
        ):
            if plain_name(other) == plain_name(self.column):
                remedy = "To leave the other values as they are, write keep: true in its place."
            else:
                remedy = (
                    f"To take values from it, use derive, as in 'a' if {self.column} == 'b' else {other}."
                )
            raise InputError(f"{quoted(self.default)} is a column, but default takes a constant. {remedy}")
        levels = set(levels_of(as_text(training.table[self.column])))
        return [key for key in self.values if key not in levels]

    def apply(self, state: list[str], table: pd.DataFrame) -> Made:
        text, other = as_text(table[self.column]), len(self.values)
        exact = {key: place for place, key in enumerate(self.values)}
        loose = {meaning(key): exact[key] for key in state}
        places = [
            exact.get(level, loose.get(meaning(level), other) if loose else other)
            for level in levels_of(text).tolist()
        ]
        chosen = np.array([*places, -1])[codes_of(text)]
        unlisted = chosen == other
        encoded = pick(self._new_values(), chosen)
        if self.keep:
            column = table[self.column]
            if "text" in (kind_of(column), kind_of(encoded)):
                column, encoded = text, as_text(encoded)
            return self.result(choose(unlisted, column, encoded))
        if self.default is None and unlisted.any():
            raise InputError(
                f"{self.column} has the value {quoted(text[unlisted].iloc[0])}, which is not among the "
                f"values to encode ({listed(self.values)}). Add it, give a default, or add keep: true."
            )
        return self.result(encoded)

    def _new_values(self) -> pd.Series:
        return column_of([*self.values.values(), self.default])
