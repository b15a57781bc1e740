"""Work out an expression for every row at once."""

import ast
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pipeline.arrays import Bools
from pipeline.data.columns import choose, column_of, kind_of, levels_of, number_column, pick, take_rows
from pipeline.data.names import require_name
from pipeline.data.settings import Decimal
from pipeline.errors import InputError, UnreadableValue, quoted
from pipeline.features.expressions import operators
from pipeline.features.expressions.marks import open_calls, settle_mark, with_marks
from pipeline.features.expressions.parse import parse
from pipeline.features.expressions.registry import FUNCTIONS, STORED_FUNCTIONS, parameters


def evaluate(text: str, table: pd.DataFrame, marks: Sequence[Decimal] | None = None) -> pd.Series:
    """`marks` are those that `decimal_marks` found."""
    tree = parse(text).tree
    return _value(with_marks(tree, marks) if marks else tree, table)


def decimal_marks(text: str, tables: Sequence[pd.DataFrame], told: Decimal | None) -> list[Decimal]:
    """One for each number() that names none."""
    arguments = (call.args[0] for call in open_calls(parse(text).tree))
    return [settle_mark([_value(argument, table) for table in tables], told) for argument in arguments]


def holds(condition: str | None, table: pd.DataFrame) -> Bools:
    """The rows that pass a `where`. One for which it is missing does not."""
    if condition is None:
        return np.ones(len(table), bool)
    return operators.truth(evaluate(condition, table)).to_numpy(bool, na_value=False)


def _value(node: ast.expr, table: pd.DataFrame) -> pd.Series:
    def of(child: ast.expr) -> pd.Series:
        return _value(child, table)

    match node:
        case ast.Constant(value=value):
            return _constant(value, len(table))
        case ast.Name(id=name):
            return table[require_name(name, table.columns)]
        case ast.UnaryOp(op=ast.Not()):
            return ~operators.truth(of(node.operand))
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
            passes, fails = test.to_numpy(bool, na_value=False), (~test).to_numpy(bool, na_value=False)
            branches = _branch(node.body, table, passes), _branch(node.orelse, table, fails)
            return choose(passes, *branches).mask(test.isna())
        case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[among]):
            found = _membership(node.left, among, table)
            return found if isinstance(op, ast.In) else ~found
        case ast.Compare(ops=ops) if all(type(op) in operators.COMPARISONS for op in ops):
            _refuse_missing(node.left, *node.comparators)
            sides = pairwise(map(of, [node.left, *node.comparators]))
            return operators.join(
                ast.And(), [operators.compare(op, *pair) for op, pair in zip(ops, sides, strict=True)]
            )
        case ast.Call(func=ast.Name(id="coalesce"), args=[*firsts, last]):
            values = [of(_with_try_date(first)) for first in firsts]
            unfilled = np.logical_and.reduce([value.isna() for value in values])
            return FUNCTIONS["coalesce"](*values, _branch(last, table, unfilled))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            given = (
                ast.literal_eval(argument) if parameters(name).constant(place) else of(argument)
                for place, argument in enumerate(arguments)
            )
            return (FUNCTIONS.get(name) or STORED_FUNCTIONS[name])(*given)
    raise InputError("`in` cannot be chained with another comparison. Join the two with `and`.")


def _branch(node: ast.expr, table: pd.DataFrame, chosen: Bools) -> pd.Series:
    """A date() that the condition guards must not fail on the rows that it was kept from."""
    try:
        return _value(node, table)
    except UnreadableValue:
        values = _value(node, take_rows(table, np.flatnonzero(chosen)))
        return pick(values, np.where(chosen, np.cumsum(chosen) - 1, -1))


def _with_try_date(node: ast.expr) -> ast.expr:
    """In coalesce(), the next argument says what becomes of a cell that date() cannot read."""
    match node:
        case ast.Call(func=ast.Name(id="date")):
            return ast.Call(ast.Name("try_date", ast.Load()), node.args, [])
    return node


def _constant(value: Any, rows: int) -> pd.Series:
    if type(value) in (int, float):  # the commonest, and met in every fold
        return number_column(np.full(rows, value, np.float64))
    return pick(column_of([value]), np.zeros(rows, np.intp))


def _refuse_missing(*sides: ast.expr) -> None:
    if any(isinstance(side, ast.Constant) and side.value in (None, "") for side in sides):
        raise InputError(
            "a comparison with a missing or empty value is always missing. Use is_missing(column)."
        )


def _membership(item: ast.expr, among: ast.expr, table: pd.DataFrame) -> pd.Series:
    if isinstance(among, ast.List):
        _refuse_missing(*among.elts)
        value = _value(item, table)
        found = _constant(False, len(table))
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


def check_spelling(text: str, table: pd.DataFrame) -> None:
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
                        and kind_of(table[name]) == "text"
                    ):
                        _check_level(name, levels_of(table[name]), option.value, other)


def _check_level(name: str, levels: pd.Series, written: str, beside: ast.expr) -> None:
    alike = levels[levels.str.lower() == written.lower().encode(errors="replace").decode()].tolist()
    named = {node.value for node in ast.walk(beside) if isinstance(node, ast.Constant)}
    if alike and not named.intersection(alike):
        raise InputError(
            f"{name} is never {quoted(written)}, but it is {quoted(alike[0])}. Spell it that way."
        )
