"""What a sample submission's header and cells ask for."""

import re

from pipeline.data.columns import levels_of
from pipeline.data.labels import meaning, show_the_positive
from pipeline.data.names import match_name, plain_name, words_of
from pipeline.data.sheet import UNNAMED, Sheet
from pipeline.data.target import Target
from pipeline.data.types import read_text
from pipeline.errors import InputError, listed, quoted

SPELLINGS = (
    ("0", "1"),
    ("False", "True"),
    ("FALSE", "TRUE"),
    ("false", "true"),
    ("No", "Yes"),
    ("no", "yes"),
    ("NO", "YES"),
    ("N", "Y"),
)


def answer_columns(sample: Sheet, id_name: str | None) -> tuple[str | None, list[str]]:
    """The heading of the sample's ids, if it has any, and its other headings."""
    header = list(sample.header)
    if len(header) > 2 and header[0] == UNNAMED != id_name:  # pandas' row numbers, before the real ids
        header = header[1:]
    heading = (id_name and match_name(id_name, header)) or (header[0] if len(header) > 1 else None)
    answers = [name for name in header if name != heading]
    if not answers:
        raise InputError(f"{sample.name} should have an id column and an answer column. Is it the sample?")
    return heading, answers


def values_shown(sample: Sheet, heading: str) -> list[str]:
    return [text for text in levels_of(read_text(sample.cells[heading]))[:1000] if text != "?"]


def class_named(heading: str, classes: list[str]) -> str | None:
    """The one of two classes whose probability a heading asks for, as `is_fraud` does."""
    if (named := match_name(heading, classes)) or show_the_positive(classes):
        return named
    words = f" {words_of(heading)} "
    found = [label for label in classes if words_of(label) and f" {words_of(label)} " in words]
    if not found:
        return None
    label = max(found, key=len)
    if re.search(rf" (not|non|no) {re.escape(words_of(label))} ", words):
        return next(other for other in classes if other != label)
    return label if all(words_of(other) in words_of(label) for other in found) else None


def classes_of(sample: Sheet, answers: list[str], target: Target) -> list[int]:
    """A class's column is named `label` or ends in it, as `Status_CL` does."""

    def class_of(name: str) -> int:
        named = [label for label in target.classes if name == label] or [
            label for label in target.classes if plain_name(name).endswith(plain_name(label))
        ]
        if not named:
            raise InputError(
                f"{sample.name}: column {quoted(name)} names none of the classes "
                f"{listed(target.classes)}. Is it this competition's sample?"
            )
        whole = [label for label in named if plain_name(name) == plain_name(target.name + label)]
        return target.classes.index(max(whole or named, key=len))

    found = [class_of(name) for name in answers]
    if sorted(found) != list(range(len(target.classes))):
        raise InputError(
            f"{sample.name} should have one column for each of the classes {listed(target.classes)}."
        )
    return found


def spellings_of(shown: list[str], classes: list[str]) -> list[str] | None:
    """Each class as the sample would spell it, or None if the sample's values are not labels."""
    if set(shown) <= set(classes):
        return classes
    meanings = [meaning(label) for label in classes]
    if set(meanings) == {0, 1}:
        for pair in SPELLINGS:
            if set(shown) <= set(pair):
                return [pair[value == 1] for value in meanings]
    if not set(map(meaning, shown)) <= set(meanings):
        return None
    as_shown = {meaning(text): text for text in shown if isinstance(meaning(text), str)}
    if all(text.isupper() for text in shown):
        classes = [label.upper() for label in classes]
    elif all(text.islower() for text in shown):
        classes = [label.lower() for label in classes]
    return [as_shown.get(value, label) for value, label in zip(meanings, classes, strict=True)]
