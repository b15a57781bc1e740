"""Arithmetic, comparison and logic on columns.

The one rule for missing values: a result is missing if it depends on a value that is. So
`Age < 14` is missing where Age is, while `Age < 14 or true` is true.
"""

import ast
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pipeline import limits
from pipeline.arrays import Floats
from pipeline.data import arrow
from pipeline.data.column import Column, aligned
from pipeline.data.keys import group_sorted
from pipeline.data.types import LARGEST
from pipeline.errors import InputError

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


def calculate(function: Callable[..., Any], *columns: Column) -> Column:
    """A result that is no number, such as 1 / 0, is missing."""
    with np.errstate(all="ignore"):
        values = function(*(column.numbers("a value in the expression") for column in columns))
    endless = np.abs(values) > LARGEST
    return Column.number(np.where(endless, np.nan, values) if endless.any() else values)


def arithmetic(op: ast.operator, left: Column, right: Column) -> Column:
    if "text" in (left.kind, right.kind) and isinstance(op, ast.Add | ast.Mult):
        raise InputError(
            "text cannot be added or repeated. Join it with concat(), or convert it with number()."
        )
    if isinstance(op, ast.Pow) and right.kind == "number":
        largest = np.fmax.reduce(np.abs(right.values), initial=0)
        limits.refuse_above(limits.EXPONENT, largest, "the exponent", "Use a smaller power.")
    return calculate(ARITHMETIC[type(op)], left, right)


def compare(op: ast.cmpop, left: Column, right: Column) -> Column:
    left, right = aligned([left, right])
    first, second = left.values, right.values
    if left.kind == "text" and not isinstance(op, ast.Eq | ast.NotEq):  # then alphabetical order counts
        _, ranks = group_sorted([left.having(np.concatenate([first, second]))])
        first, second = ranks[: len(first)], ranks[len(first) :]
    return Column.flag(COMPARISONS[type(op)](first, second), left.missing | right.missing)


def contains(text: Column, part: str) -> Column:
    return text.each_level(lambda levels: Column.flag(arrow.truths(pc.match_substring(levels, part))))


def truth(column: Column) -> Floats:
    """1, 0 or NaN. A number is true unless it is 0."""
    if column.kind == "text" and not column.missing.all():
        raise InputError("text is neither true nor false. Compare it with something, as in Sex == 'female'.")
    return column.values if column.kind == "flag" else Column.flag(column.values != 0, column.missing).values


def negate(column: Column) -> Column:
    return Column.flag(1 - truth(column))


def join(op: ast.boolop, columns: Sequence[Column]) -> Column:
    """One false settles `and`, and one true settles `or`, whatever else is missing."""
    decisive = float(isinstance(op, ast.Or))
    values = truth(columns[0])
    for other in map(truth, columns[1:]):
        values = np.where((other == decisive) | (values == 1 - decisive), other, values)
    return Column.flag(values)
