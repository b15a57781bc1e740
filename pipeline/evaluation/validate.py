"""Cross-validation. Each fold refits every step and term on its own training rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from pipeline.arrays import Floats, Ints
from pipeline.config.settings import Config
from pipeline.data.predictions import Predictions
from pipeline.errors import InputError, blame
from pipeline.evaluation.rule import rule_for
from pipeline.evaluation.scores import Scores
from pipeline.evaluation.stopping import fit_trees
from pipeline.evaluation.study import Study
from pipeline.features.design import build_matrix
from pipeline.features.linear import Linear, columns_read, fit_linear
from pipeline.features.steps import Training
from pipeline.metrics import Metric, metric_named
from pipeline.model.outcomes import Outcomes
from pipeline.observer import SILENT, Observer

WARM_ROWS = 5_000  # below this, a fit from zeros is over before a better start is found
Subset = Sequence[int]  # places among the config's terms


class Validation(NamedTuple):
    scores: Scores
    predictions: Predictions  # out of fold, from the first repeat
    later_logits: (
        Floats  # likewise from each later repeat, which a blend needs: (repeats - 1, outputs?, rows)
    )


class FoldResult(NamedTuple):
    predictions: Predictions  # of the validation rows
    converged: bool


def cross_validate(
    study: Study,
    subsets: Sequence[Subset] | None = None,
    metrics: Sequence[Metric] | None = None,
    start: Linear | None = None,
    observer: Observer = SILENT,
) -> list[Validation]:
    """One validation for each subset of the terms; by default, for all of them. The subsets share each
    fold's preparation. `start` is a model of all the rows, and changes only the time that a fit takes."""
    config, by_fold = study.config, []
    subsets, start = subsets or [range(len(config.terms))], start if study.rows > WARM_ROWS else None
    with observer.progress("validate", len(study.folds) * (int(study.folds.max()) + 1)) as advance:
        for train, validation in study.splits():
            by_fold.append(predict_fold(study, train, validation, subsets, start))
            advance(len(by_fold))
    by_subset = zip(*by_fold, strict=True)
    return [summarise(study, results, metrics or config.metric.reported) for results in by_subset]


def summarise(study: Study, results: Sequence[FoldResult], metrics: Sequence[Metric]) -> Validation:
    """From the result of each of the study's splits."""
    settings, folds = study.config.validation, len(results) // len(study.folds)
    by_fold: dict[str, list[float | None]] = {metric.name: [] for metric in metrics}
    for result, (_, validation) in zip(results, study.splits(), strict=True):
        actual = study.outcomes.take(validation)
        for metric in metrics:
            by_fold[metric.name].append(score_fold(metric, result.predictions, actual))
    converged = all(result.converged for result in results)
    scores = Scores(settings.metric, folds, by_fold, converged, settings.optimistic)
    if scores.std_error() is None:
        with blame("validation", "folds"):
            raise InputError(
                f"{study.config.metric.title} needs folds in which the target varies. "
                "Use fewer folds, or another metric."
            )
    repeats = [
        _in_row_order([result.predictions for result in results[at * folds : (at + 1) * folds]], assigned)
        for at, assigned in enumerate(study.folds)
    ]
    return Validation(scores, repeats[0], np.stack([each.logits for each in repeats])[1:])


def predict_fold(
    study: Study, train: Ints, validation: Ints, subsets: Sequence[Subset], start: Linear | None = None
) -> list[FoldResult]:
    """Train on some rows and predict others, once for each subset of the terms."""
    config = study.config
    if config.model.kind == "linear":
        return _by_linear(study, train, validation, subsets, start)
    training, table = study.prepared.fold(train, validation, columns_read(config.features))
    return [_by_trees(config, training, table, subset) for subset in subsets]


def _by_trees(config: Config, training: Training, table: pd.DataFrame, subset: Subset) -> FoldResult:
    terms = config.terms
    trees, rule = fit_trees(config, [terms[at] for at in subset], training)
    return FoldResult(rule.apply(training.outcomes.family, trees.logits(table)), converged=True)


def _by_linear(
    study: Study, train: Ints, validation: Ints, subsets: Sequence[Subset], start: Linear | None
) -> list[FoldResult]:
    config, results = study.config, []
    learned, blocks, outcomes = study.fold_features(train, validation)
    for subset in subsets:
        design = build_matrix([learned[at] for at in subset], outcomes, config.model)
        linear, fit = fit_linear(design, config.model, start, final=False)
        logits = linear.logits_of([blocks[at] for at in subset], len(validation))
        rule = rule_for(config, design.problem, fit)
        results.append(FoldResult(rule.apply(outcomes.family, logits), fit.converged))
        start = linear if len(results) == 1 else start
        del design, fit  # one matrix at a time is in memory
    return results


def rescore(scores: Scores, predictions: Predictions, outcomes: Outcomes, folds: Ints, rows: Ints) -> Scores:
    """The first repeat's scores again, from these rows alone."""
    parts = [rows[folds[rows] == fold] for fold in range(scores.folds)]
    by_fold = {
        name: [score_fold(metric_named(name), predictions.take(part), outcomes.take(part)) for part in parts]
        for name in scores.by_fold
    }
    return replace(scores, by_fold=by_fold, optimistic=False)


def score_fold(metric: Metric, predictions: Predictions, outcomes: Outcomes) -> float | None:
    score = metric.score(predictions, outcomes) if predictions.rows else np.nan
    return None if np.isnan(score) else score


def _in_row_order(by_fold: list[Predictions], folds: Ints) -> Predictions:
    logits = np.concatenate([part.logits for part in by_fold], axis=-1)
    decided = np.concatenate([part.decided for part in by_fold], axis=-1)
    place = np.empty(len(folds), np.intp)
    place[np.argsort(folds, kind="stable")] = np.arange(len(folds))
    return Predictions(by_fold[0].family, logits, decided).take(place)
