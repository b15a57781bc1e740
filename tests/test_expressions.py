import numpy as np
import pytest
from helpers import prepared, table
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pipeline import InputError
from pipeline.data.columns import kind_of, take_rows, to_list
from pipeline.features.expressions import evaluate
from pipeline.features.expressions.registry import FUNCTIONS

ROWS = table(x=[4, None], z=[0, 2], t=["B/12/\u015a", None], f=[True, False], **{"Cabin No.": [1, 2]})


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("x + 2 * z ** 2 - 1", [3, None]),
        ("-x // 3 % 5", [3, None]),
        ("x ** 0", [1, None]),
        ("x / z", [None, None]),
        ("sqrt(-z)", [0, None]),
        ("x < 14", [True, None]),
        ("not x < 14", [False, None]),
        ("x < 14 or z > 1", [True, True]),
        ("x < 14 and z < 1", [True, False]),
        ("z > 1 and x < 14", [False, None]),
        ("0 <= z < 2", [True, False]),
        ("'a' if x > 9 else 'b'", ["b", None]),
        ("x if f else 7", [4, 7]),
        ("null if f else 'a'", [None, "a"]),
        ("z in [2, 3]", [False, True]),
        ("t not in ('a', 'b')", [True, None]),
        ("'12' in t", [True, None]),
        ("t < 'C'", [True, None]),
        ("`Cabin No.` + f", [2, 2]),
        ("concat('`z`', z, f)", ["`z`0True", "`z`2False"]),
        ("concat(t, '!')", ["B/12/\u015a!", None]),
        ("sum(x, z, 1)", [5, 3]),
        ("coalesce(x, z)", [4, 2]),
        ("is_missing(t)", [False, True]),
        ("clip(z, 1, 1.5) + abs(-1) + floor(0.5) + log(1) + log1p(0)", [2, 2.5]),
        ("max(z, 1) - min(z, 1)", [1, 1]),
        ("number(split(t, '/', 1))", [12, None]),
        ("split(t, '/', 3)", [None, None]),
        ("lower(split(t, '/', -1))", ["\u015b", None]),
        ("slice(t, -1)", ["\u015a", None]),
        ("slice(t, 0, -2)", ["B/12", None]),
        ("length(t)", [6, None]),
        ("replace(t, '/', '')", ["B12\u015a", None]),
        ("round(x / 3, 2) + round(2.5) + exp(0)", [4.33, None]),
        ("mean(x, z, 8)", [4, 5]),
        ("mean(x, null)", [4, None]),
        ("number('1.234', ',') + number('(1 000,5 €)')", [233.5] * 2),
        ("number('3 years')", [None] * 2),
        ("concat(quantity('3 years'), unit('3 years'))", ["3years"] * 2),
        ("try_date(t)", [None] * 2),
        ("date('1970-01-02') if 'B' not in t else 7", [7, None]),
        ("7 if 'B' in t else date(t)", [7, None]),
        ("date('02.01.1970', '', '%d.%m.%Y')", [1] * 2),
        ("number('-$1,200.5') + number('7 %')", [-1193.5] * 2),
        ("year(coalesce(date('01/02/24', '%d/%m/%Y'), date('01/02/24', '%d/%m/%y')))", [2024] * 2),
        ("date('1970-01-03T12:00:00Z')", [2.5, 2.5]),
        (
            "concat(year('2024-03-31'), month('2024-03-31'), weekday('2024-03-31'), "
            "hour('2024-03-31 07:05'))",
            ["2024367"] * 2,
        ),
        ("month(date('31/03/2024', '%d/%m/%Y'))", [3, 3]),
    ],
)
def test_values(expression, values):
    assert to_list(evaluate(expression, ROWS)) == values


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("x - mean(x)", "Use a group step"),
        ("x / sum(x)", "Use a group step"),
        ("t.upper()", "attributes"),
        ("().__class__", "attributes"),
        ("__import__('os')", "no function"),
        ("open('planted.py', 'w')", "no function"),
        ("[a for a in t]", "holds only"),
        ("(lambda: 1)()", "holds only"),
        ("f'{x}'", "holds only"),
        ("t[0]", "slice"),
        ("(x > 1) & f", "and, or, not"),
        ("x = 1", "write =="),
        ("Cabin No. + 1", "backticks"),
        ("t == \u2018a\u2019", "curly"),
        ("x == None", "is_missing"),
        ("x in [1, null]", "is_missing"),
        ("t == 1", "text and numbers"),
        ("t * 1000000000", "repeated"),
        ("9 ** 9 ** 9", "exponent"),
        ("sin(x)", "Choose from"),
        ("lag(x)", "Choose from"),
        ("log10(x)", "Choose from"),
        ("lgo(x)", 'Did you mean "log"'),
        ("year(t)", '"B/12/\u015a" is not a date'),
        ("date('2021-02-30')", "is not a date"),
        ("date(t, 'dd/mm')", "not a date format"),
        ("date(t, '%d%d')", "not a date format"),
        ("number(t, ';')", "decimal mark"),
        ("sqr(x)", 'Did you mean "sqrt"'),
        ("clip(x)", r"clip\(x, low, high\)"),
        ("split(t, t, 0)", "text in quotes"),
        ("zz + 1", 'no column "zz"'),
        pytest.param("-" * 5000 + "x", "nests deeper", id="signs"),
        pytest.param("x" + "+x" * 4000, "nests deeper", id="sums"),
        pytest.param("x" * 10_001, "above the limit", id="long"),
    ],
)
def test_refusals(expression, message):
    with pytest.raises(InputError, match=message):
        evaluate(expression, ROWS)


