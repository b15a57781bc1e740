"""A description in words, for the page and the terminal alike."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from pipeline.inspection.wording import amount, counted, percent, value_text

SHORT = 8  # letters; a longer number is rounded


def range_text(column: Mapping[Hashable, Any]) -> str:
    """From a row of `Description.columns`."""
    if not column["distinct"]:
        return "no values"
    if column["type"] != "number":
        return counted(column["distinct"], "level")
    low, median, high = (_number(column[key]) for key in ("min", "median", "max"))
    return f"{low} to {high}, median {median}"


def column_summary(column: Mapping[Hashable, Any]) -> str:
    missing = f"; {percent(column['missing'])} missing" if column["missing"] else ""
    return f"{column['type']}: {range_text(column)}{missing}"


def rate_texts(rates: pd.DataFrame) -> list[list[str]]:
    """From the `rates` columns of `Description.levels`. A level that only the test rows have has none."""
    written = (lambda mean: amount(mean, 4)) if list(rates.columns) == ["mean"] else percent
    return [["" if pd.isna(rate) else written(rate) for rate in row] for row in rates.to_numpy().tolist()]


def _number(value: float) -> str:
    return text if len(text := value_text(float(value))) <= SHORT else amount(value, 4)
