"""`l2: auto`: the penalty that predicts best on inner folds of the training rows."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as with_settings

from pipeline.arrays import Floats
from pipeline.model.folds import deal
from pipeline.model.problem import Problem
from pipeline.model.settings import Settings
from pipeline.model.solvers.newton import auto

PATH = (10000.0, 3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01)
INNER_FOLDS = 5


def choose_l2(problem: Problem, settings: Settings) -> float:
    """Walk from strong penalties to weak ones, each fit starting where the last ended."""
    labels, settings = problem.outcomes, with_settings(settings, solver="auto")
    dealt = deal(labels.values, INNER_FOLDS, np.random.default_rng(0), labels.groups)
    folds = np.unique(dealt)
    if len(folds) < 2:
        return 1.0
    # An inner fold trains on all the rows, with no share for the held-out ones: nothing is copied.
    whole = problem.objective(settings, 1.0)
    assert whole.l2 is not None
    guesses: list[Floats | None] = [None for _ in folds]
    losses: list[float] = []
    for l2 in PATH:
        loss = 0.0
        for index, fold in enumerate(folds):
            held = dealt == fold
            objective = replace(whole, sample_weight=whole.sample_weight * ~held, l2=whole.l2 * l2)
            guesses[index] = weights = auto(objective, guesses[index], 1e-6).weights
            loss += float(whole.family.loss(whole.logits(weights), whole.y) @ (whole.sample_weight * held))
        losses.append(loss)
        if len(losses) - np.argmin(losses) > 2:
            break
    return PATH[int(np.argmin(losses))]