def test_text_cannot_grow_without_bound():
    with pytest.raises(InputError, match="length of a joined text"):
        prepared([{"derive": {"t": "concat(t, t, t, t)"}}] * 30, ROWS)


def test_a_comparison_that_misses_only_by_case_is_refused():
    with pytest.raises(InputError, match='never "Female", but it is "female"'):
        prepared([{"derive": {"new": "Sex == 'Female'"}}], table(Sex=["male", "female"]))


def joined(*parts):
    return st.tuples(*parts).map(lambda found: f"({' '.join(found)})")


ARITHMETIC = st.recursive(
    st.sampled_from(["x", "z", "1", "2.5", "-3"]),
    lambda inner: (
        joined(inner, st.sampled_from(["+", "-", "*", "<", ">=", "==", "!="]), inner)
        | joined(inner, st.just("if x > 1 else 7"))
        | joined(st.just("1 if"), inner, st.just("else 7"))
    ),
)


@given(ARITHMETIC)
def test_arithmetic_agrees_with_python(expression):
    assert to_list(evaluate(expression, ROWS))[0] == eval(expression, {"x": 4, "z": 0})


ATOMS = [
    "x",
    "z",
    "t",
    "f",
    "`Cabin No.`",
    "``",
    "0",
    "-1",
    "1e99",
    "10**100",
    "''",
    "'/'",
    "'%Y'",
    r"'\ud800'",
    r"'\0'",
    "null",
    "[]",
    "[1, 'a']",
]
OPERATORS = [
    "+",
    "-",
    "*",
    "/",
    "//",
    "%",
    "**",
    "<",
    "==",
    "in",
    "not in",
    "and",
    "or",
    "if f else",
    "if null else",
    "< 1 <",
    ",",
]
ANYTHING = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        joined(inner, st.sampled_from(OPERATORS), inner)
        | joined(st.sampled_from(["not", "-"]), inner)
        | st.builds(
            lambda name, arguments: f"{name}({', '.join(arguments)})",
            st.sampled_from(list(FUNCTIONS)),
            st.lists(inner, min_size=1, max_size=3),
        )
    ),
    max_leaves=8,
)


def answer_or_own_error(expression):
    try:
        column = evaluate(expression, ROWS)
    except InputError:
        return
    assert len(to_list(column)) == 2
    assert kind_of(column) != "number" or not np.isinf(column).any()
    alone = [to_list(evaluate(expression, take_rows(ROWS, np.array([row]))))[0] for row in range(2)]
    assert alone == to_list(column)


@settings(max_examples=400)
@given(ANYTHING | st.text() | st.lists(st.sampled_from([*ATOMS, *OPERATORS, *"()[]'`\\\n#:."])).map(" ".join))
@example("\0")
def test_any_text_gives_an_answer_or_our_own_error(expression):
    answer_or_own_error(expression)
