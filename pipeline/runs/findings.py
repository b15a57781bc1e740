"""findings.json: what the fit found, and what the user should know of it."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from pipeline.arrays import Floats
from pipeline.config.source import Source
from pipeline.data.table import Table
from pipeline.errors import listed
from pipeline.evaluation.study import Study
from pipeline.features.feature import Feature
from pipeline.features.scorer import Trained
from pipeline.model.inference import Z_95, infer, p_value
from pipeline.options import State

MOST_DUPLICATES = 3


class Example(State, frozen=True):
    row: dict[str, Any]
    probability: float
    label: str


class Findings(State, frozen=True):
    terms: list[str]  # the bias last; reference levels are left out
    classes: list[str]  # those with weights of their own; empty if there are just two
    values: list[list[float]]  # for each class, in the columns' own units
    errors: list[list[float | None]] | None
    start: list[list[float]]
    spreads: list[float]  # roughly how much each term varies, to rank the weights by
    l2: float
    l1: float
    losses: list[float]
    accuracies: list[float] | None
    notes: list[str]
    examples: list[Example] = []

    @property
    def penalty(self) -> str:
        return " and ".join(
            f"{name} = {strength:g}" for name, strength in (("l2", self.l2), ("l1", self.l1)) if strength
        )

    def coefficients(self, most: int | None = None, without: Collection[str] = ()) -> list[dict[str, Any]]:
        """All of them, or the `most` that move the log odds most; in the config's order."""
        sizes = np.abs(self.values) * self.spreads
        sizes[:, [term in without for term in self.terms]] = -1
        chosen = np.sort(np.argsort(-sizes, axis=None, kind="stable")[: (sizes >= 0).sum()][:most])
        return [self._coefficient(*divmod(at, len(self.terms))) for at in chosen.tolist()]

    def _coefficient(self, output: int, at: int) -> dict[str, Any]:
        value, error = self.values[output][at], self.errors[output][at] if self.errors else None
        return {
            "term": self.terms[at],
            **({"class": self.classes[output]} if self.classes else {}),
            "value": value,
            "std_error": error,
            "odds_ratio": odds_ratio(value),
            "low": value - Z_95 * error if error else None,
            "high": value + Z_95 * error if error else None,
            "p_value": p_value(value / error) if error else None,
        }


def odds_ratio(log_odds: float) -> float:
    return math.exp(min(log_odds, 700))


def find_out(source: Source, study: Study, trained: Trained) -> Findings:
    scorer, design, fit = trained
    settings, classes = study.config.model, study.dataset.schema.classes
    places = np.concatenate([own.ravel() for own in design.places])
    order = np.append(places[places >= 0] + settings.bias, np.zeros(int(settings.bias), int))
    names = ["bias"] * settings.bias + design.column_names(scorer.features)
    terms = [names[at] for at in order.tolist()]

    def in_order(bias_first: Floats) -> Any:
        return np.atleast_2d(bias_first)[:, order].tolist()

    def own_units(weights: Floats) -> Any:
        slopes, bias = fit.objective.X.scaling.to_own_units(weights)
        return in_order(fit.objective.X.scaling.with_bias(bias, slopes))

    errors, duplicates = infer(fit, study.labels.total)
    name_of = dict(zip((order - settings.bias).tolist(), terms, strict=True))
    notes = _fit_notes(source, trained, name_of, duplicates)
    for role, table in (("training", study.table), ("test", study.test)):
        notes += [] if table is None else gap_notes(trained.scorer.features, table, role)
    solution = fit.solution
    return Findings(
        terms,
        classes if len(classes) > 2 else [],
        own_units(solution.weights),
        None
        if errors is None
        else [[error if error == error else None for error in row] for row in in_order(errors)],
        own_units(fit.start),
        in_order(_spreads(trained))[0],
        fit.l2,
        settings.l1,
        solution.losses,
        solution.accuracies,
        [*study.dataset.notes, *notes],
    )


