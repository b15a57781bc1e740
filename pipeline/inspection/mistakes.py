"""Where the out-of-fold predictions go wrong, and the edits that this suggests."""

from collections.abc import Collection
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Bools, Floats, Ints
from pipeline.config.write import entry
from pipeline.data.columns import kind_of, levels_of, table_of
from pipeline.data.names import match_name
from pipeline.data.predictions import Predictions
from pipeline.evaluation.leaks import find_leaks
from pipeline.evaluation.study import Study
from pipeline.features.steps.encode import Encode
from pipeline.inspection.groups import Conditions, Group, higher_rate, shifted_mean
from pipeline.inspection.lineage import Lineage
from pipeline.inspection.sample import sample_of

REVIEWED_ROWS = 20_000
LARGE_ERRORS = 0.2  # an amount counts as wrong if its error is among this share of the largest
NOTABLE = 1.25  # times the error rate of all the rows, for a group to be named
MOST_SUGGESTIONS = 3


class ErrorGroup(NamedTuple):
    name: str
    rows: float
    errors: float


class Suggestion(NamedTuple):
    """A group that the model is wrong about on average, and the edit that gives it a weight of its own."""

    name: str
    rows: float
    output: int  # the class that `predicted` and `observed` are rates of
    predicted: float
    observed: float
    step: str  # a line of YAML
    place: str  # in the list of steps: "first" or "last"
    feature: str


class Review:
    """It looks at the raw columns, used or not, and at those that the steps add without reading outcomes."""

    def __init__(self, study: Study, predictions: Predictions) -> None:
        self.study, raw = study, study.dataset.train.table
        steps = [step for step, _ in study.prepared.fitted]
        self.lineage = Lineage(raw.columns, steps, study.dataset.schema.target.classes)
        data = study.config.data
        special = {match_name(name, raw.columns) for name in (data.id, data.weight) if name}
        added = [
            name
            for name in study.table.columns
            if name not in raw.columns
            and name not in study.prepared.from_outcomes
            and not any(isinstance(step, Encode) for step in self.lineage[name].steps)
        ]
        columns = {name: raw[name] for name in raw.columns if name not in special}
        columns |= {name: study.table[name] for name in added}
        self.sample = sample_of(table_of(columns, len(raw)), study.outcomes.weights, REVIEWED_ROWS)
        self.outcomes, self.predictions = (
            study.outcomes.take(self.sample.rows),
            predictions.take(self.sample.rows),
        )
        self.conditions = Conditions.of(self.sample.table, self.sample.weights)
        self.observed = np.atleast_2d(self.outcomes.y)
        self.expected = np.atleast_2d(self.outcomes.family.mean(self.predictions.logits))

    @cached_property
    def wrong(self) -> Bools:
        if self.outcomes.family.classes:
            return np.asarray(self.predictions.decided != self.outcomes.values)
        errors = np.abs(self.observed - self.expected)[0]
        return np.asarray(errors > np.quantile(errors, 1 - LARGE_ERRORS))

    def tally(self, name: str, members: Bools) -> ErrorGroup:
        weights = self.sample.weights[members]
        return ErrorGroup(name, float(weights.sum()), float(weights @ self.wrong[members]))

    def error_groups(self) -> tuple[list[ErrorGroup], ErrorGroup, ErrorGroup]:
        """The groups where errors gather; then all of them together, and all the rows."""
        least = NOTABLE * float(np.average(self.wrong, weights=self.sample.weights))
        groups = list(
            self.conditions.standing_out(self.wrong[None].astype(float), partial(higher_rate, least=least))
        )
        everyone = np.ones(len(self.sample.rows), bool)
        together = np.any([~everyone, *(group.members for group in groups)], axis=0)
        tallies = [self.tally(str(group), group.members) for group in groups]
        return tallies, self.tally("these groups", together), self.tally("all rows", everyone)

    def suggestions(self) -> list[Suggestion]:
        """Of many classes, they are about the one whose rows are hardest to tell."""
        residuals, weights = self.observed - self.expected, self.sample.weights
        output = int(np.argmax(residuals**2 @ weights))
        residual, expected = residuals[output], self.expected[output]
        unit = 1 if self.outcomes.family.classes else np.sqrt(np.average(residual**2, weights=weights)) or 1
        variance = expected * (1 - expected) if self.outcomes.family.classes else np.ones(len(expected))
        quantities = np.array([residual / unit, (residual / unit) ** 2, variance])
        leaks = find_leaks(self.sample.table, self.outcomes)
        usable = self.conditions.only(
            {name for name in self.sample.table.columns if self._is_usable(name, leaks)}
        )
        found: list[Suggestion] = []
        for group in usable.standing_out(quantities, shifted_mean):
            if place := self._place(group):
                found.append(self._suggestion(group, output, place, [each.feature for each in found]))
        return found[:MOST_SUGGESTIONS]

    def _is_usable(self, name: str, leaks: Collection[str]) -> bool:
        """Whether a config could read it. Unused text that holds numbers has its type in doubt."""
        dataset = self.study.dataset
        for source in self.lineage[name].sources - set(dataset.schema.types):
            column = dataset.train.table[source]
            in_test = dataset.test.table.get(source) if dataset.test else column
            if source in leaks or in_test is None or kind_of(in_test) != kind_of(column):
                return False
            if kind_of(column) == "text" and _holds_numbers(self.sample.table.get(source)):
                return False
        return True

    def _place(self, group: Group) -> str | None:
        """Where among the steps its columns have the values that the conditions speak of, if anywhere."""
        names = [condition.column for condition in group.conditions]
        raw = [name for name in names if name in self.lineage.raw]
        if raw == names:
            return "first"
        return None if any(self.lineage[name].steps for name in raw) else "last"

    def _suggestion(self, group: Group, output: int, place: str, taken: list[str]) -> Suggestion:
        names = (f"Group{number}" for number in range(1, 1000))
        feature = next(name for name in names if not match_name(name, [*self.lineage.origins, *taken]))
        expression = " and ".join(str(condition.band.condition) for condition in group.conditions)
        compared = [
            each.column for each in group.conditions if not str(each.band.condition).startswith("is_missing(")
        ]
        if self.sample.table[compared].isna().any(axis=None):
            expression = f"coalesce({expression}, false)"
        weights, target = self.sample.weights * group.members, self.study.dataset.schema.target
        predicted, observed = (
            np.average(each[output], weights=weights) for each in (self.expected, self.observed)
        )
        if not target.classes:
            predicted, observed = target.decode(np.array([predicted, observed]))
        step = entry({"derive": {feature: expression}})
        shown = 1 if len(target.classes) == 2 else output
        return Suggestion(
            str(group), weights.sum(), shown, float(predicted), float(observed), step, place, feature
        )


def _holds_numbers(text: pd.Series | None) -> bool:
    return text is None or bool(levels_of(text).str.fullmatch(r"[-+\d., ]+").any())


def worst_rows(predictions: Predictions, study: Study, most: int) -> Ints:
    """The mistakes of largest loss, the worst first."""
    outcomes = study.outcomes
    losses: Floats = outcomes.family.loss(predictions.logits, outcomes.y)
    wrong = np.flatnonzero(predictions.decided != outcomes.values)
    if len(wrong) > most:
        wrong = wrong[np.argpartition(-losses[wrong], most)[:most]]
    return wrong[np.lexsort((wrong, -losses[wrong]))]
