"""Screen moves and confirm them on paired folds."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pipeline.arrays import Floats, Ints
from pipeline.data.columns import take_rows
from pipeline.evaluation.folds import assign_folds
from pipeline.features.steps import Step
from pipeline.features.terms import Term
from pipeline.model.settings import Settings
from pipeline.search.moves import Move, Moves
from pipeline.search.worker import Fold, Weights

FOLDS = 6
TOLERANCE = 1e-5  # far below any gain that could be told from noise


class Stop(Exception):
    """The search must end here, for the reason given."""


class Standing(NamedTuple):
    """A model, and how it does."""

    terms: list[Term]
    l2: float
    weights: list[Weights]  # in each fold
    losses: Floats  # of each row, out of fold


class Judge:
    def __init__(
        self,
        moves: Moves,
        rows: Ints,
        settings: Settings,
        seed: int,
        deadline: float,
        tick: Callable[[], None],
    ) -> None:
        prepared = moves.pantry.prepared
        self.moves, self.deadline, self.tick = moves, deadline, tick
        self.settings = replace(settings, tolerance=TOLERANCE)
        self.outcomes, random = prepared.ready.outcomes.take(rows), np.random.default_rng(seed)
        self.table = take_rows(prepared.ready.table, rows)
        self.repeats = 3 if len(rows) < 1_500 else 1
        assigned = [assign_folds(self.outcomes, FOLDS, random) for _ in range(self.repeats)]
        self.held = [np.flatnonzero(folds == fold) for folds in assigned for fold in np.unique(folds)]
        self.folds = [Fold(prepared, np.delete(rows, held), rows[held]) for held in self.held]

    def fit(self, terms: list[Term], l2: float, near: Standing | None = None) -> Standing:
        steps, settings = self._fold_steps(terms), replace(self.settings, l2=l2)
        results = [
            fold.fit(terms, steps, settings, near and near.weights[at]) for at, fold in self._in_time()
        ]
        losses = np.zeros(len(self.table))
        for held, (_, own) in zip(self.held, results, strict=True):
            losses[held] += own / self.repeats
        return Standing(terms, l2, [weights for weights, _ in results], losses)

    def screen(self, standing: Standing, moves: Sequence[Move]) -> Floats:
        """Each move's likely gain in mean log loss."""
        steps = self._fold_steps([*standing.terms, *(move.adds for move in moves if move.adds)])
        gains = [
            fold.screen(standing.terms, steps, standing.weights[at], moves, standing.l2)
            for at, fold in self._in_time()
        ]
        return np.asarray(np.sum(gains, axis=0) / self.repeats / self.outcomes.total)

    def gain(self, before: Standing, after: Standing) -> tuple[float, float]:
        """The mean loss saved, and its standard error. Rows of one group count as one observation."""
        saved, labels = before.losses - after.losses, self.outcomes
        share = (np.ones(len(saved)) if labels.weights is None else labels.weights) / labels.total
        mean = float(saved @ share)
        parts = (saved - mean) * share
        return mean, float(
            np.linalg.norm(parts if labels.groups is None else np.bincount(labels.groups, parts))
        )

    def _fold_steps(self, terms: Sequence[Term]) -> list[Step]:
        return [step for step in self.moves.steps_for(terms) if step.learns]

    def _in_time(self) -> Iterator[tuple[int, Fold]]:
        for at, fold in enumerate(self.folds):
            self.tick()
            if time.monotonic() > self.deadline:
                raise Stop("out of time")
            yield at, fold
