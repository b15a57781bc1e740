"""The step that reads the labels. No row's own label may set its value apart, even through the prior."""

from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from msgspec import Meta

from pipeline.arrays import Floats
from pipeline.data.columns import number_column, numbers
from pipeline.data.names import plain_name
from pipeline.errors import InputError
from pipeline.features.expressions import check_spelling, holds
from pipeline.features.keys import distinct_rows, key_index, look_up
from pipeline.features.steps.group import GroupStep
from pipeline.features.steps.step import Made, Training
from pipeline.options import Name, State, doc

# In a large group, the rate without one row takes just two values, and which one shows that row's label.
# Trees can single out a group of any size, so for them none is small.
SMALL_GROUP = 12
INNER_FOLDS = 5
LARGEST_SHIFT = 0.5  # of a z statistic, which takes 2 to be significant


class Totals(State, frozen=True):
    groups: pd.DataFrame  # for each key: its labelled rows under "", and each new column's sum of outcomes
    priors: dict[str, float]  # by new column


class TargetRate(GroupStep, frozen=True, kw_only=True):
    """How often the others in the row's group are positive: `target_rate: {name: PartyRate, by: Ticket}`.

    A new row gets the rate among all the training rows of its group. A training row gets the rate among
    all the others if the group has at most 12 and the model is linear, else among those outside its own of
    5 inner folds. More than two classes make one column each, `<name>_<class>`. For amounts the rate is
    their mean.
    """

    key, reads_labels = "target_rate", True
    state: ClassVar[Any] = Totals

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

    def could_make(self, name: str) -> bool:
        return super().could_make(name) or plain_name(name).startswith(plain_name(self.name))

    @property
    def learns(self) -> bool:
        return True

    def fit(self, training: Training) -> tuple[Totals, Made]:
        table, family = training.table, training.outcomes.family
        if self.log_odds and not family.classes:
            raise InputError("the target is an amount, whose mean has no log odds. Remove log_odds.")
        check_spelling(self.where or "true", table)
        by = [table[name] for name in dict.fromkeys(self.by)]
        keys, groups = distinct_rows(by)
        has_key = np.logical_and.reduce([key.notna().to_numpy() for key in keys])
        passes = holds(self.where, table).astype(np.float64)
        counts = passes * has_key[groups]
        folds = np.random.default_rng(0).integers(INNER_FOLDS, size=len(table))
        cells, cell_count = groups * INNER_FOLDS + folds, len(has_key) * INNER_FOLDS
        large = (np.bincount(groups, counts) > SMALL_GROUP)[groups] | training.for_trees

        def in_all_and_in_others(values: Floats) -> tuple[Floats, Floats]:
            by_cell = np.bincount(cells, values, cell_count)
            totals = by_cell.reshape(-1, INNER_FOLDS).sum(axis=1)
            return totals, totals[groups] - np.where(large, by_cell[cells], values)

        def outside_each_fold(values: Floats) -> Floats:
            return np.asarray(values.sum() - np.bincount(folds, values, INNER_FOLDS))

        sizes, others = in_all_and_in_others(counts)
        totals, priors, made = {"": sizes}, {}, self._count(others)
        one_prior = self._priors_would_show(others)
        names = [f"{self.name}_{label}" for label in training.target.outputs] or [self.name]
        for name, y in zip(names, np.atleast_2d(training.outcomes.y), strict=True):
            totals[name], others_sums = in_all_and_in_others(counts * y)
            priors[name] = float(_prior((passes * y).sum(), passes.sum(), family.classes))
            own_priors = _prior(outside_each_fold(passes * y), outside_each_fold(passes), family.classes)
            made[name] = self._rate(others_sums, others, priors[name] if one_prior else own_priors[folds])
        return Totals(pd.DataFrame(totals, index=key_index(keys))[has_key], priors), made

    def apply(self, state: Totals, table: pd.DataFrame) -> Made:
        totals = look_up(state.groups, table).fillna(0)
        sizes = numbers(totals[""])
        rates = {
            name: self._rate(numbers(totals[name]), sizes, prior) for name, prior in state.priors.items()
        }
        return self._count(sizes) | rates

    def _priors_would_show(self, others: Floats) -> bool:
        """A prior from the other inner folds is low where the row's own fold is high. Beside real
        differences between groups that is lost. Where hardly any row has others it is all that varies, and
        the model would learn it. Then all the rows get one prior, which tells none from another.

        The priors shift the rate's z statistic by about mean(1 - w) / sqrt(sum(w^2 / others)), where w is
        the part of a row's rate that comes from its group.
        """
        sizes = np.maximum(others, 1)
        from_group = others / (sizes + self.smoothing)
        return bool(np.mean(1 - from_group) > LARGEST_SHIFT * np.sqrt(np.sum(from_group**2 / sizes)))

    def _count(self, sizes: Floats) -> Made:
        return {self.count: number_column(sizes)} if self.count else {}

    def _rate(self, sums: Floats, sizes: Floats, prior: Floats | float) -> pd.Series:
        rates = np.where(
            sizes > 0, (sums + self.smoothing * prior) / np.maximum(sizes + self.smoothing, 1), prior
        )
        if self.log_odds:
            rates = np.clip(rates, 1e-9, 1 - 1e-9)
            rates = np.log(rates / (1 - rates))
        return number_column(rates if self.default is None else np.where(sizes > 0, rates, self.default))


def _prior(sums: Any, rows: Any, classes: int) -> Floats:
    return np.asarray(np.where(rows > 0, sums / np.maximum(rows, 1), 1 / classes if classes else 0))
