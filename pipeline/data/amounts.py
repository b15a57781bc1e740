"""Numbers that are written with a currency, a percent sign, brackets or a unit."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.data.columns import STRINGS, matches
from pipeline.data.numbers import unspaced

_CODES = (
    "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|INR|BRL|MXN|RUB|KRW|SEK|NOK|DKK|PLN|CZK|HUF|TRY|ZAR|"
    "IDR|AED|NGN|KES"
)
CURRENCY = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_CODES}|Rs\.?|Rp|kr\.?|zł|Kč)"
_REWRITES = (
    ("[\u2212\u2013]", "-"),
    (r"\p{Cf}", ""),  # marks of direction, which do not show
    (rf"^([+-]?\(?) *{CURRENCY} *| *(?:{CURRENCY}|%) *([)-]?)$", r"\1\2"),
    (r"^\( *([\d.,].*?) *\)$", r"-\1"),  # (1,200) is an accountant's negative
    (r"^([\d.,][\d., ]*)-$", r"-\1"),  # and so is 1,200-
    (r"^([+-]) ", r"\1"),
)
# A number, then a word or two: 3 years, ($1.2M), 80 km/h, 54 m2, $9 / month, 45k €.
_WITH_UNIT = (
    r"^(?P<amount>[^\pL]*\d)\p{Zs}?"
    r"(?P<unit>(?:/ ?)?[\pL°℃℉\x{d7}][\pL°/.]*(?:/100 ?km)?(?: [\pL.]+)?[23²³]?)"
    r"(?P<end>(?:\p{Zs}?\p{Sc})?\)?)$"
)


def bare_numbers(texts: pd.Series) -> pd.Series:
    """Each amount as a sign, digits and marks: `($1,200.50)` becomes `-1,200.50`."""
    if not matches(texts, r"[^\d.,]").any():
        return texts.reset_index(drop=True)
    cells = pc.utf8_normalize(pa.array(texts), "NFKC")  # every kind of space, and full-width digits
    cells = pc.replace_substring_regex(cells, rf"^{CURRENCY} *-$", "0")  # zero, in Excel's accounting format
    for pattern, replacement in _REWRITES:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return unspaced(_strings(cells))


def without_units(texts: pd.Series) -> pd.Series:
    return _strings(pc.replace_substring_regex(pa.array(texts), _WITH_UNIT, r"\1\3"))


def units_of(texts: pd.Series) -> pd.Series:
    """What follows each number; missing if nothing does, or if there is no number."""
    return _strings(pc.struct_field(pc.extract_regex(pa.array(texts), _WITH_UNIT), "unit"))


def currencies_of(texts: pd.Series) -> list[str]:
    found = pc.struct_field(pc.extract_regex(pa.array(texts), f"(?P<sign>{CURRENCY}|%)"), "sign")
    return sorted(found.drop_null().unique().to_pylist())


def _strings(cells: pa.Array) -> pd.Series:
    return pd.Series(cells, dtype=STRINGS)
