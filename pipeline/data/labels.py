"""The special columns: the target, the id and the row weights."""

import re
from difflib import get_close_matches

import numpy as np
import pyarrow.compute as pc

from pipeline.arrays import Floats, Ints
from pipeline.data import arrow
from pipeline.data.column import Column
from pipeline.data.numbers import MISSING_WORDS
from pipeline.data.settings import Decimal
from pipeline.data.sheet import Sheet, is_text
from pipeline.data.spelling import plain_spelling, respelled, usual_spellings
from pipeline.data.types import TRUTHS, read_column, read_text
from pipeline.errors import InputError, blame, quoted, suggest
from pipeline.model.problem import Labels

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)


def meaning(label: str) -> float | str:
    """What labels are compared by: 1, 1.0, True and yes all mean the same."""
    if _NUMBER.fullmatch(label):
        return float(label.replace(",", "."))
    return TRUTHS.get(plain_spelling(label), plain_spelling(label))


def sorted_labels(labels: list[str]) -> list[str]:
    """Numbers by value, anything else as text."""
    return sorted(labels, key=meaning if all(map(_NUMBER.fullmatch, labels)) else str)


def read_labels(sheet: Sheet, target: str, positive: str | None) -> tuple[Ints, list[str]]:
    """Each row's class number, -1 if it has no label, and the classes. Of two, the positive is second."""
    text = read_text(sheet.cells[target])
    if len(text.levels) > 1000:
        Labels.check_classes(range(len(text.levels)), quoted(target))
    text, _ = respelled(text, usual_spellings(text))
    levels: list[str] = text.levels.to_pylist()
    # Among numbers or yes/no, NA is no label. Among other words it may well be one.
    coded = all(isinstance(meaning(level), float) or level.casefold() in MISSING_WORDS for level in levels)
    blank: tuple[str, ...] = ("", *MISSING_WORDS) if coded else ("", "?", "nan", "null", "n/a", "#n/a")
    if any(level.casefold() in ("yes", "no") for level in levels):
        blank = tuple(word for word in blank if word != "none")  # an answer like the other two
    text = Column.of([None if level.casefold() in blank else _tidy(level) for level in levels], "text").pick(
        text.values
    )

    counts = text.level_counts()
    classes = sorted_labels(
        [label for label, count in zip(text.levels.to_pylist(), counts, strict=True) if count]
    )
    Labels.check_classes(classes, f"{sheet.name}: column {quoted(target)}")
    lone = [level for level, count in zip(text.levels.to_pylist(), counts, strict=True) if count == 1]
    if len(classes) > 2 and counts.sum() >= 8 * len(classes) and (slip := _slip(lone, classes)):
        row = int(np.argmax(text.values == text.levels.to_pylist().index(slip)))
        raise sheet.fault(
            target,
            row,
            "is a label that no other row has. Correct it, or empty the cell to leave the row out.",
        )
    with blame("data", "positive"):
        classes = _positive_last(classes, positive)
    number = {label: index for index, label in enumerate(classes)}
    return np.array([*(number.get(label, -1) for label in text.levels.to_pylist()), -1], np.int8)[
        text.values
    ], classes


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


def read_ids(sheet: Sheet, name: str) -> arrow.Array:
    """As text, just as they came but for spaces at the ends."""
    cells = sheet.cells[name]
    ids = (
        pc.utf8_trim_whitespace(cells).cast(arrow.TEXT).combine_chunks()
        if is_text(cells)
        else read_text(cells).strings()
    )
    blank = arrow.to_numpy(pc.binary_length(ids), np.int64) == 0
    if blank.any():
        raise sheet.fault(
            name,
            int(blank.argmax()),
            "should hold an id. Give the row one, or delete it if it is a row of notes or totals.",
        )
    if not _ascending(ids):
        codes = Column.text(ids).values
        repeated = np.flatnonzero(codes != np.arange(len(codes)))  # codes count up until the first repeat
        if len(repeated):
            first = sheet.row_numbers[codes[repeated[0]]]
            raise sheet.fault(
                name,
                int(repeated[0]),
                f"is the id of row {first} too. Remove one row, or choose another data.id.",
            )
    return ids


def _ascending(ids: arrow.Array) -> bool:
    """Ids in order are distinct, and most are in order: this check is far cheaper than hashing them."""
    growth = np.diff(arrow.to_numpy(pc.binary_length(ids), np.int64))
    return bool(((growth > 0) | ((growth == 0) & arrow.truths(pc.less(ids[:-1], ids[1:])))).all())


def read_weights(sheet: Sheet, name: str, decimal: Decimal | None) -> Floats:
    weights = read_column(sheet, name, "number", decimal).values
    bad = ~(weights >= 0)
    if bad.any():
        raise sheet.fault(name, int(bad.argmax()), "is not a weight. Give each row a number of 0 or more.")
    return weights
