"""Train trees. The rows that stop them early, and set their decision rule, are training rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipeline.arrays import Ints
from pipeline.config.settings import Config
from pipeline.evaluation.folds import assign_folds
from pipeline.evaluation.rule import rule_from
from pipeline.features.steps import Training
from pipeline.features.terms import Term
from pipeline.features.trees import boosting
from pipeline.features.trees.inputs import category_columns, input_matrix, learn_inputs
from pipeline.features.trees.predictor import Trees
from pipeline.metrics.decision import Rule
from pipeline.model.outcomes import Outcomes

PARTS = 5  # each stops one booster, which learns from the others
MOST_STOPPING_ROWS = 50_000  # enough to tell when the loss stops falling


def fit_trees(config: Config, terms: Sequence[Term], training: Training) -> tuple[Trees, Rule]:
    features, outcomes, seed = learn_inputs(terms, training.table), training.outcomes, config.model.seed
    X, parts = input_matrix(features, training.table), stopping_parts(outcomes, seed)
    boosted = boosting.boost(X, category_columns(features), outcomes, parts, seed)
    rule = rule_from(config, boosted.logits, outcomes.take(boosted.held_out))
    return Trees(features, boosted.ensemble), rule


def stopping_parts(outcomes: Outcomes, seed: int) -> list[Ints]:
    """For each booster, the rows that stop it. A group is not split, unless it is the only one."""
    rows, random = len(outcomes.values), np.random.default_rng(seed)
    count = max(PARTS, rows // MOST_STOPPING_ROWS)
    folds = assign_folds(outcomes, count, random)
    if not folds.any():
        folds = assign_folds(replace(outcomes, groups=None), count, random)
    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    if len(parts) < 2:
        return []
    # More rows need fewer boosters, and leave time for fewer. With groups, some parts may be of an odd size.
    boosters = min(PARTS, max(1, 2 * boosting.MANY_ROWS // (rows + 1)))
    return sorted(parts, key=lambda part: abs(len(part) - rows / count))[:boosters]
