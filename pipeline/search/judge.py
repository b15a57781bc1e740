"""Screen moves and confirm them on paired folds, in a pool of processes."""

import multiprocessing
import signal
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, wait
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from pipeline.arrays import Floats, Ints
from pipeline.features.steps import Step
from pipeline.features.terms import Term
from pipeline.model.folds import deal
from pipeline.model.settings import Settings
from pipeline.parallel import cores, split
from pipeline.search import worker
from pipeline.search.moves import Move, Moves
from pipeline.search.worker import Weights

FOLDS = 6  # which two or three cores share evenly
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
        prepared = moves.pantry.prepared.on_rows(rows)
        self.moves, self.settings, self.deadline, self.tick = (
            moves,
            replace(settings, tolerance=TOLERANCE),
            deadline,
            tick,
        )
        self.labels, random = prepared.ready.labels, np.random.default_rng(seed)
        self.table = prepared.ready.table
        self.repeats = 3 if len(rows) < 1_500 else 1
        dealt = [deal(self.labels.codes, FOLDS, random, self.labels.groups) for _ in range(self.repeats)]
        self.held = [np.flatnonzero(folds == fold) for folds in dealt for fold in np.unique(folds)]
        splits = [(np.delete(np.arange(len(rows)), held), held) for held in self.held]
        self.pool = ProcessPoolExecutor(
            cores(), multiprocessing.get_context("spawn"), worker.start, (prepared, splits)
        )

    def __enter__(self) -> Self:
        # Ctrl-C only leaves word. Raised wherever it fell, it could leave one of the pool's locks held.
        self.interrupted = False
        self.handler = signal.signal(signal.SIGINT, lambda *_: setattr(self, "interrupted", True))
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
        for process in multiprocessing.active_children():
            process.kill()
        signal.signal(signal.SIGINT, self.handler)

    def fit(self, terms: list[Term], l2: float, near: Standing | None = None) -> Standing:
        steps, settings = self._fold_steps(terms), replace(self.settings, l2=l2)
        folds = range(len(self.held))
        results = self._gather(
            [
                self.pool.submit(worker.fit_fold, fold, terms, steps, settings, near and near.weights[fold])
                for fold in folds
            ]
        )
        losses = np.zeros(len(self.labels.codes))
        for held, (_, own) in zip(self.held, results, strict=True):
            losses[held] += own / self.repeats
        return Standing(terms, l2, [weights for weights, _ in results], losses)

    def screen(self, standing: Standing, moves: Sequence[Move]) -> Floats:
        """Each move's likely gain in mean log loss."""
        parts = [moves[part] for part in split(len(moves), 1 + len(moves) // 200)]
        steps = [
            self._fold_steps([*standing.terms, *(move.adds for move in part if move.adds)]) for part in parts
        ]
        tasks = [
            self.pool.submit(worker.screen_fold, fold, standing.terms, needed, weights, part, standing.l2)
            for fold, weights in enumerate(standing.weights)
            for part, needed in zip(parts, steps, strict=True)
        ]
        gains = np.concatenate(self._gather(tasks)).reshape(len(self.held), len(moves))
        return np.asarray(gains.sum(axis=0) / self.repeats / self.labels.total)

    def gain(self, before: Standing, after: Standing) -> tuple[float, float]:
        """The mean loss saved, and its standard error. Rows of one group count as one observation."""
        saved, labels = before.losses - after.losses, self.labels
        share = (np.ones(len(saved)) if labels.counts is None else labels.counts) / labels.total
        mean = float(saved @ share)
        parts = (saved - mean) * share
        return mean, float(
            np.linalg.norm(parts if labels.groups is None else np.bincount(labels.groups, parts))
        )

    def _fold_steps(self, terms: Sequence[Term]) -> list[Step]:
        return [step for step in self.moves.steps_for(terms) if step.learns]

    def _gather(self, tasks: list[Future[Any]]) -> list[Any]:
        while True:
            self.tick()
            if time.monotonic() > self.deadline:
                raise Stop("out of time")
            pending = wait(tasks, timeout=0.2).not_done
            if self.interrupted:
                raise Stop("interrupted")
            if not pending:
                return [task.result() for task in tasks]
