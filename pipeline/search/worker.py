"""The work on one fold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.data.columns import with_columns
from pipeline.errors import InputError
from pipeline.features.design import build_matrix
from pipeline.features.feature import Block, Feature, learn_feature
from pipeline.features.prepare import Prepared, select
from pipeline.features.steps import Step
from pipeline.features.terms import Term
from pipeline.model.fit import Coefficients, fit
from pipeline.model.settings import Settings
from pipeline.search.moves import Move
from pipeline.search.screen import one_step

CACHE_CELLS = 10_000_000  # of blocks, in each fold


class Built(NamedTuple):
    feature: Feature
    kept: Block
    held: Block


class Weights(NamedTuple):
    by_term: dict[str, Floats]  # by the term's repr
    bias: Floats


class Fold:
    def __init__(self, prepared: Prepared, kept: Ints, held: Ints) -> None:
        self.training, self.held = prepared.fold(kept, held, prepared.ready.table.columns)
        self.family = prepared.ready.outcomes.family
        self.held_labels = prepared.ready.outcomes.take(held)
        self.y, self.held_y = (labels.y for labels in (self.training.outcomes, self.held_labels))
        self.cache: dict[str, Built] = {}
        self.most_columns = CACHE_CELLS // (len(kept) + len(held))

    def blocks(self, term: Term, steps: Sequence[Step]) -> tuple[Block, Block]:
        return self.build(term, steps)[1:]

    def build(self, term: Term, steps: Sequence[Step]) -> Built:
        """The least recently used are forgotten."""
        built = self.cache.pop(key := repr(term), None)
        if built is None:
            table, held = self.training.table, self.held
            for step in steps:
                if any(name not in table.columns and name.startswith(step.makes[0]) for name in term.reads):
                    state, made = step.fit(self.training)
                    table, held = with_columns(table, made), with_columns(held, step.apply(state, self.held))
            feature, block = learn_feature(term, select(table, term.reads))
            built = Built(feature, block, feature.block(select(held, term.reads)))
            while self.cache and sum(old.kept.width for old in self.cache.values()) > self.most_columns:
                del self.cache[next(iter(self.cache))]
        self.cache[key] = built
        return built

    def fit(
        self, terms: Sequence[Term], steps: Sequence[Step], settings: Settings, near: Weights | None
    ) -> tuple[Weights, Floats]:
        """The weights, and each held-out row's loss."""
        learned = [self.build(term, steps)[:2] for term in terms]
        laid_out, warm = build_matrix(learned, self.training.outcomes, settings), None
        if near and terms:
            known = [near.by_term.get(repr(term)) for term in terms]
            guesses = [
                np.zeros((*near.bias.shape, own.cells, own.width))
                if weights is None
                else weights[..., :-1, :]
                for weights, (_, own) in zip(known, learned, strict=True)
            ]
            warm = Coefficients(laid_out.from_blocks(guesses), near.bias)
        slopes, bias = fit(laid_out.problem, settings, warm, final=False).coefficients
        weights = Weights(
            dict(zip(map(repr, terms), laid_out.to_blocks(slopes), strict=True)), np.asarray(bias)
        )
        return weights, self.family.loss(self._logits(terms, steps, weights)[1], self.held_y)

    def screen(
        self, terms: Sequence[Term], steps: Sequence[Step], weights: Weights, moves: Sequence[Move], l2: float
    ) -> list[float]:
        """The summed loss that each move looks like saving on the held-out rows."""
        logits, counts = self._logits(terms, steps, weights), self.held_labels.weights
        losses, usual = self.family.loss(logits[1], self.held_y), self._derivatives(logits[0])
        gains = []
        for move in moves:
            (kept, held), derivatives = logits, usual
            try:
                if move.drops and not (
                    move.adds and self.blocks(move.drops, steps)[0].width > 1
                ):  # a finer curve starts from the old
                    pushes = [
                        block.contribution(weights.by_term[repr(move.drops)])
                        for block in self.blocks(move.drops, steps)
                    ]
                    average = pushes[0].mean(axis=-1, keepdims=True)
                    held, derivatives = (
                        held - pushes[1] + average,
                        self._derivatives(kept - pushes[0] + average),
                    )
                factors = [self.blocks(factor, steps) for factor in move.adds.factors] if move.adds else []
                change = one_step(factors, *derivatives, l2) if factors else np.zeros_like(held)
            except (InputError, np.linalg.LinAlgError):
                change = None
            if change is None:
                gains.append(-np.inf)
            else:
                saved = losses - self.family.loss(held + change.reshape(held.shape), self.held_y)
                gains.append(float(saved.sum() if counts is None else saved @ counts))
        return gains

    def _logits(self, terms: Sequence[Term], steps: Sequence[Step], weights: Weights) -> list[Floats]:
        logits: list[Floats] = [weights.bias[..., None] + np.zeros(y.shape) for y in (self.y, self.held_y)]
        for term in terms:
            for total, block in zip(logits, self.blocks(term, steps), strict=True):
                total += block.contribution(weights.by_term[repr(term)])
        return logits

    def _derivatives(self, logits: Floats) -> tuple[Floats, Floats]:
        """Moving all classes at once overshoots, by as much as the factor here."""
        p, labels = np.atleast_2d(self.family.mean(logits)), self.training.outcomes
        counts = 1 if labels.weights is None else labels.weights
        return counts * (p - self.y), counts * p * (1 - p) * (1 if len(p) == 1 else len(p) / (len(p) - 1))
