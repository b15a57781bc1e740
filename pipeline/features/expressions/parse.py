"""Text to a syntax tree that holds only what the whitelist allows."""

import ast
import keyword
import re
import warnings
from functools import lru_cache
from typing import NamedTuple

from pipeline import limits
from pipeline.errors import InputError, quoted, suggest
from pipeline.features.expressions.operators import ARITHMETIC, COMPARISONS
from pipeline.features.expressions.registry import FUNCTIONS, STORED_FUNCTIONS, parameters

AGGREGATES = {"median", "mode", "std", "var", "count", "avg", "rank", "nunique", "quantile"}
CONSTANTS = {"true": True, "false": False, "null": None}
STRING_OR_BACKTICKS = re.compile(r"""("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')|`([^`]*)`""")
_BITWISE = ast.BitAnd | ast.BitOr | ast.BitXor | ast.Invert


class Expression(NamedTuple):
    tree: ast.expr
    columns: list[str]


def reference(column: str) -> str:
    """How an expression names this column."""
    bare = (
        column.isidentifier()
        and column.isascii()
        and not keyword.iskeyword(column)
        and column not in CONSTANTS
    )
    return column if bare else f"`{column}`"


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    limits.refuse_above(limits.EXPRESSION_LENGTH, len(text), "the expression's length", "Derive it in parts.")
    ticked: dict[str, str] = {}

    def placeholder(found: re.Match[str]) -> str:
        if found[1]:
            return found[1].replace("\n", "\\n")
        ticked[name := f"_ticked_{len(ticked)}_"] = found[2]
        return f" {name} "

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(
                STRING_OR_BACKTICKS.sub(placeholder, text).replace("\n", " ").strip(), mode="eval"
            ).body
    except (SyntaxError, ValueError):
        raise InputError(f"cannot read the expression {quoted(text)}. {_syntax_remedy(text)}") from None
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    checker = _Checker(ticked)
    return Expression(checker.check(tree, 1), list(dict.fromkeys(checker.columns)))


def _syntax_remedy(text: str) -> str:
    if re.search("[\u2018\u2019\u201c\u201d]", text):
        return "It has curly quotes: retype them as straight ones."
    if re.search(r"[^=!<>]=[^=]", text):
        return "To compare, write == and not =."
    return "Check its brackets and quotes; a column whose name has spaces goes in `backticks`."


def _too_deep() -> InputError:
    return InputError(
        f"the expression nests deeper than the limit of {limits.EXPRESSION_DEPTH}. "
        "Derive it in parts, or use sum()."
    )


class _Checker:
    """Rebuilds the tree node by node, so that nothing unlisted can get through."""

    def __init__(self, ticked: dict[str, str]) -> None:
        self.ticked = ticked
        self.columns: list[str] = []

    def check(self, node: ast.expr, depth: int) -> ast.expr:
        if depth > limits.EXPRESSION_DEPTH:
            raise _too_deep()

        def inner(child: ast.expr) -> ast.expr:
            return self.check(child, depth + 1)

        match node:
            case ast.Constant(value=int() | float() as value) if not abs(value) <= 1e100:
                raise InputError("a number in the expression is beyond 1e100. Use a smaller one.")
            case ast.Constant(value=int() | float() | str() | None):
                return node
            case ast.Name(id=name) if name in CONSTANTS:
                return ast.Constant(CONSTANTS[name])
            case ast.Name(id=name):
                self.columns.append(self.ticked.get(name, name))
                return ast.Name(self.columns[-1], ast.Load())
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Not() as op):
                operand = inner(node.operand)
                if (
                    isinstance(op, ast.USub)
                    and isinstance(operand, ast.Constant)
                    and isinstance(operand.value, int | float)
                ):
                    return ast.Constant(-operand.value)
                return ast.UnaryOp(op, operand)
            case ast.BinOp(op=op) if type(op) in ARITHMETIC:
                return ast.BinOp(inner(node.left), op, inner(node.right))
            case ast.BoolOp(op=joint):
                return ast.BoolOp(joint, [inner(value) for value in node.values])
            case ast.IfExp():
                return ast.IfExp(inner(node.test), inner(node.body), inner(node.orelse))
            case ast.Compare(
                ops=[ast.In() | ast.NotIn()], comparators=[ast.List() | ast.Tuple() | ast.Set() as among]
            ):
                return ast.Compare(
                    inner(node.left), node.ops, [ast.List([inner(item) for item in among.elts], ast.Load())]
                )
            case ast.Compare(ops=ops) if all(
                type(op) in COMPARISONS or isinstance(op, ast.In | ast.NotIn) for op in ops
            ):
                return ast.Compare(inner(node.left), ops, [inner(side) for side in node.comparators])
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                arguments = [inner(argument) for argument in node.args]
                _check_call(self.ticked.get(name, name), arguments)
                return ast.Call(ast.Name(self.ticked.get(name, name), ast.Load()), arguments, [])
        raise InputError(_refusal(node))


def _check_call(name: str, arguments: list[ast.expr]) -> None:
    if name.lower() in ("avg", "average") and len(arguments) > 1:
        raise InputError(f"no function {name}(). Use mean() for the mean of a row's values.")
    if name.lower() in AGGREGATES or (name in ("sum", "mean", "min", "max") and len(arguments) == 1):
        raise InputError(
            f"{name}() would read other rows, but an expression sees one row at a time. Use a group step."
        )
    if name in ("int", "float", "str"):
        raise InputError(
            f"no function {name}(). Use floor() to round down, number() for a number, concat() for text."
        )
    if name not in FUNCTIONS and name not in STORED_FUNCTIONS:
        raise InputError(f"no function {quoted(name)}. {suggest(name, FUNCTIONS)}")
    signature = parameters(name)
    if not signature.least <= len(arguments) <= signature.most:
        raise InputError(f"wrong number of arguments. Write {signature.usage}.")
    for place, argument in enumerate(arguments):
        kind = signature.constant(place)
        if kind and not (isinstance(argument, ast.Constant) and type(argument.value) is kind):
            wanted = "text in quotes" if kind is str else "a whole number"
            raise InputError(f"{name}() needs {wanted} there. Write {signature.usage}.")
        if kind is int and abs(argument.value) > 10**9:  # type: ignore[attr-defined]
            raise InputError(f"a position in {name}() is beyond any text. Use a smaller one.")


def _refusal(node: ast.expr) -> str:
    match node:
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) if isinstance(op, _BITWISE):
            return "an expression has no &, |, ~ or ^. Write and, or, not, and ** for a power."
        case ast.Compare():
            return "an expression has no `is`. Write == or is_missing(column)."
        case ast.Attribute() | ast.Call(func=ast.Attribute()):
            return (
                "an expression cannot reach attributes. "
                "Call a function, as in lower(Name); a name with a dot goes in `backticks`."
            )
        case ast.Subscript():
            return "an expression has no [index]. Use slice() or split()."
    return (
        "an expression holds only columns, numbers, text, arithmetic, comparisons, if/else and calls "
        "such as f(x, y)."
    )
