from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from pipeline import limits
from pipeline.data.columns import number_column, numbers, pick, text_column
from pipeline.errors import InputError
from pipeline.features.statistics import quantiles
from pipeline.features.steps.step import ColumnStep, Made, Training
from pipeline.options import doc


class Bin(ColumnStep, frozen=True, kw_only=True):
    """Cut a number into bands: `bin: {name: AgeBand, column: Age, quantiles: 4}`.

    A band holds its upper edge.
    """

    key = "bin"
    state: ClassVar[Any] = list[float]

    quantiles: Annotated[
        Annotated[int, Meta(ge=2, le=limits.BINS)] | None,
        doc("So many bands with about as many training rows in each."),
    ] = None
    edges: Annotated[
        list[float], Meta(max_length=limits.BINS), doc("Or the edges between the bands, rising.")
    ] = []
    output: Annotated[
        Literal["label", "number"], doc("A category for each band, or the band's number, from 0.")
    ] = "label"

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.quantiles) == bool(self.edges):
            raise InputError("bin needs either quantiles or edges. Give one of the two.")
        if any(low >= high for low, high in pairwise(self.edges)):
            raise InputError("the edges do not rise. List them from low to high, each once.")

    @property
    def learns(self) -> bool:
        return not self.edges

    @property
    def learns_one_thing(self) -> bool:
        return True

    def learn(self, training: Training) -> list[float]:
        if not self.quantiles:
            return self.edges
        values = numbers(training.table[self.column])
        return sorted(set(quantiles(values, np.arange(1, self.quantiles) / self.quantiles).tolist()))

    def apply(self, state: list[float], table: pd.DataFrame) -> Made:
        values = numbers(table[self.column])
        bands = np.where(np.isnan(values), -1, np.searchsorted(state, values))
        if self.output == "number":
            return self.result(number_column(np.where(bands < 0, np.nan, bands)))
        return self.result(pick(text_column(_band_names(state)), bands))


def _band_names(edges: list[float]) -> list[str]:
    """Numbered, so that their sorted order is their natural one."""
    shown = [f"{edge:.6g}" for edge in edges]
    spans = [f"up to {shown[0]}", *(f"{low} to {high}" for low, high in pairwise(shown)), f"over {shown[-1]}"]
    return [f"{number:0{len(str(len(spans)))}}: {span}" for number, span in enumerate(spans, 1)]
