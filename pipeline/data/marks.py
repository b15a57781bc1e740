"""Tell a decimal mark from a mark between thousands."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Bools, Floats
from pipeline.data.columns import matches
from pipeline.data.numbers import INFINITY, says_missing, unspaced, with_mark
from pipeline.data.settings import Decimal

OTHER_MARK: dict[Decimal, Decimal] = {".": ",", ",": "."}


class Hints(NamedTuple):
    """What is known of a column's decimal mark, besides its own cells."""

    told: Decimal | None = None  # by data.decimal
    in_file: Decimal | None = None  # by the file's other columns
    semicolons: bool = False  # such files come from where the comma is the decimal mark
    elsewhere: Decimal | None = None  # by the same column of the other file


class Reading(NamedTuple):
    """Of each of some distinct texts."""

    numbers: Floats  # NaN where it is not a number
    missing: Bools  # it says that there is no value
    doubtful: Bools  # 1,234 or 1.234, with nothing to say which mark is the decimal one
    mark: Decimal | None  # None if the texts show none


def read_numbers(texts: pd.Series, hints: Hints) -> Reading:
    if matches(texts, "[^[:ascii:]]").any():
        texts = texts.str.normalize("NFKC").str.replace("\u2212", "-", regex=False)
    texts = unspaced(texts)
    mark, in_doubt = _settle(texts, hints)
    numbers = either_way(texts, mark)
    shows_mark = matches(texts[~np.isnan(numbers)], r"[.,](\d*[1-9]|\d{3}$)").any()
    numbers[matches(texts, INFINITY)] = np.inf
    doubtful = ambiguous(texts, in_doubt) if in_doubt else np.zeros(len(texts), bool)
    return Reading(numbers, says_missing(texts), doubtful, mark if shows_mark else None)


def _settle(texts: pd.Series, hints: Hints) -> tuple[Decimal, str]:
    """The decimal mark, and the marks that stay in doubt.

    The column's own cells decide, then the file's, then the config, then the other file.
    """
    if proven := proven_mark(texts):
        return proven, ""
    told, in_file, semicolons, elsewhere = hints
    if in_file == ",":
        return ",", "" if told or elsewhere == "," else "."
    may_be_thousands = elsewhere == "," or (not elsewhere and look_like_thousands(texts, "."))
    if in_file == "." and not may_be_thousands:
        return ".", ""
    if told:
        return told, ""
    if in_file:
        return ".", "."
    if elsewhere:
        return elsewhere, "," if semicolons and elsewhere == "." else ""
    return ".", ".," if semicolons or may_be_thousands else ","


def either_way(texts: pd.Series, mark: Decimal) -> Floats:
    """Each text as a number: with this decimal mark if it can be, else with the other; else NaN."""
    numbers = with_mark(texts, mark)
    unread = np.isnan(numbers)
    if unread.any():
        numbers[unread] = with_mark(texts[unread], OTHER_MARK[mark])
    return numbers


def ambiguous(texts: pd.Series, marks: str = ".,") -> Bools:
    """The texts, such as 1,234 and 1.234, that are a number either way."""
    return matches(texts, rf"^[+-]?[1-9]\d{{0,2}}[{marks}]\d{{3}}$")


def proven_mark(texts: pd.Series) -> Decimal | None:
    """The decimal mark, if some text is a number with it alone, and none with the other alone."""
    point, comma = (~np.isnan(with_mark(texts, mark)) for mark in OTHER_MARK)
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    return None if only_point == only_comma else "." if only_point else ","


def look_like_thousands(texts: pd.Series, mark: Decimal) -> bool:
    """Whether 1.098 stands beside such as 881 and 950, with no cell that has one or two decimals.

    As decimals, the large numbers would all be whole and the small ones never.
    """
    marked = with_mark(texts[ambiguous(texts, mark)], mark)
    if not len(marked) or proven_mark(texts) == mark:
        return False
    whole = np.abs(with_mark(texts[matches(texts, r"^[+-]?\d{3,}$")], mark))
    return len(np.unique(whole[whole > np.median(np.abs(marked))])) >= 2
