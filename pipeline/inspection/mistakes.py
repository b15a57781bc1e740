"""Where the out-of-fold predictions go wrong."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Bools, Floats, Ints
from pipeline.data.columns import table_of
from pipeline.data.names import match_name
from pipeline.data.predictions import Predictions
from pipeline.evaluation.study import Study
from pipeline.features.steps.encode import Encode
from pipeline.inspection.groups import Conditions, higher_rate
from pipeline.inspection.lineage import Lineage
from pipeline.inspection.sample import sample_of
from pipeline.model.outcomes import Outcomes

REVIEWED_ROWS = 20_000
LARGE_ERRORS = 0.2  # an amount counts as wrong if its error is among this share of the largest
NOTABLE = 1.25  # times the error rate of all the rows, for a group to be named


class ErrorGroup(NamedTuple):
    name: str
    rows: float
    errors: float
    definitions: list[str]  # of the made columns in its name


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
        self.conditions = Conditions.of(self.sample.table, self.sample.weights / _group_sizes(self.outcomes))
        self.observed = np.atleast_2d(self.outcomes.y)
        self.expected = np.atleast_2d(self.outcomes.family.mean(self.predictions.logits))

    @cached_property
    def wrong(self) -> Bools:
        if self.outcomes.family.classes:
            return np.asarray(self.predictions.decided != self.outcomes.values)
        errors = np.abs(self.observed - self.expected)[0]
        return np.asarray(errors > np.quantile(errors, 1 - LARGE_ERRORS))

    def tally(self, name: str, members: Bools, columns: Sequence[str] = ()) -> ErrorGroup:
        weights = self.sample.weights[members]
        made = (column for column in columns if column not in self.lineage.raw)
        definitions = [f"{column}: {self.lineage[column].definition}" for column in made]
        return ErrorGroup(name, float(weights.sum()), float(weights @ self.wrong[members]), definitions)

    def error_groups(self) -> tuple[list[ErrorGroup], ErrorGroup, ErrorGroup]:
        """The groups where errors gather; then all of them together, and all the rows."""
        least = NOTABLE * float(np.average(self.wrong, weights=self.sample.weights))
        groups = list(
            self.conditions.standing_out(self.wrong[None].astype(float), partial(higher_rate, least=least))
        )
        everyone = np.ones(len(self.sample.rows), bool)
        together = np.any([~everyone, *(group.members for group in groups)], axis=0)
        tallies = [self.tally(str(group), group.members, group.columns) for group in groups]
        return tallies, self.tally("these groups", together), self.tally("all rows", everyone)


def _group_sizes(outcomes: Outcomes) -> Ints | int:
    """Rows that validation keeps together are not independent, so as evidence they count as one."""
    if outcomes.groups is None:
        return 1
    _, groups, sizes = np.unique(outcomes.groups, return_inverse=True, return_counts=True)
    return np.asarray(sizes[groups])


def worst_rows(predictions: Predictions, study: Study, most: int) -> Ints:
    """The mistakes of largest loss, the worst first."""
    outcomes = study.outcomes
    losses: Floats = outcomes.family.loss(predictions.logits, outcomes.y)
    wrong = np.flatnonzero(predictions.decided != outcomes.values)
    if len(wrong) > most:
        wrong = wrong[np.argpartition(-losses[wrong], most)[:most]]
    return wrong[np.lexsort((wrong, -losses[wrong]))]
