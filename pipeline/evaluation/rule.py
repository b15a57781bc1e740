"""The config's decision rule, learned from training rows alone if it is `auto`."""

import numpy as np
from msgspec.structs import replace

from pipeline.arrays import Floats
from pipeline.config.settings import Config
from pipeline.data.target import Target
from pipeline.errors import InputError, blame, listed, quoted
from pipeline.evaluation.folds import assign_folds
from pipeline.metrics.decision import Rule, learn_rule
from pipeline.model.fit import Fit, fit
from pipeline.model.outcomes import Outcomes
from pipeline.model.problem import Problem

INNER_FOLDS = 3
ROWS_PER_WEIGHT = 20  # from here on, a model is hardly surer of its own rows than of new ones
INNER_TOLERANCE = 1e-4  # a cut is far coarser than this


def check_rule(config: Config, target: Target) -> None:
    """Refuse the settings that this target would leave without effect or meaning."""
    threshold, metric = config.submission.threshold, config.metric
    with blame("submission", "threshold"):
        if threshold is not None and not target.classes:
            raise InputError("this config predicts amounts, which have no threshold. Remove this key.")
        if threshold not in (None, "auto", 0.5) and target.outputs:
            raise InputError(
                f"a number parts two classes, and there are {len(target.classes)}. "
                "Write threshold: auto to learn the rule that suits the metric, "
                "or 0.5 for the likeliest class."
            )
        if threshold == "auto" and metric.of_confusion is None:
            raise InputError(
                f"{metric.name} does not depend on a threshold, so none can be learned. "
                "Remove this key, or set validation.metric to a metric of labels, such as f1."
            )
    if metric.ordered and target.outputs and not target.is_ordered:
        with blame("validation", "metric"):
            raise InputError(
                f"{metric.name} needs classes in an order, but these are words: {listed(target.classes)}. "
                "Write them as numbers in the training file, such as 0, 1 and 2."
            )
    spaced = [label for label in config.submission.labels or target.classes if " " in label]
    if spaced and metric.top > 1 and config.data.test and config.submission.output != "probability":
        with blame("validation", "metric"):
            raise InputError(
                f"{metric.name} parts a row's labels by spaces, so {quoted(spaced[0])} would be split. "
                "Spell the labels without spaces, as the competition does, in submission.labels."
            )


def learns_rule(config: Config) -> bool:
    threshold = config.submission.threshold
    return threshold == "auto" or (threshold is None and config.metric.tuned)


def rule_for(config: Config, problem: Problem, fitted: Fit) -> Rule:
    if learns_rule(config):
        return learn_rule(config.metric, _logits_as_of_new_rows(config, problem, fitted), problem.outcomes)
    return _written_rule(config)


def rule_from(config: Config, logits: Floats, outcomes: Outcomes) -> Rule:
    """`logits` are of training rows, each from a model that did not learn from it."""
    return learn_rule(config.metric, logits, outcomes) if learns_rule(config) else _written_rule(config)


def _written_rule(config: Config) -> Rule:
    threshold = config.submission.threshold
    return Rule(threshold) if isinstance(threshold, float) else Rule()


def _logits_as_of_new_rows(config: Config, problem: Problem, fitted: Fit) -> Floats:
    """A model with many weights is too sure of its own rows, so there inner folds predict them."""
    logits, X = fitted.logits(), problem.X
    folds = assign_folds(problem.outcomes, INNER_FOLDS, np.random.default_rng(0))
    if X.rows >= ROWS_PER_WEIGHT * X.columns or folds.max() == 0:
        return logits
    settings = replace(config.model, tolerance=INNER_TOLERANCE)
    for fold in np.unique(folds):
        inner = fit(problem.take(np.flatnonzero(folds != fold)), settings, fitted.coefficients, final=False)
        weights, bias = inner.coefficients
        rows = np.flatnonzero(folds == fold)
        logits[..., rows] = X.take(rows).times(weights) + np.asarray(bias)[..., None]
    return logits
