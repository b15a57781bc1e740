"""Settle the decimal mark for each number() that names none, from the training and the test rows."""

import ast
import copy
from collections.abc import Sequence

import pandas as pd

from pipeline.data.amounts import bare_numbers, without_units
from pipeline.data.columns import kind_of, level_counts, levels_of, matches, stack
from pipeline.data.marks import ambiguous, look_like_thousands, proven_mark
from pipeline.data.settings import Decimal
from pipeline.errors import UnreadableValue

SAMPLE = 5_000  # distinct texts, which nearly always show the mark


def open_calls(tree: ast.expr) -> list[ast.Call]:
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and len(node.args) == 1
        and getattr(node.func, "id", "") in ("number", "quantity")
    ]


def with_marks(tree: ast.expr, marks: Sequence[Decimal]) -> ast.expr:
    tree = copy.deepcopy(tree)
    for call, mark in zip(open_calls(tree), marks, strict=False):
        call.args.append(ast.Constant(mark))
    return tree


def settle_mark(arguments: Sequence[pd.Series], told: Decimal | None) -> Decimal:
    """`arguments` are a call's in each table. With nothing to go by, the point is the decimal mark."""
    if kind_of(arguments[0]) != "text":
        return "."
    text = stack(arguments)
    levels = levels_of(text)[level_counts(text) > 0].reset_index(drop=True)
    if not matches(levels, r"[.,]\d").any():
        return told or "."
    some = levels[:: 1 + len(levels) // SAMPLE]
    if len(some) < len(levels) and (mark := proven_mark(bare_numbers(without_units(some)))):
        return mark
    bare = bare_numbers(without_units(levels))
    if mark := proven_mark(bare) or told:
        return mark
    if look_like_thousands(bare, "."):
        raise UnreadableValue(
            levels[ambiguous(bare, ".")].iloc[0],
            'could have a decimal mark or a mark between thousands. Set data.decimal to "," or ".", '
            "or give number() the decimal mark, as in number(price, ',').",
        )
    return "."
