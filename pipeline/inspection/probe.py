"""Ask a model what it predicts for rows in which one column is changed. Any kind of model can answer."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.columns import pick, stack, take_rows, with_columns
from pipeline.errors import InputError
from pipeline.features.linear import Linear
from pipeline.features.prepare import select
from pipeline.inspection.lineage import Lineage
from pipeline.runs.model import Model

PROBE_ROWS = 1_000  # a mean probability is then right to about a point
SWAPS = 4_000  # for each column that is ranked
RANKED_AT_ONCE = 10  # columns; each call to the model has a fixed cost, and its rows take memory
# Trees predict each changed row from all the columns, so ranking costs the square of their number.
MOST_COLUMNS = 100  # with more, all are first ranked on a few rows, and only the leaders on all of them
FEW_ROWS, ROUGHLY_AT_ONCE, LEADERS = 50, 100, 40


@dataclass(frozen=True)
class Probe:
    """Predictions are the classes' probabilities, or the one amount, along the first axis."""

    model: Model
    table: pd.DataFrame
    weights: Floats

    def part_reading(self, names: Collection[str]) -> tuple[Model, list[str]]:
        """As little of the model as these columns can change, and all the columns that this part reads."""
        whole = self.model.predictor
        if not isinstance(whole, Linear):
            return self.model, list(self.table.columns)
        places = sorted({at for name in names for at in self._terms_by_source[name]})
        reads = (read for at in places for read in whole.features[at].term.reads)
        sources = set(names).union(*(self.lineage[read].sources for read in reads))
        by_step = zip(self.model.steps, self.lineage.step_sources, strict=True)
        steps = [step for step, own in by_step if own <= sources]
        linear = Linear(
            [whole.features[at] for at in places], [whole.weights[at] for at in places], whole.bias, []
        )
        return replace(self.model, steps=steps, predictor=linear), sorted(sources)

    def with_each(self, name: str, values: pd.Series) -> Floats:
        """The predictions with the column set to each value in every row: (outputs, values, rows)."""
        places = np.repeat(np.arange(len(values)), len(self.table))
        return self._with_columns({name: pick(values, places)}, len(values))[:, 0]

    def importances(self) -> dict[str, float]:
        """For each column, how far the prediction moves on average when a row gets another row's value.

        The largest comes first. A column is left out if a step refuses the changed rows, as it may the 31st
        of another month."""
        names, rough = list(self.table.columns), {}
        if len(names) > MOST_COLUMNS:
            few = np.unique(np.linspace(0, len(self.table) - 1, FEW_ROWS).astype(np.intp))
            smaller = Probe(self.model, take_rows(self.table, few), self.weights[few])
            rough = smaller._ranked(names, FEW_ROWS, ROUGHLY_AT_ONCE)
            names = list(rough)[:LEADERS]
        return _largest_first(rough | self._ranked(names, SWAPS, RANKED_AT_ONCE))

    def _ranked(self, names: list[str], swaps: int, at_once: int) -> dict[str, float]:
        found: dict[str, float] = {}
        for start in range(0, len(names), at_once):
            found |= self._importances(names[start : start + at_once], swaps)
        return _largest_first(found)

    def _importances(self, names: list[str], swaps: int) -> dict[str, float]:
        rows = len(self.table)
        copies = -(-swaps // rows)
        donors = np.random.default_rng(0).choice(rows, copies * rows, p=self.weights / self.weights.sum())
        try:
            changed = self._with_columns({name: pick(self.table[name], donors) for name in names}, copies)
        except InputError:
            each = (self._importances([name], swaps) for name in names if len(names) > 1)
            return {name: size for alone in each for name, size in alone.items()}
        moves = np.abs(changed - self.model.expected_at(self._logits)[:, None, None])
        # For classes, this is the probability that passes from some to others.
        distances = moves[0] if len(moves) == 1 else moves.sum(axis=0) / 2
        return dict(
            zip(names, np.average(distances.mean(axis=1), axis=1, weights=self.weights).tolist(), strict=True)
        )

    def _with_columns(self, changes: Mapping[str, pd.Series], copies: int) -> Floats:
        """One change at a time, each to so many copies of the rows: (outputs, changes, copies, rows)."""
        rows, changed = len(self.table), copies * len(self.table)
        every_copy, columns = np.tile(np.arange(rows), copies * len(changes)), {}
        for at, (name, new) in enumerate(changes.items()):
            places = every_copy.copy()  # among the column's old values, and then its new ones
            places[at * changed : (at + 1) * changed] = rows + np.arange(changed)
            columns[name] = pick(stack([self.table[name], new]), places)
        part, sources = self.part_reading(changes)
        unchanged = select(self.table, sources)
        after = part.logits(with_columns(take_rows(unchanged, every_copy), columns))
        before = self._logits if part is self.model else part.logits(unchanged)
        logits = self._logits[..., every_copy] + (after - before[..., every_copy])
        return self.model.expected_at(logits).reshape(-1, len(changes), copies, rows)

    @cached_property
    def _logits(self) -> Floats:
        return self.model.logits(self.table)

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.table.columns, [step for step, _ in self.model.steps], self.model.target.classes)

    @cached_property
    def _terms_by_source(self) -> dict[str, set[int]]:
        """For each column of the table, the places of the terms that it reaches."""
        places = defaultdict(set)
        for at, term in enumerate(self.model.predictor.terms):
            for source in (source for read in term.reads for source in self.lineage[read].sources):
                places[source].add(at)
        return places


def _largest_first(sizes: dict[str, float]) -> dict[str, float]:
    return dict(sorted(sizes.items(), key=lambda pair: -pair[1]))
