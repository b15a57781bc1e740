"""The labels or amounts in the target column, and the row weights."""

import re
from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.arrays import Floats, Ints
from pipeline.data.amounts import bare_numbers, currencies_of
from pipeline.data.columns import codes_of, level_counts, levels_of, numbers, pick, text_column
from pipeline.data.numbers import MISSING_WORDS
from pipeline.data.settings import Decimal
from pipeline.data.sheet import Sheet, is_text
from pipeline.data.spelling import plain_spelling, respelled, usual_spellings
from pipeline.data.types import TRUTHS, read_column, read_text
from pipeline.errors import InputError, blame, listed, quoted, suggest

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_NO_AND_YES = ({"n", "y"}, {"f", "t"}, {"negative", "positive"}, {"neg", "pos"})


def meaning(label: str) -> float | str:
    """What labels are compared by: 1, 1.0, True and yes all mean the same."""
    if _NUMBER.fullmatch(label):
        return float(label.replace(",", "."))
    return TRUTHS.get(plain_spelling(label), plain_spelling(label))


def sorted_labels(labels: list[str]) -> list[str]:
    """Numbers by value, anything else as text."""
    return sorted(labels, key=meaning if all(map(_NUMBER.fullmatch, labels)) else str)


def show_the_positive(classes: list[str]) -> bool:
    """Whether two labels say by themselves which is the event, as 1 and yes do, and Churned does not."""
    meanings = set(map(meaning, classes))
    return all(isinstance(value, float) for value in meanings) or meanings in _NO_AND_YES


def check_classes(classes: Collection[object], target: str) -> None:
    if len(classes) < 2:
        found = f"only one class, {listed(classes)}" if len(classes) else "no labels"
        raise InputError(f"{target} has {found}. Training needs rows of at least two classes.")
    remedy = "If it holds amounts, set validation.metric to rmse, rmsle, mae or r2."
    limits.refuse_above(limits.CLASSES, len(classes), f"the number of classes in {target}", remedy)


def read_labels(sheet: Sheet, target: str, positive: str | None) -> tuple[Ints, list[str]]:
    """Each row's class number, -1 if it has no label, and the classes. Of two, the positive is second."""
    text = read_text(sheet.cells[target])
    if len(text.cat.categories) > 1000:
        check_classes(text.cat.categories, quoted(target))
    text, _ = respelled(text, usual_spellings(text))
    levels: list[str] = levels_of(text).tolist()
    # Among numbers or yes/no, NA is no label. Among other words it may well be one.
    coded = all(isinstance(meaning(level), float) or level.casefold() in MISSING_WORDS for level in levels)
    blank: tuple[str, ...] = ("", *MISSING_WORDS) if coded else ("", "?", "nan", "null", "n/a", "#n/a")
    if any(level.casefold() in ("yes", "no") for level in levels):
        blank = tuple(word for word in blank if word != "none")  # an answer like the other two
    tidied = text_column([None if level.casefold() in blank else _tidy(level) for level in levels])
    text = pick(tidied, codes_of(text))

    counts = dict(zip(levels_of(text), level_counts(text).tolist(), strict=True))
    classes = sorted_labels([label for label, count in counts.items() if count])
    check_classes(classes, f"{sheet.name}: column {quoted(target)}")
    lone = [label for label, count in counts.items() if count == 1]
    if len(classes) > 2 and sum(counts.values()) >= 8 * len(classes) and (slip := _slip(lone, classes)):
        problem = "is a label that no other row has. Correct it, or empty the cell to leave the row out."
        raise sheet.fault(target, int(np.argmax(text == slip)), problem)
    with blame("data", "positive"):
        classes = _positive_last(classes, positive)
    class_of_level = [classes.index(label) if count else -1 for label, count in counts.items()]
    return np.array([*class_of_level, -1], np.int8)[codes_of(text)], classes


def _slip(lone: list[str], classes: list[str]) -> str | None:
    """One of many classes may be rare. A third beside two, a word among numbers or a near miss is not."""
    common = [label for label in classes if label not in lone]
    numeric = all(map(_NUMBER.fullmatch, common))
    for label in lone:
        if len(common) <= 2 or (
            not _NUMBER.fullmatch(label) if numeric else get_close_matches(label, common, cutoff=0.85)
        ):
            return label
    return None


def _tidy(label: str) -> str:
    """1.0 is the label 1, as a column with blanks leaves pandas."""
    value = meaning(label)
    return (
        str(int(value))
        if isinstance(value, float) and value.is_integer() and re.search(r"\d[.,eE]", label)
        else label
    )


def _positive_last(classes: list[str], positive: str | None) -> list[str]:
    if len(classes) > 2:
        if positive is not None:
            raise InputError(
                f"only two classes have a positive one, and there are {len(classes)}. Remove this key."
            )
        return classes
    if positive is None:
        return classes[::-1] if TRUTHS.get(classes[0].casefold()) == 1 else classes
    chosen = [label for label in classes if label == positive] or [
        label for label in classes if meaning(label) == meaning(positive)
    ]
    if not chosen:
        raise InputError(f"{quoted(positive)} is not one of the labels. {suggest(positive, classes)}")
    return sorted(classes, key=lambda label: label == chosen[0])


def without_currency(sheet: Sheet, name: str) -> Sheet:
    """No step can read the target, so prices such as $1,200 are read here, if they are of one currency."""
    cells = sheet.cells[name]
    if not is_text(cells) or not currencies_of(cells.head(1000)) or len(currencies_of(cells)) > 1:
        return sheet
    return replace(sheet, cells=pd.DataFrame({name: bare_numbers(cells.str.strip())}))


def read_amounts(sheet: Sheet, name: str, decimal: Decimal | None, log: bool) -> Floats:
    """NaN where a row has none."""
    try:
        amounts = numbers(read_column(without_currency(sheet, name), name, "number", decimal))
    except InputError as error:
        problem = str(error).partition(" If the column is text")[0]
        raise InputError(f"{problem} If it holds labels, choose a metric such as accuracy.") from None
    if np.fmax.reduce(amounts) == np.fmin.reduce(amounts) or np.isnan(amounts).all():
        raise InputError(
            f"{sheet.name}: column {quoted(name)} is the same in every row, so nothing can be learned."
        )
    if log and (amounts < 0).any():
        raise sheet.fault(
            name, int(np.argmax(amounts < 0)), "is negative, and rmsle has no such amounts. Use rmse."
        )
    return np.log1p(amounts) if log else amounts


def read_weights(sheet: Sheet, name: str, decimal: Decimal | None) -> Floats:
    weights = numbers(read_column(sheet, name, "number", decimal))
    bad = ~(weights >= 0)
    if bad.any():
        raise sheet.fault(name, int(bad.argmax()), "is not a weight. Give each row a number of 0 or more.")
    return weights
