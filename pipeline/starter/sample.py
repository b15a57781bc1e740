"""Fit a config to the sample submission: its ids, its columns and its labels."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any

import numpy as np

from pipeline.data.columns import STRINGS, matches
from pipeline.data.ids import read_ids
from pipeline.data.labels import sorted_labels
from pipeline.data.names import match_name
from pipeline.data.sample import SPELLINGS, answer_columns, classes_of, spellings_of, values_shown
from pipeline.data.sheet import UNNAMED, Sheet, is_text, spelled
from pipeline.data.target import Target
from pipeline.data.types import read_text
from pipeline.errors import InputError, listed
from pipeline.starter.draft import call, literal, named
from pipeline.starter.survey import is_id_name

_PROBABILITY = r"auc|roc|prob|loss|score|confidence"
_LABEL = r"f1|acc|label|class|binary"
MOST_PARTS = 3  # of an id that joins several columns
MOST_EXAMPLES = 5  # of ids that may be the first row's


def find_id(train: Sheet, test: Sheet | None, sample: Sheet | None, target: str) -> str | None:
    """The sample's first column, a column named like an id, or a first column of codes: if all differ."""
    sheet = test or train
    first = next(iter(sheet.header))
    is_code = is_text(sheet.cells[first]) and matches(sheet.cells[first], r"^\S*\pL\S*\d\S*$").all()
    in_sample = answer_columns(sample, None)[0] if sample else None
    candidates = [
        in_sample and match_name(in_sample, sheet.header),
        *filter(is_id_name, sheet.header),
        first if is_code else None,
    ]
    for name in sorted(filter(None, candidates), key=lambda name: name == UNNAMED != in_sample):
        if not match_name(target, [name]) and _names_each_row(name, [train, sheet]):
            return name
    return None


def _names_each_row(name: str, sheets: list[Sheet]) -> bool:
    try:
        for sheet in sheets:
            if heading := match_name(name, sheet.header):
                read_ids(sheet, heading)
    except InputError:
        return False
    return True


def find_joined_id(test: Sheet, sample: Sheet, id_name: str | None) -> str | None:
    """An expression that makes the sample's ids, as `u60` and `Kenya` make `u60 x Kenya`, if need be."""
    heading = answer_columns(sample, id_name)[0]
    if heading is None:
        return None
    ids = read_ids(sample, heading)
    if id_name and ids.isin(read_ids(test, test.name_of(id_name))).any():
        return None
    wanted = set(ids)
    first = test.cells[:1].dropna(axis="columns")
    cells = {name: text for name in first.columns if (text := str(spelled(first[name].iloc[0])).strip())}
    # The id of the first test row holds some of that row's cells, with fixed text around them.
    overlap = np.zeros(len(ids))
    for cell in cells.values():
        overlap += len(cell) * ids.str.contains(cell, regex=False).to_numpy(bool)
    for example in ids.iloc[np.lexsort((ids.str.len(), -overlap))[:MOST_EXAMPLES]]:
        inside = sorted(
            (name for name in cells if cells[name] in example), key=lambda name: -len(cells[name])
        )
        for size in range(1, MOST_PARTS + 1):
            for parts in permutations(inside[:6], size):
                around = re.fullmatch(
                    r"(\D*?)".join(["", *(re.escape(cells[name]) for name in parts), ""]), example
                )
                if around and _joins_to(test, list(parts), around.groups(), wanted):
                    return _concat(list(parts), around.groups())
    return None


def _joins_to(test: Sheet, parts: list[str], around: tuple[str, ...], wanted: set[str]) -> bool:
    joined: Any = around[0]
    for name, after in zip(parts, around[1:], strict=True):
        joined = joined + read_text(test.cells[name]).astype(STRINGS) + after
    return len(wanted) == test.rows and set(joined) == wanted


def _concat(parts: list[str], around: tuple[str, ...]) -> str:
    pieces = [literal(around[0])]
    for name, after in zip(parts, around[1:], strict=True):
        pieces += [named(name), literal(after)]
    return call("concat", *(piece for piece in pieces if piece != "''"))


def fit_answers(sample: Sheet, target: Target, id_name: str | None) -> dict[str, tuple[Any, str]]:
    """The keys of the `submission` section that the sample calls for, each with its comment."""
    answers, classes = answer_columns(sample, id_name)[1], target.classes
    if not classes:
        return {}
    shown = {name: values_shown(sample, name) for name in answers}
    keys: dict[str, tuple[Any, str]] = {}
    if len(answers) > 1:
        with suppress(InputError):
            classes_of(sample, answers, target)
            return {}
        holds = {name: _holds(name, shown[name]) for name in answers}
        has_ranks = any(not holds[name] and len(shown[name]) > len(classes) for name in answers)
        if len(answers) != 2 or has_ranks or len(set(holds.values())) < 2:
            raise InputError(
                f"{sample.name} has the columns {listed(answers)}, which are neither one for each class "
                f"({listed(classes)}) nor a label and a probability. Leave the sample out and rename the "
                "submission's columns yourself."
            )
        spare = iter({"label", "probability"} - set(holds.values()))
        columns = {name: held or next(spare) for name, held in holds.items()}
        keys["columns"] = (
            columns,
            f"The sample's columns get {listed(f'a {held} in {name}' for name, held in columns.items())}.",
        )
        answers = [name for name in answers if columns[name] == "label"]
    if codes := _codes(shown[answers[0]], classes):
        order = classes if len(classes) == 2 else sorted_labels(classes)
        pairs = listed(f"{code} is {label}" for code, label in zip(codes, order, strict=True))
        what = "numbers" if isinstance(codes[0], int) else "other words"
        keys["labels"] = codes, f"The sample has {what} for labels: {pairs}."
    return keys


def _holds(name: str, shown: list[str]) -> str | None:
    if re.search(_PROBABILITY, name, re.IGNORECASE) or any(re.match(r"0?\.\d*[1-9]", text) for text in shown):
        return "probability"
    return "label" if re.search(_LABEL, name, re.IGNORECASE) else None


def _codes(shown: list[str], classes: list[str]) -> list[int | str] | None:
    """The numbers, or the no and yes, that stand for the classes, if the sample does not show the labels."""
    if not shown or spellings_of(shown, classes) or (len(classes) > 2 and len(shown) < 2):
        return None
    choices: list[Sequence[int | str]] = [range(len(classes)), range(1, len(classes) + 1)]
    if len(classes) == 2:
        choices += [(-1, 1), *SPELLINGS]
    digits = {text.removesuffix(".0") for text in shown}
    return next((list(codes) for codes in choices if digits <= set(map(str, codes))), None)
