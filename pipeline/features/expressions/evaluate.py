"""Work out an expression for every row at once."""

import ast
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pipeline.arrays import Bools
from pipeline.data import arrow
from pipeline.data.column import Column, choose
from pipeline.data.table import Table
from pipeline.errors import InputError, quoted
from pipeline.features.expressions import operators
from pipeline.features.expressions.functions import FUNCTIONS, parameters
from pipeline.features.expressions.parse import parse


def evaluate(text: str, table: Table) -> Column:
    return _value(parse(text).tree, table)


def holds(condition: str | None, table: Table) -> Bools:
    """The rows that pass a `where`. One for which it is missing does not."""
    if condition is None:
        return np.ones(table.rows, bool)
    return np.asarray(operators.truth(evaluate(condition, table)) == 1)


def _value(node: ast.expr, table: Table) -> Column:
    def of(child: ast.expr) -> Column:
        return _value(child, table)

    match node:
        case ast.Constant(value=value):
            return _constant(value, table.rows)
        case ast.Name(id=name):
            return table[name]
        case ast.UnaryOp(op=ast.Not()):
            return operators.negate(of(node.operand))
        case ast.UnaryOp(op=sign):
            return operators.calculate(
                np.negative if isinstance(sign, ast.USub) else np.positive, of(node.operand)
            )
        case ast.BinOp():
            return operators.arithmetic(node.op, of(node.left), of(node.right))
        case ast.BoolOp():
            return operators.join(node.op, [of(value) for value in node.values])
        case ast.IfExp():
            test = operators.truth(of(node.test))
            return choose(test == 1, of(node.body), of(node.orelse)).blanked(np.isnan(test))
        case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[among]):
            found = _membership(node.left, among, table)
            return found if isinstance(op, ast.In) else operators.negate(found)
        case ast.Compare(ops=ops) if all(type(op) in operators.COMPARISONS for op in ops):
            _refuse_missing(node.left, *node.comparators)
            sides = pairwise(map(of, [node.left, *node.comparators]))
            return operators.join(
                ast.And(), [operators.compare(op, *pair) for op, pair in zip(ops, sides, strict=True)]
            )
        case ast.Call(func=ast.Name(id=name), args=arguments):
            kinds = parameters(name).constants + [None] * len(arguments)
            given = (
                ast.literal_eval(arg) if kind else of(arg)
                for arg, kind in zip(arguments, kinds, strict=False)
            )
            return FUNCTIONS[name](*given)
    raise InputError("`in` cannot be chained with another comparison. Join the two with `and`.")


@lru_cache(maxsize=256, typed=True)
def _constant(value: Any, rows: int) -> Column:
    one = Column.of([value])
    return one.having(np.broadcast_to(one.values, rows))


def _refuse_missing(*sides: ast.expr) -> None:
    if any(isinstance(side, ast.Constant) and side.value in (None, "") for side in sides):
        raise InputError(
            "a comparison with a missing or empty value is always missing. Use is_missing(column)."
        )


def _membership(item: ast.expr, among: ast.expr, table: Table) -> Column:
    if isinstance(among, ast.List):
        _refuse_missing(*among.elts)
        value = _value(item, table)
        found = _constant(False, table.rows)
        for option in among.elts:
            found = operators.join(
                ast.Or(), [found, operators.compare(ast.Eq(), value, _value(option, table))]
            )
        return found
    if isinstance(item, ast.Constant) and isinstance(item.value, str):
        return operators.contains(_value(among, table), item.value.encode(errors="replace").decode())
    raise InputError(
        "`in` takes a list, as in Title in ['Mr', 'Dr'], or looks for text, as in 'Mrs' in Name."
    )


def check_spelling(text: str, table: Table) -> None:
    """`Sex == 'Female'` would be false in every row of a file that says `female`."""
    for node in ast.walk(parse(text).tree):
        match node:
            case ast.Compare(
                left=ast.Name(id=name),
                ops=[ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()],
                comparators=[other],
            ):
                for option in other.elts if isinstance(other, ast.List) else [other]:
                    if (
                        isinstance(option, ast.Constant)
                        and isinstance(option.value, str)
                        and table[name].kind == "text"
                    ):
                        _check_level(name, table[name].levels, option.value, other)


def _check_level(name: str, levels: arrow.Array, written: str, beside: ast.expr) -> None:
    alike = levels.filter(pc.equal(pc.utf8_lower(levels), arrow.text(written.lower()))).to_pylist()
    named = {node.value for node in ast.walk(beside) if isinstance(node, ast.Constant)}
    if alike and not named.intersection(alike):
        raise InputError(
            f"{name} is never {quoted(written)}, but it is {quoted(alike[0])}. Spell it that way."
        )
