"""Mend a stray `Male` among `male`s, while codes such as `aB` and `Ab` stay apart."""

import unicodedata
from collections import defaultdict

import numpy as np
import pyarrow.compute as pc

from pipeline.data import arrow
from pipeline.data.column import Column

MOST_LEVELS = 10_000
RARE = 0.05


def cleaned(column: Column) -> Column:
    """Without spaces at the ends, and with one way to write each accent."""
    levels = column.levels
    if not arrow.truths(pc.string_is_ascii(levels)).all():
        levels = pc.replace_substring(pc.utf8_normalize(levels, "NFC"), "\u00a0", " ")
    levels = pc.utf8_trim(levels, " \t\r\n\0\u200b\u3000\ufeff")
    return column if levels.equals(column.levels) else Column.text(levels).pick(column.values)


def plain_spelling(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
    return plain[:-2] if plain.endswith(".0") and plain[:-2].isdigit() else plain  # as pandas writes a code


def usual_spellings(column: Column) -> list[str]:
    """The spelling to prefer for each category. Empty for names and the like, and where case has meaning."""
    counts = column.level_counts()
    if np.count_nonzero(counts) > min(MOST_LEVELS, max(20, counts.sum() / 2)):
        return []
    variants: dict[str, list[tuple[int, str]]] = defaultdict(list)
    used = column.levels.filter(arrow.to_arrow(counts > 0)).to_pylist()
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


def respelled(column: Column, usual: list[str]) -> tuple[Column, dict[str, str]]:
    """The column in the usual spellings, and what was changed. Each cell's fate depends on it alone."""
    if not usual:
        return column, {}
    strangers = column.levels.filter(
        pc.invert(pc.is_in(column.levels, value_set=arrow.texts(usual)))
    ).to_pylist()
    by_plain = {plain_spelling(level): level for level in usual if _is_word(level)} if strangers else {}
    changes = {
        level: by_plain[plain]
        for level in strangers
        if (plain := plain_spelling(level)) in by_plain and _is_word(level)
    }
    if not changes:
        return column, {}
    return Column.of([changes.get(level, level) for level in column.levels.to_pylist()]).pick(
        column.values
    ), changes


def _is_word(text: str) -> bool:
    """Whether its letter case looks like a matter of style, as opposed to part of a code."""
    return len(text) > 8 or text in (text.lower(), text.upper(), text.title(), text.capitalize())
