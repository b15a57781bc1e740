"""Inputs with their trees: predict for a prepared table, and say why."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.features.feature import Feature
from pipeline.features.terms import Term
from pipeline.features.trees.boosting import Ensemble
from pipeline.features.trees.inputs import input_matrix, places


@dataclass(frozen=True)
class Trees:
    features: list[Feature]
    ensemble: Ensemble

    @property
    def terms(self) -> list[Term]:
        """One for each input, whatever curves and crosses the config made of it."""
        return [feature.term for feature in self.features]

    @property
    def average(self) -> Floats:
        """The mean logits of the rows that the trees learned from."""
        any_row = np.zeros((1, places(self.features)[-1].stop))
        return self.ensemble.shapley_values(any_row)[..., -1, 0]

    def logits(self, table: pd.DataFrame) -> Floats:
        return self.ensemble.logits(input_matrix(self.features, table))

    def contributions(self, table: pd.DataFrame) -> list[Floats]:
        """How far each input moves the logits from `average`: its Shapley value."""
        values = self._shapley_values(table)
        return [values[..., own, :].sum(axis=-2) for own in places(self.features)]

    def by_token(self, term: Term, row: pd.DataFrame) -> dict[str, Floats]:
        """For a term of words, what each token of one row adds to its logits. Empty for any other term."""
        if not term.factors[0].is_sparse:
            return {}
        place = self.terms.index(term)
        own, tokens = places(self.features)[place], self.features[place].states[0].tokens
        values = self._shapley_values(row)[..., own, 0]
        present = input_matrix([self.features[place]], row).indices
        return {tokens[at]: values[..., at] for at in present if values[..., at].any()}

    def strongest(self, count: int) -> list[Term]:
        """The inputs whose splits lowered the loss most in training, in their own order."""
        columns = places(self.features)
        gains = np.zeros(columns[-1].stop)
        for booster in self.ensemble.boosters:
            gains += booster.model.feature_importance("gain", booster.rounds)
        ranking = np.argsort([-gains[own].sum() for own in columns], kind="stable")
        return [self.features[at].term for at in np.sort(ranking[:count])]

    def _shapley_values(self, table: pd.DataFrame) -> Floats:
        X = input_matrix(self.features, table)
        return self.ensemble.shapley_values(X if isinstance(X, np.ndarray) else X.toarray())