def _spreads(trained: Trained) -> Floats:
    """Each column's deviation, in a sample if there are many rows. The bias always ranks first."""
    X = trained.design.problem.X
    some = X.take(slice(None, None, max(1, X.rows // 50_000)))
    share = np.full(some.rows, 1 / some.rows)
    variances = some.squared().transposed_times(share) - some.transposed_times(share) ** 2
    return trained.fit.objective.X.scaling.with_bias(1e100, np.sqrt(np.maximum(variances, 0)))


def average_pushes(trained: Trained) -> list[Floats]:
    means = np.append(
        trained.design.problem.X.transposed_times(np.ascontiguousarray(trained.fit.objective.share)), 0
    )
    pairs = zip(trained.scorer.weights, trained.design.places, strict=True)
    return [
        np.asarray((weights[..., :-1, :] * means[places]).sum(axis=(-2, -1))) for weights, places in pairs
    ]


def _fit_notes(
    source: Source, trained: Trained, name_of: dict[int, str], duplicates: list[list[int]]
) -> list[str]:
    settings, fit, notes = source.config.model, trained.fit, []
    if ignored := [
        key
        for key in settings.ignored
        if source.origin("model", key) or getattr(settings, key) != getattr(type(settings)(), key)
    ]:
        notes.append(f"solver: {settings.solver} does not use {listed(ignored)}.")
    if fit.solution.rate is not None and fit.solution.rate < settings.learning_rate:
        remedy = "Try scale: standard." if settings.scale != "standard" else "Start from that rate."
        notes.append(
            "Steps would have raised the loss, so the learning rate was halved to "
            f"{fit.solution.rate:.3g}. {remedy}"
        )
    if fit.separating:
        names = listed(name_of[column] for column in fit.separating)
        notes.append(
            f"Not converged: the classes are separated by {names}, so no finite weights are best. Set l2: 1."
        )
    elif not fit.converged and settings.solver in ("gradient_descent", "lbfgs"):
        steps = len(fit.solution.losses) - 1
        notes.append(f"{steps} steps stop short of the optimum (loss {fit.optimum:.3f}): try solver: auto")
    elif not fit.converged:
        notes.append("Not converged: the solver stopped short of the optimum. Try a stronger l2.")
    duplicates = [columns for columns in duplicates if _worth_telling(trained, columns)]
    for index, columns in enumerate(duplicates[: MOST_DUPLICATES + 1]):
        if index == MOST_DUPLICATES:
            notes.append(f"{len(duplicates) - index:,} more sets of terms duplicate one another.")
        else:
            names = listed(name_of[column] for column in columns)
            notes.append(
                f"{names} is always 0."
                if len(columns) == 1
                else f"{names} duplicate one another: predictions are sound, but their separate "
                "weights are not."
            )
    return notes


def _worth_telling(trained: Trained, columns: list[int]) -> bool:
    """Under a penalty every level has a weight, so categories add up to the bias, and splines hold lines."""
    if trained.fit.objective.l2 is None and trained.fit.objective.l1 is None:
        return True
    pairs = zip(trained.scorer.features, trained.design.places, strict=True)
    return not any(
        (feature.learned.keys or feature.term.key == "spline") and np.isin(places, columns).any()
        for feature, places in pairs
    )


def gap_notes(features: list[Feature], table: Table, role: str) -> list[str]:
    """The missing numbers and unseen levels that the model had to make do with."""
    notes: dict[object, str] = {}
    for feature in features:
        for column, (median, count) in feature.gaps(table).items():
            notes[column] = (
                f"{column}: {count:,} missing {role} cell{'s' * (count > 1)} got the training "
                f"median, {median:.6g}."
            )
        if role != "training" and (count := feature.unseen(table)):
            effect = "that of the rare levels" if feature.pooled else "an average effect"
            notes[feature.term.label, "unseen"] = (
                f"{feature.term.label}: {count:,} {role} row{'s' * (count > 1)} with "
                f"{'a rare or' if feature.pooled else 'an'} unseen level got {effect}."
            )
    return list(notes.values())
