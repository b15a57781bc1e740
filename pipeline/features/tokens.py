"""Count the words and the runs of characters in texts. Each distinct text is read once, for all the folds."""

import weakref
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.arrays import Ints
from pipeline.data.columns import STRINGS, codes_of, levels_of, text_column
from pipeline.model.solvers.matrix import Sparse

RUN_MARK = "~"  # before a run of characters, to tell it from a word
SHORTEST_RUN = 2
LONGEST_WORD = 40  # characters; runs are cut from no more of a word, such as a link, than this


class Tokens(NamedTuple):
    names: pd.Series  # a text column, with each token once
    counts: Sparse  # (texts + 1, tokens); the last row, of zeros, is for a missing text
    words: int = 0  # how many of the tokens are words; runs of characters follow them


_known: dict[tuple[int, int, int], Tokens] = {}


def tokens_of(text: pd.Series, ngrams: int, characters: int) -> Tokens:
    """For the column's levels. Any rows of one column share those, and so share the result."""
    levels = text.cat.categories
    key = id(levels), ngrams, characters
    if key not in _known:
        _known[key] = _count(levels_of(text).str.lower(), ngrams, characters)
        weakref.finalize(levels, _known.pop, key, None)
    return _known[key]


def _count(texts: pd.Series, ngrams: int, characters: int) -> Tokens:
    from scipy.sparse import hstack

    parts = _word_ngrams(texts, ngrams)
    words = sum(part.counts.shape[1] for part in parts)
    if characters:
        parts.append(_runs(texts, characters))
    names = text_column(pd.concat([levels_of(part.names) for part in parts], ignore_index=True))
    return Tokens(names, hstack([part.counts for part in parts], format="csr"), words)


def _word_ngrams(texts: pd.Series, longest: int) -> list[Tokens]:
    """A word is two or more letters, digits or underscores."""
    words, owners = _split(texts, r"[^\pL\pM\pN_]+", shortest=2)
    grams, found = words, []
    for length in range(1, longest + 1):
        if length > 1:
            grams = grams + " " + words.shift(1 - length)
        within_one_text = owners == pd.Series(owners).shift(1 - length).to_numpy()
        found.append(_tally(grams[within_one_text], owners[within_one_text], len(texts) + 1))
    return found


def _runs(texts: pd.Series, longest: int) -> Tokens:
    """Runs lie within a word and the spaces around it, so each distinct word is cut up once."""
    words = _tally(*_split(texts, r"[\s\pZ]+", shortest=1), len(texts) + 1)
    padded = " " + levels_of(words.names).str.slice(0, LONGEST_WORD) + " "
    lengths, pieces = padded.str.len().to_numpy(np.int64), [padded.iloc[:0]]
    for length in range(SHORTEST_RUN, longest + 1):
        for start in range(lengths.max(initial=0) - length + 1):
            pieces.append(padded[lengths >= start + length].str.slice(start, start + length))
    cut = pd.concat(pieces)
    runs = _tally(RUN_MARK + cut, cut.index.to_numpy(np.int64), len(padded))
    return Tokens(runs.names, words.counts @ runs.counts)


def _split(texts: pd.Series, separator: str, shortest: int) -> tuple[pd.Series, Ints]:
    """All the pieces in order, and the text that each is from."""
    lists: Any = pc.split_pattern_regex(pa.array(texts), separator)
    pieces = pd.Series(pc.list_flatten(lists), dtype=STRINGS)
    kept = (pieces.str.len() >= shortest).to_numpy(bool)
    return pieces[kept].reset_index(drop=True), np.asarray(pc.list_parent_indices(lists))[kept]


def _tally(tokens: pd.Series, owners: Ints, rows: int) -> Tokens:
    from scipy.sparse import csr_array

    names = text_column(tokens)
    shape = rows, len(names.cat.categories)
    return Tokens(names, csr_array((np.ones(len(owners)), (owners, codes_of(names))), shape=shape))
