from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from msgspec import Meta

from pipeline import limits
from pipeline.data.columns import as_text, codes_of, number_column, numbers, pick, to_list
from pipeline.errors import InputError
from pipeline.features.keys import find
from pipeline.features.terms.term import Factor, Numbers
from pipeline.features.tokens import SHORTEST_RUN, Tokens, tokens_of
from pipeline.options import State, doc


class Vocabulary(State, frozen=True):
    tokens: pd.Series  # the words, and then the runs of characters
    idf: pd.Series  # inverse document frequency: log((1 + rows) / (1 + rows that have the token)) + 1
    words: int  # how many of the tokens are words


class Words(Factor, frozen=True):
    """The words of a text, as TF-IDF: `words: Review`.

    A token's value is (1 + the log of its count) times its rarity in the training rows, and each row's values
    are scaled to length 1. Letter case does not count.
    """

    key, is_sparse = "words", True
    state: ClassVar[Any] = Vocabulary

    ngrams: Annotated[int, Meta(ge=1, le=limits.NGRAM), doc("Count runs of up to so many words.")] = 2
    characters: Annotated[
        int,
        Meta(ge=0, le=limits.NGRAM),
        doc("Also count runs of 2 up to so many characters within words, which survive misspelling. Try 5."),
    ] = 0
    min_count: Annotated[int, Meta(ge=1), doc("Leave out the tokens that fewer training rows have.")] = 2

    def __post_init__(self) -> None:
        if 0 < self.characters < SHORTEST_RUN:
            raise InputError(f"characters is the longest run to count, from {SHORTEST_RUN} up. Try 5.")

    def learn(self, table: pd.DataFrame) -> Vocabulary:
        tokens, counts = self._counts(table)
        rows_with = np.bincount(counts.indices, minlength=len(tokens.names))
        kept = np.flatnonzero(rows_with >= self.min_count)
        idf = np.log((1 + len(table)) / (1 + rows_with[kept])) + 1
        return Vocabulary(pick(tokens.names, kept), number_column(idf), int((kept < tokens.words).sum()))

    def names(self, state: Vocabulary) -> list[str]:
        return [f"{self.column}: {token}" for token in to_list(state.tokens)]

    def values(self, state: Vocabulary, table: pd.DataFrame) -> Numbers:
        from scipy.sparse import csr_array

        tokens, counts = self._counts(table)
        columns = find([state.tokens], [tokens.names])[counts.indices]
        known = columns >= 0
        starts = np.append(0, np.cumsum(known))[counts.indptr]
        columns = columns[known]
        values = (1 + np.log(counts.data[known])) * numbers(state.idf)[columns]
        # Words and runs of characters are scaled apart, or the many runs would drown the words.
        parts = 2 * np.repeat(np.arange(len(table)), np.diff(starts)) + (columns >= state.words)
        values /= np.sqrt(np.bincount(parts, values**2))[parts]
        matrix = csr_array(
            (values, columns.astype(np.int32), starts.astype(np.int32)), (len(table), len(state.idf))
        )
        return Numbers(matrix.T, scaled=False)

    def _counts(self, table: pd.DataFrame) -> tuple[Tokens, Any]:
        text = as_text(table[self.column])
        tokens = tokens_of(text, self.ngrams, self.characters)
        return tokens, tokens.counts[codes_of(text).astype(np.intp)]
