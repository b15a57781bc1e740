"""findings.json: what the fit found, and what the user should know of it."""

import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Floats, choose_rows
from pipeline.config.source import Source
from pipeline.data.columns import take_rows
from pipeline.evaluation.study import Study
from pipeline.features.design import Design
from pipeline.features.terms import Term
from pipeline.metrics import METRICS
from pipeline.metrics.metric import mean
from pipeline.model.fit import Coefficients, Fit
from pipeline.model.inference import critical_value, infer, p_value
from pipeline.model.outcomes import Outcomes
from pipeline.options import State
from pipeline.runs.contrasts import contrast_errors
from pipeline.runs.examples import Example, score_examples
from pipeline.runs.model import Model
from pipeline.runs.notes import (
    duplicate_notes,
    far_value_notes,
    filter_notes,
    leak_notes,
    solver_notes,
    table_notes,
)
from pipeline.runs.record import FORMAT, TrainScores

SAMPLE_ROWS = 50_000  # enough to rank the terms by, or for a training score
CHECKED_TERMS = 20  # for leaks


class Findings(State, frozen=True):
    format: int
    terms: list[str]  # the bias last; reference levels are left out
    classes: list[str]  # those with weights of their own; empty if there are just two
    values: list[list[float]]  # for each class, in the columns' own units
    errors: list[list[float | None]] | None
    start: list[list[float]]
    deviations: list[float]  # each term's standard deviation, to rank the weights by
    l2: float | None  # None unless the model is linear, as the lists above are then empty
    l1: float
    losses: list[float]
    accuracies: list[float] | None
    notes: list[str]
    examples: list[Example] = []
    contrast_errors: list[list[float | None]] | None = None  # like `errors`, but see contrasts.py
    degrees_of_freedom: float | None = None  # for amounts, whose intervals use Student's t
    rule: str | None = None  # the decision rule, unless it is the likeliest class
    amounts: bool = False  # then a weight is no log odds

    @property
    def penalty(self) -> str:
        return " and ".join(
            f"{name} = {strength:g}" for name, strength in (("l2", self.l2), ("l1", self.l1)) if strength
        )

    def coefficients(self, most: int | None = None, without: Collection[str] = ()) -> list[dict[str, Any]]:
        """All of them, or the `most` that move the log odds most; in the config's order."""
        sizes = np.abs(self.values) * self.deviations
        sizes[:, [term in without for term in self.terms]] = -1
        chosen = np.sort(np.argsort(-sizes, axis=None, kind="stable")[: (sizes >= 0).sum()][:most])
        return [self._coefficient(*divmod(at, len(self.terms))) for at in chosen.tolist()]

    def _coefficient(self, output: int, at: int) -> dict[str, Any]:
        value, error = self.values[output][at], self.errors[output][at] if self.errors else None
        reach = critical_value(self.degrees_of_freedom)
        return {
            "term": self.terms[at],
            **({"class": self.classes[output]} if self.classes else {}),
            "value": value,
            "std_error": error,
            "odds_ratio": None if self.amounts else odds_ratio(value),
            "low": value - reach * error if error else None,
            "high": value + reach * error if error else None,
            "p_value": p_value(value / error, self.degrees_of_freedom) if error else None,
        }


def odds_ratio(log_odds: float) -> float:
    return math.exp(min(log_odds, 700))


class TrainingResult(NamedTuple):
    """How the fit on all the rows went."""

    findings: Findings
    scores: TrainScores
    converged: bool


