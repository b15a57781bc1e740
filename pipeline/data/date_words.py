"""Respell the words in dates that no format can name."""

from collections.abc import Mapping

import pandas as pd

from pipeline.data.columns import matches

_PLAIN = {
    r"(\d)(?:st|nd|rd|th)\b": r"\1",
    r"(?i)\bSept\b": "Sep",
    "\u202f": " ",
    r"(?i)(\d ?[ap])\. ?m\.?": r"\1m",
}
# In Dutch, French, German, Italian, Portuguese and Spanish, where English has not the same word.
_MONTHS = {
    "January": "januari|janvier|janv|januar|jänner|gennaio|gen|janeiro|enero|ene",
    "February": "februari|février|fevrier|févr|fév|februar|febbraio|fevereiro|fev|febrero",
    "March": "maart|mrt|mars|märz|mär|mrz|marzo|março",
    "April": "avril|avr|aprile|abril|abr",
    "May": "mei|mai|maggio|mag|maio|mayo",
    "June": "juni|juin|giugno|giu|junho|junio",
    "July": "juli|juillet|juil|luglio|lug|julho|julio",
    "August": "augustus|août|aout|agosto|ago",
    "September": "septembre|settembre|set|setembro|septiembre",
    "October": "oktober|okt|octobre|ottobre|ott|outubro|out|octubre",
    "November": "novembre|novembro|noviembre",
    "December": "décembre|decembre|déc|dezember|dez|dicembre|dic|dezembro|diciembre",
}
_QUARTERS = {
    pattern: rf"\1-{3 * quarter - 2:02}-01"
    for quarter in range(1, 5)
    for pattern in (rf"^(\d{{4}})[- ]?Q{quarter}$", rf"^Q{quarter}[- /]?(\d{{4}})$")
}
# Hours ahead of UTC. IST and AST are not here, since each is in common use for two zones.
_ZONES = {
    "HST": -10,
    "AKST": -9,
    "AKDT|PST": -8,
    "PDT|MST": -7,
    "MDT|CST": -6,
    "CDT|EST": -5,
    "EDT": -4,
    "UTC|GMT|WET": 0,
    "BST|WEST|CET": 1,
    "CEST|EET|SAST": 2,
    "EEST|MSK": 3,
    "SGT|HKT|AWST": 8,
    "JST|KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
}
_TIME = r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?"
_OFFSETS = {
    r"(\d{4}) \([A-Za-z ]+\)$": r"\1",  # JavaScript adds the zone's full name
    r"(?:GMT|UTC)\+(\d(?::\d\d)?)$": r"GMT+0\1",
    r"(?:GMT|UTC)-(\d(?::\d\d)?)$": r"GMT-0\1",
    r"((?:GMT|UTC)[+-]\d\d)$": r"\1:00",
    rf"{_TIME}(?:GMT|UTC)([+-])": r"\1 \2",
    **{rf"{_TIME}(?:{names})\b": rf"\1 {hours:+03}:00" for names, hours in _ZONES.items()},
}


def plain_dates(texts: pd.Series) -> pd.Series:
    """Without 1st, Sept and p.m.; with English months, and with its first day for a quarter."""
    texts = _rewritten(texts, _PLAIN)
    if matches(texts, r"Q[1-4]").any():
        texts = _rewritten(texts, _QUARTERS)
    is_foreign = matches(texts, rf"(?i)\b({'|'.join(_MONTHS.values())})\b")
    is_foreign &= matches(texts, r"\d\D+\d|\d{4}")  # not "gen 5"
    if not is_foreign.any():
        return texts
    english = {rf"(?i)(^|[\d ./-])(?:{names})([ .,/-])": rf"\1{month}\2" for month, names in _MONTHS.items()}
    return texts.mask(is_foreign, _rewritten(texts, english))


def with_offsets(texts: pd.Series) -> pd.Series:
    """With -05:00 for EST, and +03:00 for GMT+3."""
    return _rewritten(texts, _OFFSETS) if matches(texts, rf"{_TIME}[A-Z]{{3}}").any() else texts


def _rewritten(texts: pd.Series, rewrites: Mapping[str, str]) -> pd.Series:
    for pattern, replacement in rewrites.items():
        texts = texts.str.replace(pattern, replacement, regex=True)
    return texts
