"""Features with their weights: train them on a prepared table, and score any other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.keys import find
from pipeline.data.table import Table
from pipeline.errors import blame
from pipeline.features.design import Design, design
from pipeline.features.feature import Block, Feature, learn_feature
from pipeline.features.terms import Term
from pipeline.model.fit import Fit, fit
from pipeline.model.problem import Labels
from pipeline.model.settings import Settings
from pipeline.parallel import spread

MANY_ROWS = 20_000  # from here on, threads pay for themselves


@dataclass(frozen=True)
class Scorer:
    features: list[Feature]
    weights: list[Floats]  # for each feature, as `Block.push` takes them, in the columns' own units
    bias: Floats

    def logits(self, table: Table) -> Floats:
        return self.logits_of([feature.block(table) for feature in self.features], table.rows)

    def logits_of(self, blocks: Sequence[Block], rows: int) -> Floats:
        logits = self.bias[..., None] + np.zeros(rows)
        for block, weights in zip(blocks, self.weights, strict=True):
            logits += block.push(weights)
        return logits

    def guess(self, feature: Feature, block: Block) -> Floats:
        """Weights to start from for the same term, learned again from other rows."""
        for known, weights in zip(self.features, self.weights, strict=True):
            if known is feature:
                return weights[..., :-1, :]
            if known.term == feature.term and weights.shape[-1] == block.width:
                cells = (
                    find(known.learned.keys, feature.learned.keys)
                    if feature.learned.keys
                    else np.zeros(1, int)
                )
                return weights[..., np.append(cells, known.cells - 1)[: block.cells], :]
        return np.zeros((*self.bias.shape, block.cells, block.width))


class Trained(NamedTuple):
    scorer: Scorer
    design: Design
    fit: Fit


def learn_features(entries: Sequence[Term], table: Table) -> list[tuple[Feature, Block]]:
    def learn(item: tuple[int, Term]) -> tuple[Feature, Block]:
        with blame("features", item[0]):
            return learn_feature(item[1], table)

    terms = [(place, term) for place, entry in enumerate(entries) for term in entry.each()]
    return spread(learn, terms) if table.rows > MANY_ROWS else [learn(item) for item in terms]


def train(
    learned: Sequence[tuple[Feature, Block]], labels: Labels, settings: Settings, near: Scorer | None = None
) -> Trained:
    """`near` is a model like the one to come, which saves the solver its first steps."""
    with blame("features"):
        laid_out = design(learned, labels, settings, one_copy=True)
    warm = None
    if near is not None and learned:
        warm = laid_out.gather([near.guess(*pair) for pair in learned]), near.bias
    result = fit(laid_out.problem, settings, warm)
    slopes, bias = result.line
    return Trained(
        Scorer([feature for feature, _ in learned], laid_out.hand_out(slopes), np.asarray(bias)),
        laid_out,
        result,
    )
