"""Cross-validation. Each fold refits every step and term on its own training rows."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.errors import InputError, blame
from pipeline.evaluation.metrics import METRICS
from pipeline.evaluation.scores import Scores
from pipeline.evaluation.study import Study
from pipeline.features.scorer import Scorer, learn_features, train
from pipeline.observer import SILENT, Observer

WARM_ROWS = 5_000  # below this, a fit from zeros is over before a better start is found


class Validation(NamedTuple):
    scores: Scores
    logits: Floats  # out of fold, from the first repeat


def validate(study: Study, near: Scorer | None = None, observer: Observer = SILENT) -> Validation | None:
    if not len(study.folds):
        return None
    return validate_each(study, [range(len(study.config.terms))], METRICS, near, observer)[0]


def validate_each(
    study: Study,
    choices: Sequence[Sequence[int]],
    metrics: Collection[str],
    near: Scorer | None,
    observer: Observer,
) -> list[Validation]:
    """One validation for each choice among the config's terms. They share the folds' preparation."""
    config, labels, rows = study.config, study.labels, study.table.rows
    folds = int(study.folds.max()) + 1
    by_fold: list[dict[str, list[float | None]]] = [{name: [] for name in metrics} for _ in choices]
    converged = [True for _ in choices]
    logits = [np.empty((rows,) if labels.classes == 2 else (labels.classes, rows)) for _ in choices]
    with observer.progress("validate", len(study.folds) * folds) as advance:
        for repeat, fold in np.ndindex(len(study.folds), folds):
            is_held = study.folds[repeat] == fold
            held = np.flatnonzero(is_held)
            results = score_fold(
                study, np.flatnonzero(~is_held), held, choices, near if rows > WARM_ROWS else None
            )
            for index, (held_logits, settled) in enumerate(results):
                converged[index] &= settled
                if repeat == 0:
                    logits[index][..., held] = held_logits
                for name, scores in by_fold[index].items():
                    score = METRICS[name](held_logits, labels.take(held), config.submission.threshold)
                    scores.append(None if np.isnan(score) else score)
            advance(repeat * folds + fold + 1)

    settings = config.validation
    found = [
        Scores(settings.metric, folds, scores, settled, settings.optimistic)
        for scores, settled in zip(by_fold, converged, strict=True)
    ]
    if found[0].std_error() is None:
        with blame("validation", "folds"):
            raise InputError("AUC needs folds that hold two classes. Use fewer folds, or another metric.")
    return [Validation(*pair) for pair in zip(found, logits, strict=True)]


def score_fold(
    study: Study, kept: Ints, held: Ints, choices: Sequence[Sequence[int]], near: Scorer | None
) -> list[tuple[Floats, bool]]:
    training, held_table = study.prepared.fold(kept, held)
    learned = learn_features(study.config.features, training.table)

    def fitted(
        choice: Sequence[int], near: Scorer | None
    ) -> tuple[Scorer, bool]:  # and lets go of the matrix
        trained = train([learned[at] for at in choice], training.labels, study.config.model, near)
        return trained.scorer, trained.fit.converged

    models = [fitted(choices[0], near)]
    models += [fitted(choice, models[0][0]) for choice in choices[1:]]
    blocks = [feature.block(held_table) for feature, _ in learned]
    return [
        (scorer.logits_of([blocks[at] for at in choice], len(held)), converged)
        for choice, (scorer, converged) in zip(choices, models, strict=True)
    ]
