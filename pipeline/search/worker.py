"""The work on one fold. Each task brings all that its result depends on, so any process gives the same."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.errors import InputError
from pipeline.features.design import design
from pipeline.features.feature import Block, Feature, learn_feature
from pipeline.features.prepare import Prepared
from pipeline.features.steps import Step
from pipeline.features.terms import Term
from pipeline.model.fit import fit
from pipeline.model.logistic import expected, row_losses, targets
from pipeline.model.settings import Settings
from pipeline.parallel import work_alone
from pipeline.search.moves import Move
from pipeline.search.screen import one_step

CACHE_CELLS = 50_000_000  # of blocks, in each process


class Built(NamedTuple):
    feature: Feature
    kept: Block
    held: Block


_cache: dict[tuple[int, str], Built] = {}


class Weights(NamedTuple):
    by_term: dict[str, Floats]  # by the term's repr
    bias: Floats


class Fold:
    def __init__(self, prepared: Prepared, kept: Ints, held: Ints) -> None:
        self.training, self.held = prepared.fold(kept, held)
        self.held_labels = prepared.ready.labels.take(held)
        self.y, self.held_y = (
            targets(labels.codes, labels.classes) for labels in (self.training.labels, self.held_labels)
        )
        self.most_columns = CACHE_CELLS // (len(kept) + len(held))

    def blocks(self, term: Term, steps: Sequence[Step]) -> tuple[Block, Block]:
        return self.build(term, steps)[1:]

    def build(self, term: Term, steps: Sequence[Step]) -> Built:
        """The least recently used are forgotten."""
        built = _cache.pop(key := (id(self), repr(term)), None)
        if built is None:
            table, held = self.training.table, self.held
            for step in steps:
                if any(name not in table.columns and name.startswith(step.makes[0]) for name in term.reads):
                    state, made = step.fit(self.training)
                    table, held = table.with_columns(made), held.with_columns(step.apply(state, self.held))
            feature, block = learn_feature(term, table)
            built = Built(feature, block, feature.block(held))
            while _cache and sum(old.kept.width for old in _cache.values()) > self.most_columns:
                del _cache[next(iter(_cache))]
        _cache[key] = built
        return built

    def fit(
        self, terms: Sequence[Term], steps: Sequence[Step], settings: Settings, near: Weights | None
    ) -> tuple[Weights, Floats]:
        """The weights, and each held-out row's loss."""
        learned = [self.build(term, steps)[:2] for term in terms]
        laid_out, warm = design(learned, self.training.labels, settings), None
        if near and terms:
            known = [near.by_term.get(repr(term)) for term in terms]
            guesses = [
                np.zeros((*near.bias.shape, own.cells, own.width))
                if weights is None
                else weights[..., :-1, :]
                for weights, (_, own) in zip(known, learned, strict=True)
            ]
            warm = laid_out.gather(guesses), near.bias
        slopes, bias = fit(laid_out.problem, settings, warm).line
        weights = Weights(
            dict(zip(map(repr, terms), laid_out.hand_out(slopes), strict=True)), np.asarray(bias)
        )
        return weights, row_losses(self._logits(terms, steps, weights)[1], self.held_y)

    def screen(
        self, terms: Sequence[Term], steps: Sequence[Step], weights: Weights, moves: Sequence[Move], l2: float
    ) -> list[float]:
        """The summed loss that each move looks like saving on the held-out rows."""
        logits, counts = self._logits(terms, steps, weights), self.held_labels.counts
        losses, usual = row_losses(logits[1], self.held_y), self._derivatives(logits[0])
        gains = []
        for move in moves:
            (kept, held), derivatives = logits, usual
            try:
                if move.drops and not (
                    move.adds and self.blocks(move.drops, steps)[0].width > 1
                ):  # a finer curve starts from the old
                    pushes = [
                        block.push(weights.by_term[repr(move.drops)])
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
                saved = losses - row_losses(held + change.reshape(held.shape), self.held_y)
                gains.append(float(saved.sum() if counts is None else saved @ counts))
        return gains

    def _logits(self, terms: Sequence[Term], steps: Sequence[Step], weights: Weights) -> list[Floats]:
        logits: list[Floats] = [weights.bias[..., None] + np.zeros(y.shape) for y in (self.y, self.held_y)]
        for term in terms:
            for total, block in zip(logits, self.blocks(term, steps), strict=True):
                total += block.push(weights.by_term[repr(term)])
        return logits

    def _derivatives(self, logits: Floats) -> tuple[Floats, Floats]:
        """Moving all classes at once overshoots, by as much as the factor here."""
        p, labels = np.atleast_2d(expected(logits)), self.training.labels
        counts = 1 if labels.counts is None else labels.counts
        return counts * (p - self.y), counts * p * (1 - p) * (1 if len(p) == 1 else len(p) / (len(p) - 1))


_folds: list[Fold] = []


def start(prepared: Prepared, splits: Sequence[tuple[Ints, Ints]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=_end_with_parent, daemon=True).start()
    work_alone()
    _folds[:] = [Fold(prepared, kept, held) for kept, held in splits]


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def fit_fold(
    fold: int, terms: Sequence[Term], steps: Sequence[Step], settings: Settings, near: Weights | None
) -> tuple[Weights, Floats]:
    return _folds[fold].fit(terms, steps, settings, near)


def screen_fold(
    fold: int,
    terms: Sequence[Term],
    steps: Sequence[Step],
    weights: Weights,
    moves: Sequence[Move],
    l2: float,
) -> list[float]:
    return _folds[fold].screen(terms, steps, weights, moves, l2)
