"""Ask a model what it predicts for rows in which one column is changed. Any kind of model can answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.columns import pick, stack, take_rows, with_columns
from pipeline.errors import InputError

PROBE_ROWS = 1_000  # a mean probability is then right to about a point
SWAPS = 4_000  # for each column that is ranked
RANKED_AT_ONCE = 10  # columns; each call to the model has a fixed cost, and its rows take memory
# Each changed row is predicted from all the columns, so ranking costs the square of their number.
MOST_COLUMNS = 100  # with more, all are first ranked on a few rows, and only the leaders on all of them
FEW_ROWS, ROUGHLY_AT_ONCE, LEADERS = 50, 100, 40


@dataclass(frozen=True)
class Probe:
    predict: Callable[[pd.DataFrame], Floats]  # (classes, rows) probabilities, or (1, rows) amounts
    table: pd.DataFrame
    weights: Floats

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
            smaller = Probe(self.predict, take_rows(self.table, few), self.weights[few])
            rough = smaller._ranked(names, FEW_ROWS, ROUGHLY_AT_ONCE)
            names = list(rough)[:LEADERS]
        return _largest_first(rough | self._ranked(names, SWAPS, RANKED_AT_ONCE))

    def _ranked(self, names: list[str], swaps: int, at_once: int) -> dict[str, float]:
        unchanged = self.predict(self.table)
        found: dict[str, float] = {}
        for start in range(0, len(names), at_once):
            found |= self._importances(names[start : start + at_once], unchanged, swaps)
        return _largest_first(found)

    def _importances(self, names: list[str], unchanged: Floats, swaps: int) -> dict[str, float]:
        rows = len(self.table)
        copies = -(-swaps // rows)
        donors = np.random.default_rng(0).choice(rows, copies * rows, p=self.weights / self.weights.sum())
        try:
            changed = self._with_columns({name: pick(self.table[name], donors) for name in names}, copies)
        except InputError:
            each = (self._importances([name], unchanged, swaps) for name in names if len(names) > 1)
            return {name: size for alone in each for name, size in alone.items()}
        moves = np.abs(changed - unchanged[:, None, None])
        distances = (
            moves[0] if len(moves) == 1 else moves.sum(axis=0) / 2
        )  # the probability that changes class
        return dict(
            zip(names, np.average(distances.mean(axis=1), axis=1, weights=self.weights).tolist(), strict=True)
        )

    def _with_columns(self, changes: Mapping[str, pd.Series], copies: int) -> Floats:
        """One change at a time, each to so many copies of the rows: (outputs, changes, copies, rows)."""
        rows = len(self.table)
        tiled = np.tile(np.arange(rows), copies)
        columns = {}
        for name, new in changes.items():
            old = pick(self.table[name], tiled) if len(changes) > 1 else new
            columns[name] = stack([new if changed == name else old for changed in changes])
        table = with_columns(take_rows(self.table, np.tile(tiled, len(changes))), columns)
        return self.predict(table).reshape(-1, len(changes), copies, rows)


def _largest_first(sizes: dict[str, float]) -> dict[str, float]:
    return dict(sorted(sizes.items(), key=lambda pair: -pair[1]))
