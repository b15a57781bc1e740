from typing import Annotated, Any, ClassVar

import numpy as np
import pyarrow.compute as pc
from msgspec import Meta

from pipeline.data import arrow
from pipeline.data.column import Column
from pipeline.data.labels import meaning
from pipeline.data.table import Table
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
        levels = training.table[self.column].as_text().levels
        seen = arrow.truths(pc.is_in(arrow.texts(list(self.values)), value_set=levels))
        return [key for key, is_seen in zip(self.values, seen, strict=True) if not is_seen]

    def apply(self, state: list[str], table: Table) -> Made:
        text, keys = table[self.column].as_text(), list(self.values)
        other = len(keys)
        places = arrow.to_numpy(pc.index_in(text.levels, value_set=arrow.texts(keys)), np.int64, other).copy()
        if loose := {meaning(key): keys.index(key) for key in state}:
            strangers = text.levels.filter(arrow.to_arrow(places == other)).to_pylist()
            places[places == other] = [loose.get(meaning(level), other) for level in strangers]
        chosen = np.append(places, -1)[text.values]
        if self.default is None and (chosen == other).any():
            stranger = text.levels[int(text.values[np.argmax(chosen == other)])].as_py()
            raise InputError(
                f"{self.column} has the value {quoted(stranger)}, which is not among the values to encode "
                f"({listed(keys)}). Add it, or give a default."
            )
        return self.result(table, self._new_values().pick(chosen))

    def _new_values(self) -> Column:
        return Column.of([*self.values.values(), self.default])
