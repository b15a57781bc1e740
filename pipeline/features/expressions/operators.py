"""Arithmetic, comparison and logic on columns.

The one rule for missing values: a result is missing if it depends on a value that is. So
`Age < 14` is missing where Age is, while `Age < 14 or true` is true.
"""

import ast
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.data.columns import (
    LARGEST,
    aligned,
    codes_of,
    flag_column,
    kind_of,
    map_levels,
    number_column,
    numbers,
    stack,
)
from pipeline.errors import InputError
from pipeline.features.keys import sorted_ranks

ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: lambda base, exponent: np.where(np.isnan(base + exponent), np.nan, base**exponent),
}
COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


def calculate(function: Callable[..., Any], *columns: pd.Series) -> pd.Series:
    """A result that is no number, such as 1 / 0, is missing."""
    with np.errstate(all="ignore"):
        values = function(*(numbers(column, "a value in the expression") for column in columns))
    too_large = np.abs(values) > LARGEST
    return number_column(np.where(too_large, np.nan, values) if too_large.any() else values)


def arithmetic(op: ast.operator, left: pd.Series, right: pd.Series) -> pd.Series:
    if "text" in (kind_of(left), kind_of(right)) and isinstance(op, ast.Add | ast.Mult):
        raise InputError(
            "text cannot be added or repeated. Join it with concat(), or convert it with number()."
        )
    if isinstance(op, ast.Pow) and kind_of(right) == "number":
        limits.refuse_above(limits.EXPONENT, right.abs().max(), "the exponent", "Use a smaller power.")
    return calculate(ARITHMETIC[type(op)], left, right)


def compare(op: ast.cmpop, left: pd.Series, right: pd.Series) -> pd.Series:
    left, right = aligned([left, right])
    sides: Sequence[Any]
    if kind_of(left) != "text":
        sides = numbers(left), numbers(right)
    elif isinstance(op, ast.Eq | ast.NotEq):
        sides = codes_of(left), codes_of(right)
    else:  # alphabetical order counts
        sides = np.split(sorted_ranks(stack([left, right])), 2)
    return flag_column(COMPARISONS[type(op)](*sides), pd.isna(left.array) | pd.isna(right.array))


def contains(text: pd.Series, part: str) -> pd.Series:
    return map_levels(text, lambda levels: levels.str.contains(part, regex=False).astype("boolean"))


def truth(column: pd.Series) -> pd.Series:
    """As flags. A number is true unless it is 0."""
    if kind_of(column) == "flag":
        return column
    if kind_of(column) == "text" and column.notna().any():
        raise InputError("text is neither true nor false. Compare it with something, as in Sex == 'female'.")
    values = numbers(column)
    return flag_column(values != 0, np.isnan(values))


def join(op: ast.boolop, columns: Sequence[pd.Series]) -> pd.Series:
    """One false settles `and`, and one true settles `or`, whatever else is missing. pandas does the same."""
    return reduce(operator.or_ if isinstance(op, ast.Or) else operator.and_, map(truth, columns))
