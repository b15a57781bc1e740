"""Correct a stray `Male` among `male`s, while codes such as `aB` and `Ab` stay apart."""

import re
import unicodedata
from collections import defaultdict

import numpy as np
import pandas as pd

from pipeline.data.columns import codes_of, level_counts, levels_of, map_levels, matches, pick, text_column

MOST_LEVELS = 10_000
RARE = 0.05
BIN = re.compile(r"[(\[]-?[\d.]+, -?[\d.]+[)\]]")


def cleaned(text: pd.Series) -> pd.Series:
    """Without spaces at the ends, and with one way to write each accent."""
    levels = written = levels_of(text)
    if matches(levels, "[^[:ascii:]]").any():
        levels = levels.str.normalize("NFC").str.replace("\u00a0", " ", regex=False)
    levels = levels.str.strip(" \t\r\n\0\u200b\u3000\ufeff")
    return text if levels.equals(written) else pick(text_column(levels), codes_of(text))


def plain_spelling(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
    if BIN.fullmatch(plain):  # beside a missing value, pandas turns the bin (0, 30] into (0.0, 30.0]
        return re.sub(r"\.0\b", "", plain)
    return plain[:-2] if plain.endswith(".0") and plain[:-2].isdigit() else plain  # as pandas writes a code


def usual_spellings(text: pd.Series) -> list[str]:
    """The spelling to prefer for each category. Empty for names and the like, and where case has meaning."""
    counts = level_counts(text)
    if np.count_nonzero(counts) > min(MOST_LEVELS, max(20, counts.sum() / 2)):
        return []
    variants: dict[str, list[tuple[int, str]]] = defaultdict(list)
    used = levels_of(text)[counts > 0].tolist()
    for count, level in zip(counts[counts > 0].tolist(), used, strict=True):
        variants[plain_spelling(level)].append((-count, level))
    short_strays = 0
    for plain, spellings in variants.items():
        spellings.sort()
        if len(spellings) > 1 and not all(_is_word(level) for _, level in spellings):
            return []
        short_strays -= sum(count for count, _ in spellings[1:]) * (len(plain) < 3)
    # One `s` among many `S` is a slip. Many of each are two codes.
    if short_strays > RARE * counts.sum():
        return []
    return sorted(spellings[0][1] for spellings in variants.values())


def respelled(text: pd.Series, usual: list[str]) -> tuple[pd.Series, dict[str, str]]:
    """The column in the usual spellings, and what was changed. Each cell's fate depends on it alone."""
    if not usual:
        return text, {}
    levels = levels_of(text)
    unusual = levels[~levels.isin(usual)].tolist()
    by_plain = {plain_spelling(level): level for level in usual if _is_word(level)} if unusual else {}
    changes = {
        level: by_plain[plain]
        for level in unusual
        if (plain := plain_spelling(level)) in by_plain and _is_word(level)
    }
    if not changes:
        return text, {}
    return map_levels(
        text, lambda levels: text_column([changes.get(level, level) for level in levels])
    ), changes


def _is_word(text: str) -> bool:
    """Whether its letter case looks like a matter of style, as opposed to part of a code."""
    return len(text) > 8 or text in (text.lower(), text.upper(), text.title(), text.capitalize())
