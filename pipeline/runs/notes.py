"""What the user should know of a fit, and of the values that it had to make do with."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipeline.config.source import Source
from pipeline.data.columns import numbers
from pipeline.data.predictions import Predictions
from pipeline.errors import listed
from pipeline.evaluation.leaks import find_leaks, parts_the_classes
from pipeline.evaluation.study import Study
from pipeline.features.design import Design
from pipeline.features.linear import Linear, columns_read
from pipeline.features.prepare import select
from pipeline.features.terms import Term
from pipeline.model.fit import Fit
from pipeline.model.settings import Settings
from pipeline.runs.predictor import Blend, Predictor, members_of

MOST_DUPLICATES = 3
MOST_FAR_COLUMNS = 3
MOST_NOTES_ALIKE = 3  # more would hide the scores and the other notes, so they share one


def ignored_key_notes(source: Source) -> list[str]:
    settings = source.config.model
    ignored = [
        key
        for key in settings.ignored
        if source.origin("model", key) or getattr(settings, key) != getattr(Settings(), key)
    ]
    chosen = f"solver: {settings.solver}" if settings.kind == "linear" else f"kind: {settings.kind}"
    return [f"{chosen} does not use {listed(ignored)}."] if ignored else []


def solver_notes(source: Source, fit: Fit, names: list[str]) -> list[str]:
    settings, notes = source.config.model, ignored_key_notes(source)
    if fit.rate is not None and fit.rate < settings.learning_rate:
        remedy = "Try scale: standard." if settings.scale != "standard" else "Start from that rate."
        notes.append(
            f"Steps would have raised the loss, so the learning rate was halved to {fit.rate:.3g}. {remedy}"
        )
    if fit.of_median and not fit.coefficients.weights.any():
        notes.append("No feature moves the median, so every row gets the same prediction.")
    if source.config.metric.task == "median amounts" and not fit.of_median:
        notes.append("Gradient descent fits the mean, whereas MAE rewards the median: try solver: auto")
    elif fit.separating:
        causes = listed(names[column] for column in fit.separating)
        notes.append(
            f"Not converged: the classes are separated by {causes}, so no finite weights are best. Set l2: 1."
        )
    elif not fit.converged and settings.solver in ("gradient_descent", "lbfgs"):
        steps = len(fit.losses) - 1
        notes.append(f"{steps} steps stop short of the optimum (loss {fit.optimum:.3f}): try solver: auto")
    elif not fit.converged:
        notes.append("Not converged: the solver stopped short of the optimum. Try a stronger l2.")
    return notes


def far_value_notes(fit: Fit, names: list[str]) -> list[str]:
    notes = []
    for column, (count, farthest) in list(fit.outlying.items())[:MOST_FAR_COLUMNS]:
        if count == 1:
            what = f"1 far value ({farthest:.6g}) is left out of its scale, but still counts"
        else:
            what = f"{count:,} far values (out to {farthest:.6g}) are left out of its scale, but still count"
        notes.append(
            f"{names[column]}: {what} in the fit. "
            "If it stands for a missing value, blank it with encode or derive."
        )
    if len(fit.outlying) > MOST_FAR_COLUMNS:
        notes.append(f"More terms with far values: {len(fit.outlying) - MOST_FAR_COLUMNS:,}.")
    return notes


def duplicate_notes(
    duplicates: list[list[int]], design: Design, penalised: bool, names: list[str]
) -> list[str]:
    """`names` has the bias last, where column -1 finds it."""
    if penalised:  # then every level has a weight, so categories add up to the bias, and curves hold lines
        pairs = zip(design.features, design.places, strict=True)
        expected = [places.ravel() for feature, places in pairs if feature.keys or feature.term.is_curve]
        if expected:
            duplicates = [
                columns for columns in duplicates if not np.isin(columns, np.concatenate(expected)).any()
            ]
    notes = []
    for columns in duplicates[:MOST_DUPLICATES]:
        terms = listed(names[column] for column in columns)
        if len(columns) == 1:
            notes.append(f"{terms} is always 0.")
        else:
            notes.append(
                f"{terms} duplicate one another: predictions are sound, but their separate weights are not."
            )
    if len(duplicates) > MOST_DUPLICATES:
        notes.append(f"{len(duplicates) - MOST_DUPLICATES:,} more sets of terms duplicate one another.")
    return notes


def filter_notes(study: Study) -> list[str]:
    included = study.prepared.ready.included
    return (
        []
        if included is None
        else [f"filter left out {(~included).sum():,} of the {study.rows:,} training rows."]
    )


def leak_notes(study: Study, terms: Sequence[Term]) -> list[str]:
    """A score that comes from the target in disguise is high, and means nothing."""
    names = dict.fromkeys(map(study.prepared.name_of, columns_read(terms)))
    table = select(study.table, [name for name in names if name not in study.prepared.from_outcomes])
    parting = [name for name in table.columns if parts_the_classes(table[name], study.outcomes)]
    reasons = dict.fromkeys(parting, "one cut in its values tells the target.")
    return [
        f"{name}: {reason} Unless it is known before the outcome is, remove it: the scores are too good."
        for name, reason in (reasons | find_leaks(table, study.outcomes)).items()
    ]


def far_prediction_notes(study: Study, predictions: Predictions) -> list[str]:
    """A straight line follows a mistyped test value as far as it goes, and one such row can ruin a score."""
    if study.outcomes.family.classes:
        return []
    low, high = study.outcomes.values.min(), study.outcomes.values.max()
    beyond = np.maximum(low - predictions.logits, predictions.logits - high)
    count = int((beyond > high - low).sum())
    if not count:
        return []
    farthest, test = int(beyond.argmax()), study.dataset.test
    assert test is not None
    amount = study.dataset.schema.target.amounts(predictions.logits[[farthest]])[0]
    return [
        f"Test rows predicted far beyond every training target: {count:,}. The farthest is row "
        f"{test.row_numbers[farthest]} of {test.name}, at {amount:.6g}. Look there for a far value, "
        "and limit its column with derive."
    ]


def table_notes(study: Study, predictor: Predictor | Blend) -> list[str]:
    tested = [] if study.test is None else missing_value_notes(predictor, study.test, "test")
    empty = [
        f"{feature.term.label} adds nothing, since no word is in min_count rows. "
        "For text without spaces, set characters: 3."
        for member in members_of(predictor)
        for feature in member.predictor.features
        if feature.term.factors[0].is_sparse and not len(feature.states[0].tokens)
    ]
    return [*empty, *missing_value_notes(predictor, study.table, "training"), *tested]


def missing_value_notes(predictor: Predictor | Blend, table: pd.DataFrame, role: str) -> list[str]:
    """The missing numbers and unseen levels of a prepared table."""
    by_member = (_stand_ins(each.predictor, each.prepare(table), role) for each in members_of(predictor))
    return list(dict.fromkeys(text for notes in by_member for text in notes))


def _stand_ins(predictor: Predictor, table: pd.DataFrame, role: str) -> list[str]:
    table = select(table, columns_read(predictor.terms))
    return [*_median_notes(predictor, table, role), *_unseen_level_notes(predictor, table, role)]


def _median_notes(predictor: Predictor, table: pd.DataFrame, role: str) -> list[str]:
    medians = {column: median for each in predictor.features for column, median in each.medians.items()}
    counts = {column: count for column in medians if (count := int(np.isnan(numbers(table[column])).sum()))}
    if len(counts) > MOST_NOTES_ALIKE:
        return [f"Missing {role} cells got the training median: {_by_count(counts)}."]
    return [
        f"{column}: {count:,} missing {role} cell{'s' * (count > 1)} got the training median, "
        f"{medians[column]:.6g}."
        for column, count in counts.items()
    ]


def _unseen_level_notes(predictor: Predictor, table: pd.DataFrame, role: str) -> list[str]:
    effect = "got an average effect" if isinstance(predictor, Linear) else "counted as the rarest levels"
    by_case: dict[str, dict[str, int]] = {}
    for feature in predictor.features:
        if role != "training" and (count := feature.unseen(table)):
            pooled = "a rare or unseen level got that of the rare levels"
            case = pooled if feature.pooled else f"an unseen level {effect}"
            by_case.setdefault(case, {})[feature.term.label] = count
    notes = []
    for case, counts in by_case.items():
        if len(counts) > MOST_NOTES_ALIKE:
            notes.append(f"{role.capitalize()} rows with {case}: {_by_count(counts)}.")
        else:
            notes += [f"{term}: {n:,} {role} row{'s' * (n > 1)} with {case}." for term, n in counts.items()]
    return notes


def _by_count(counts: dict[str, int]) -> str:
    return listed(f"{count:,} in {name}" for name, count in Counter(counts).most_common())