def find_out(source: Source, study: Study, model: Model, design: Design, fit: Fit) -> TrainingResult:
    settings = study.config.model
    # Each list below has a value for each of the matrix's columns, and then the bias's, at place -1.
    names = [*design.column_names(), "bias"]
    order = [place for own in design.places for place in own.ravel().tolist() if place >= 0]
    order += [-1] * settings.bias

    def in_order(coefficients: Coefficients) -> Any:
        bias = np.asarray(coefficients.bias)[..., None]
        return np.atleast_2d(np.concatenate([coefficients.weights, bias], axis=-1))[:, order].tolist()

    inference, errors = infer(fit, design.problem.outcomes.total), None
    if inference.errors is not None:
        bias_last = np.roll(np.atleast_2d(inference.errors), -settings.bias, axis=-1)[:, order]
        errors = [[None if math.isnan(error) else error for error in row] for row in bias_last.tolist()]
    deviations = _deviations(design)
    notes = [
        *study.dataset.notes,
        *filter_notes(study),
        *leak_notes(study, _strongest_terms(design, np.abs(fit.coefficients.weights) * deviations)),
        *solver_notes(source, fit, names),
        *duplicate_notes(inference.duplicates, design, settings.penalised, names),
        *far_value_notes(fit, names),
        *table_notes(study, model.predictor),
    ]
    findings = Findings(
        format=FORMAT,
        terms=[names[place] for place in order],
        classes=model.target.outputs,
        values=in_order(fit.coefficients),
        errors=errors,
        start=in_order(fit.start),
        deviations=np.append(deviations, 1e100)[order].tolist(),  # the bias always ranks first
        l2=fit.l2,
        l1=settings.l1,
        losses=fit.losses,
        accuracies=fit.accuracies,
        notes=notes,
        rule=model.rule.describe(model.target),
        amounts=not model.target.classes,
        examples=score_examples(source, model),
        contrast_errors=contrast_errors(inference, design),
        degrees_of_freedom=inference.degrees_of_freedom,
    )
    scores = _train_scores(source, model, fit.first_logits(), fit.logits(), design.problem.outcomes)
    return TrainingResult(findings, scores, fit.converged)


def without_weights(
    source: Source,
    model: Model,
    predict: Callable[[pd.DataFrame], Floats],
    table: pd.DataFrame,
    outcomes: Outcomes,
    notes: list[str],
) -> TrainingResult:
    """For trees and blends. `predict` gives logits for the training `table`. It takes trees about as long
    as training does, so a large table is scored by a sample."""
    rows = choose_rows(len(table), SAMPLE_ROWS)
    logits, outcomes = predict(take_rows(table, rows)), outcomes.take(rows)
    findings = Findings(
        format=FORMAT,
        terms=[],
        classes=[],
        values=[[]],
        errors=None,
        start=[[]],
        deviations=[],
        l2=None,
        l1=0.0,
        losses=[],
        accuracies=None,
        notes=notes,
        rule=model.rule.describe(model.target),
        amounts=not model.target.classes,
        examples=score_examples(source, model),
    )
    constant = outcomes.baseline()[..., None] + np.zeros(logits.shape)
    return TrainingResult(findings, _train_scores(source, model, constant, logits, outcomes), True)


def _train_scores(
    source: Source, model: Model, first_logits: Floats, logits: Floats, outcomes: Outcomes
) -> TrainScores:
    if not model.target.classes:
        loss = source.config.metric.loss
        first, last = (loss.score(model.decide(z), outcomes) for z in (first_logits, logits))
        return TrainScores(first, last, None)
    first, last = (mean(outcomes.family.loss(z, outcomes.y), outcomes) for z in (first_logits, logits))
    return TrainScores(first, last, METRICS["accuracy"].score(model.decide(logits), outcomes))


def _strongest_terms(design: Design, sizes: Floats) -> list[Term]:
    """If the target is among the features, the model has found it."""
    by_column = np.append(np.atleast_2d(sizes).max(axis=0), 0)
    strongest = np.argsort([-by_column[places].sum() for places in design.places], kind="stable")
    return [design.features[at].term for at in np.sort(strongest[:CHECKED_TERMS])]


def _deviations(design: Design) -> Floats:
    X = design.problem.X
    some = X.take(slice(None, None, max(1, X.rows // SAMPLE_ROWS)))
    weights = np.full(some.rows, 1 / some.rows)
    variances = some.squared().transposed_times(weights) - some.transposed_times(weights) ** 2
    return np.sqrt(np.maximum(variances, 0))
