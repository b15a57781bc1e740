from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from msgspec import Meta

from pipeline.data.columns import as_text, codes_of, column_of, levels_of, pick
from pipeline.data.labels import meaning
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
    default: Annotated[Value | None, doc("For any other value. Without it, such a value is an error.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._new_values()

    def learn(self, training: Training) -> list[str]:
        """The keys that the data never spells just so. They match loosely, as `Male` does `male`."""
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
        if self.default is None and unlisted.any():
            raise InputError(
                f"{self.column} has the value {quoted(text[unlisted].iloc[0])}, which is not among the "
                f"values to encode ({listed(self.values)}). Add it, or give a default."
            )
        return self.result(pick(self._new_values(), chosen))

    def _new_values(self) -> pd.Series:
        return column_of([*self.values.values(), self.default])
