"""The one step that reads the labels. No row's own label may reach its value, not even through the prior."""

from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from pipeline.arrays import Floats
from pipeline.data.column import Column
from pipeline.data.keys import Keys, any_missing, find, group
from pipeline.data.table import Table
from pipeline.errors import InputError
from pipeline.features.expressions import check_spelling, holds
from pipeline.features.steps.group import GroupStep
from pipeline.features.steps.step import Made, Training
from pipeline.model.logistic import targets
from pipeline.options import Name, State, doc

# In a large group, the rate without one row takes just two values, and which one shows that row's label.
SMALL_GROUP = 12
INNER_FOLDS = 5


class Tally(State, frozen=True):
    keys: Keys
    sizes: Column
    hits: dict[str, Column]  # by new column: the rows of its class in each group
    priors: list[float]


class TargetRate(GroupStep, frozen=True, kw_only=True):
    """How often the others in the row's group are positive: `target_rate: {name: PartyRate, by: Ticket}`.

    A new row gets the rate among all the training rows of its group. A training row gets the rate among
    all the others if the group has at most 12, else among those outside its own of 5 inner folds.
    More than two classes make one column each, `<name>_<class>`.
    """

    key, reads_labels = "target_rate", True
    state: ClassVar[Any] = Tally

    smoothing: Annotated[
        float, Meta(ge=0, le=1e12), doc("Add so many imagined rows at the overall rate.")
    ] = 0.0
    default: Annotated[
        float | None, doc("The value where the group has no labelled others. Default: the overall rate.")
    ] = None
    count: Annotated[Name | None, doc("A new column for the number of labelled others.")] = None
    log_odds: Annotated[bool, doc("Give the rate as log odds, the model's own scale. Needs smoothing.")] = (
        False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.log_odds and not self.smoothing:
            raise InputError("a rate of 0 or 1 has no log odds. Add smoothing, such as 5.")

    @property
    def makes(self) -> list[str]:
        return [self.name, *filter(None, [self.count])]

    @property
    def learns(self) -> bool:
        return True

    def fit(self, training: Training) -> tuple[Tally, Made]:
        table, classes = training.table, training.classes
        check_spelling(self.where or "true", table)
        by = table.select(self.by)
        keys, groups = group(by)
        passes = holds(self.where, table).astype(np.float64)
        counts = passes * ~any_missing(by)
        folds = np.random.default_rng(0).integers(INNER_FOLDS, size=table.rows)
        cells, cell_count = groups * INNER_FOLDS + folds, len(keys[0]) * INNER_FOLDS
        large = (np.bincount(groups, counts) > SMALL_GROUP)[groups]

        def in_all_and_in_others(values: Floats) -> tuple[Floats, Floats]:
            by_cell = np.bincount(cells, values, cell_count)
            totals = by_cell.reshape(-1, INNER_FOLDS).sum(axis=1)
            return totals, totals[groups] - np.where(large, by_cell[cells], values)

        def outside_each_fold(values: Floats) -> Floats:
            return np.asarray(values.sum() - np.bincount(folds, values, INNER_FOLDS))

        sizes, others = in_all_and_in_others(counts)
        state, made = Tally(keys, Column.number(sizes), {}, []), self._count(others)
        names = [self.name] if len(classes) == 2 else [f"{self.name}_{label}" for label in classes]
        for name, y in zip(names, np.atleast_2d(targets(training.labels.codes, len(classes))), strict=True):
            hits, others_hits = in_all_and_in_others(counts * y)
            priors = _prior(outside_each_fold(passes * y), outside_each_fold(passes), len(classes))
            made[name] = self._rate(others_hits, others, priors[folds])
            state.hits[name] = Column.number(hits)
            state.priors.append(float(_prior((passes * y).sum(), passes.sum(), len(classes))))
        return state, made

    def apply(self, state: Tally, table: Table) -> Made:
        groups = find(state.keys, table.select(self.by))
        sizes = np.append(state.sizes.values, 0)[groups]
        made = self._count(sizes)
        for (name, hits), prior in zip(state.hits.items(), state.priors, strict=True):
            made[name] = self._rate(np.append(hits.values, 0)[groups], sizes, prior)
        return made

    def _count(self, sizes: Floats) -> Made:
        return {self.count: Column.number(sizes)} if self.count else {}

    def _rate(self, hits: Floats, sizes: Floats, prior: Floats | float) -> Column:
        rates = np.where(
            sizes > 0, (hits + self.smoothing * prior) / np.maximum(sizes + self.smoothing, 1), prior
        )
        if self.log_odds:
            rates = np.clip(rates, 1e-9, 1 - 1e-9)
            rates = np.log(rates / (1 - rates))
        return Column.number(rates if self.default is None else np.where(sizes > 0, rates, self.default))


def _prior(hits: Any, rows: Any, classes: int) -> Floats:
    return np.asarray(np.where(rows > 0, hits / np.maximum(rows, 1), 1 / classes))
