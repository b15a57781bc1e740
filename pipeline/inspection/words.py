"""The words that count in a `words` term: chosen by their weights, and measured by taking them out."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.arrays import Floats, choose_rows
from pipeline.data.columns import (
    as_text,
    codes_of,
    levels_of,
    matches,
    numbers,
    take_rows,
    text_column,
    to_list,
    with_columns,
)
from pipeline.data.names import require_name
from pipeline.features.feature import Feature
from pipeline.features.linear import Linear
from pipeline.features.terms.words import Vocabulary
from pipeline.runs.model import Model
from pipeline.runs.predictor import members_of

MOST_CLASSES = 6
MOST_ROWS = 200  # of those that have a word, to take it out of
SEPARATOR = r"[^\pL\pM\pN_]"


class WordList(NamedTuple):
    column: str
    output: int  # the class, or 0 for an amount
    direction: str  # such as "towards spam"
    words: list[str]


class WordEffect(NamedTuple):
    word: str
    rows: int  # that have it
    change: float  # their mean prediction, less what it is without the word


def strongest_words(model: Model, most: int) -> list[WordList]:
    """The single words of largest weight times rarity: each way, or for each of many classes."""
    target, found = model.target, []
    if target.outputs:
        sides = [(at, at, 1, f"towards {label}") for at, label in enumerate(target.classes[:MOST_CLASSES])]
    elif target.classes:
        sides = [(1, 0, 1, f"towards {target.classes[1]}"), (1, 0, -1, f"towards {target.classes[0]}")]
    else:
        sides = [(0, 0, 1, "raising it"), (0, 0, -1, "lowering it")]
    for feature, weights in _weighted_features(model):
        if not isinstance(vocabulary := feature.states[0], Vocabulary):
            continue
        tokens = np.array(to_list(vocabulary.tokens[: vocabulary.words]), object)
        single = np.flatnonzero([" " not in token for token in tokens])
        for output, row, sign, direction in sides:
            own = sign * np.atleast_2d(weights[..., 0, :])[row, single] * numbers(vocabulary.idf)[single]
            order = np.argsort(-own, kind="stable")[:most]
            words = tokens[single[order[own[order] > 0]]].tolist()
            found.append(WordList(feature.term.reads[0], output, direction, words))
    return [each for each in found if each.words]


def _weighted_features(model: Model) -> list[tuple[Feature, Floats]]:
    """Trees have none. In a blend, the first linear member that has a term speaks for it."""
    found: dict[str, tuple[Feature, Floats]] = {}
    shared = {repr(term) for term in model.predictor.terms}
    for _, _, linear in members_of(model.predictor):
        if isinstance(linear, Linear):
            for feature, weights in zip(linear.features, linear.weights, strict=True):
                found.setdefault(repr(feature.term), (feature, weights))
    return [pair for term, pair in found.items() if term in shared]


def measure(model: Model, prepared: pd.DataFrame, weights: Floats, listed: WordList) -> list[WordEffect]:
    """So the word's pairs and runs of characters count too. The largest change comes first."""
    name = require_name(listed.column, prepared.columns)
    text = as_text(prepared[name])
    levels, codes = levels_of(text).str.lower(), codes_of(text)
    chosen, counts, texts = [], [], []
    for word in listed.words:
        pattern = f"(^|{SEPARATOR}){word}({SEPARATOR}|$)"
        having = np.flatnonzero(np.append(matches(levels, pattern), False)[codes])
        counts.append(len(having))
        chosen.append(having[choose_rows(len(having), MOST_ROWS)])
        without: Any = pa.array(levels.iloc[codes[chosen[-1]]])
        for _ in range(2):  # in "no no", the first match takes the space that the second needs
            without = pc.replace_substring_regex(without, pattern, r"\1\2")
        texts += without.to_pylist()
    rows, terms_alone = np.concatenate(chosen), replace(model, steps=[])
    table = take_rows(prepared, rows)
    changes = terms_alone.expected(table) - terms_alone.expected(
        with_columns(table, {name: text_column(texts)})
    )
    parts = np.split(changes[listed.output], np.cumsum([len(own) for own in chosen])[:-1])
    found = [
        WordEffect(word, count, float(np.average(part, weights=weights[own])))
        for word, count, part, own in zip(listed.words, counts, parts, chosen, strict=True)
        if count
    ]
    return sorted(found, key=lambda effect: -abs(effect.change))
