"""What is to be predicted: amounts or classes, by which metric, and which class is positive."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.columns import kind_of, levels_of, numbers
from pipeline.data.labels import show_the_positive, without_currency
from pipeline.data.sample import answer_columns, class_named, values_shown
from pipeline.data.settings import Decimal
from pipeline.data.sheet import Sheet
from pipeline.data.types import read_column, read_text
from pipeline.errors import InputError, quoted
from pipeline.model.outcomes import Outcomes
from pipeline.starter.inputs import Inputs

MOST_CLASSES = 20  # a numeric target with more values than this is an amount


def find_metric(inputs: Inputs) -> tuple[str, str]:
    """The likeliest metric, and a note where the target could be classes or amounts."""
    sample, target = inputs.sample, inputs.data.target
    values = _as_numbers(inputs.train, target, inputs.data.decimal)
    distinct = len(np.unique(values))
    answers = answer_columns(sample, inputs.data.id)[1] if sample else []
    if len(answers) > 1:
        return "log_loss", ""
    if sample and (top := _labels_in_a_cell(values_shown(sample, answers[0]), inputs.train, target)) > 1:
        return f"map@{top}", ""
    shown = _as_numbers(sample, answers[0], None) if sample else np.empty(0)
    has_few = distinct <= MOST_CLASSES and (distinct <= len(values) / 3 or not (values % 1).any())
    shows_amounts = (shown % 1).any() and not np.isin(shown, values).all()
    if distinct > 2 and (shows_amounts or not has_few):
        return "rmse", (
            f"{target} has {distinct:,} values, and is taken for an amount. If they are classes, "
            "give --metric accuracy."
        )
    if distinct > 2:
        return "accuracy", (
            f"{target} has {distinct} values, and they are taken for classes. If it is an amount, give "
            "--metric rmse; if a rating, --metric qwk."
        )
    return "auc" if (shown % 1).any() else "accuracy", ""


def _labels_in_a_cell(shown: list[str], train: Sheet, target: str) -> int:
    """3 for a sample of such as `cat dog fox`."""
    if not any(" " in text for text in shown):
        return 1
    labels = set(levels_of(read_text(train.cells[target])))
    lists = [text.split() for text in shown]
    return max(map(len, lists)) if all(set(words) <= labels for words in lists) else 1


def _as_numbers(sheet: Sheet, name: str, decimal: Decimal | None) -> Floats:
    """Empty if the column is not one of numbers."""
    try:
        column = read_column(without_currency(sheet, name), name, None, decimal)
    except InputError:
        if sheet.cells[name].nunique() > 5 * MOST_CLASSES:
            raise
        return np.empty(0)
    return numbers(column.dropna()) if kind_of(column) == "number" else np.empty(0)


def find_positive(classes: list[str], outcomes: Outcomes, sample: Sheet | None) -> tuple[str, str] | None:
    """The positive label, and why, where the two labels do not settle it as 0 and 1 do."""
    if len(classes) != 2 or show_the_positive(classes):
        return None
    answers = answer_columns(sample, None)[1] if sample else []
    if len(answers) == 1 and (named := class_named(answers[0], classes)):
        return named, f"the sample's column {quoted(answers[0])} names it"
    first, second = np.bincount(outcomes.values, outcomes.weights, 2)
    return classes[int(second <= first)], "it is the rarer class"
