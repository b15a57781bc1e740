"""Read cells as numbers, in the ways that people and spreadsheets write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.arrays import Bools, Floats
from pipeline.data.columns import matches
from pipeline.data.settings import Decimal

MISSING_WORDS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", ".")
INFINITY = r"^[+-]?inf(inity)?$"
# Money, percentages and units: meant as numbers, but not safe to read as such.
DRESSED_NUMBER = r"^[+-]?([$€£¥] ?[+-]?\d[\d., ]*|\d[\d., ]* ?[%$€£¥]|\d[\d.,]* \pL+)$"


def plain_numbers(strings: pd.Series) -> Floats | None:
    """The whole column at once, if every cell is a plain number or empty."""
    cells = pa.array(strings)
    try:
        cells[:100].cast(pa.float64())  # a text column fails here, cheaply
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def with_mark(texts: pd.Series, mark: Decimal) -> Floats:
    """Each text as a number with this decimal mark, and the other mark between thousands; else NaN."""
    other = "," if mark == "." else "."
    lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" if mark == "." else ""  # 12,34,567, as in India
    whole = rf"(\d+|[1-9]\d{{0,2}}([{other}]\d{{3}})+{lakhs})"
    fits = matches(texts, rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?$")
    numbers = np.full(len(texts), np.nan)
    if fits.any():
        plain = pc.replace_substring(pc.replace_substring(pa.array(texts).filter(fits), other, ""), mark, ".")
        numbers[fits] = plain.cast(pa.float64())
    return numbers


def unspaced(texts: pd.Series) -> pd.Series:
    """Without spaces or apostrophes between thousands."""
    spaced = matches(texts, "^[+-]?[1-9]\\d{0,2}([ '\u2019]\\d{3})+([.,]\\d+)?$")
    return texts.mask(spaced, texts.str.replace("[ '\u2019]", "", regex=True)) if spaced.any() else texts


def says_missing(texts: pd.Series) -> Bools:
    return texts.str.lower().isin(MISSING_WORDS).to_numpy(bool)
