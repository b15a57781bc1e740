"""Run the steps in order: on all the training rows, on one fold of them, or on new rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import choose, pick, table_of, take_rows, with_columns
from pipeline.data.names import plain_name, require_name
from pipeline.errors import Faults, InputError, blame, quoted
from pipeline.features.steps import Step, Training
from pipeline.features.steps.filter import Filter
from pipeline.features.steps.step import ColumnStep, Made


class FittedStep(NamedTuple):
    step: Step
    state: Any


class Applied(NamedTuple):
    """A step's work on all the rows."""

    place: int  # in the config's list
    fitted: FittedStep
    inputs: Training  # the columns that it read
    sources: dict[str, str]  # their names in the table
    made: list[str]
    varies: bool  # from fold to fold; if not, the folds reuse its columns


@dataclass(frozen=True)
class Prepared:
    """The tables after some steps, and what it takes to do those steps again in a fold."""

    ready: Training
    applied: tuple[Applied, ...] = ()
    varying: frozenset[str] = frozenset()  # the columns that differ from fold to fold
    from_outcomes: frozenset[str] = frozenset()  # those made from other rows' outcomes

    @property
    def fitted(self) -> list[FittedStep]:
        return [applied.fitted for applied in self.applied if not isinstance(applied.fitted.step, Filter)]

    def name_of(self, name: str) -> str:
        """The column that a config means by this name."""
        table, target = self.ready.table, self.ready.target.name
        if name not in table.columns and plain_name(name) == plain_name(target):
            raise InputError(
                f"{quoted(name)} is the target, so a feature made from it would leak the answer. "
                "Remove it, or use target_rate for the outcome of similar rows."
            )
        return require_name(name, table.columns, self.ready.header)

    def then(self, steps: Sequence[Step]) -> "Prepared":
        """A faulty step does not stop the others, so that all their faults are told at once."""
        prepared, faults = self, []
        unmade: set[str] = set()
        for place, entry in enumerate(steps):
            for step in entry.each():
                if unmade.intersection(map(plain_name, step.reads)):
                    unmade.update(map(plain_name, step.makes))
                    continue
                after = prepared._after_filter if isinstance(step, Filter) else prepared._after
                try:
                    with blame("prepare", place, entry.key):
                        prepared = after(step, place)
                except InputError as fault:
                    faults.append(fault)
                    unmade.update(map(plain_name, step.makes))
        if faults:
            raise Faults(faults) if len(faults) > 1 else faults[0]
        return prepared

    def _after(self, step: Step, place: int) -> "Prepared":
        ready = self.ready
        sources = {name: self.name_of(name) for name in step.reads}
        for name in step.makes:
            if plain_name(name) == plain_name(ready.target.name):
                raise InputError(
                    f"{quoted(name)} is the target, which no step may read or change. Choose another name."
                )
        tainted = [name for name, source in sources.items() if source in self.from_outcomes]
        if tainted and (step.learns or step.reads_all_rows) and not step.learns_one_thing:
            raise InputError(
                f"{quoted(tainted[0])} is made from other rows' labels, so {step.key} could hand "
                "each row its own label back. Use target_rate on the wider group instead."
            )
        table, *others = (select(table, step.reads) for table in (ready.table, *ready.others))
        inputs = ready._replace(table=table, others=others, header=[*ready.header, *ready.table.columns])
        state, made = _fit(step, inputs, sources)
        table, *others = map(with_columns, (ready.table, *ready.others), made)

        names = list(made[0])
        varies = step.learns or not self.varying.isdisjoint(sources.values())
        from_outcomes = bool(tainted) or step.reads_labels
        return replace(
            self,
            ready=ready._replace(table=table, others=others),
            applied=(*self.applied, Applied(place, FittedStep(step, state), inputs, sources, names, varies)),
            varying=self.varying.union(names) if varies else self.varying.difference(names),
            from_outcomes=self.from_outcomes.union(names)
            if from_outcomes
            else self.from_outcomes.difference(names),
        )

    def _after_filter(self, step: Any, place: int) -> "Prepared":
        target = plain_name(self.ready.target.name)
        sources = {name: self.name_of(name) for name in step.reads if plain_name(name) != target}
        inputs = self.ready._replace(table=select(self.ready.table, sources), others=[])
        applied = Applied(place, FittedStep(step, None), inputs, sources, [], varies=True)
        ready = self.ready._replace(included=step.passing(inputs))
        return replace(self, ready=ready, applied=(*self.applied, applied))

    def fold(self, train: Ints, validation: Ints, columns: Iterable[str]) -> tuple[Training, pd.DataFrame]:
        """These columns of both sets of rows, from steps that learned from the training rows alone."""
        outcomes = self.ready.outcomes.take(train)
        reads_test = any(applied.varies and applied.fitted.step.reads_all_rows for applied in self.applied)
        refitted: list[Made] = [{}, {}, *({} for _ in self.ready.others if reads_test)]

        included = None

        def split(whole: Training, sources: dict[str, str]) -> Training:
            """The whole tables' rows, but for the columns that this fold has made again."""
            parts = [take_rows(whole.table, train), take_rows(whole.table, validation), *whole.others]
            table, *others = (
                with_columns(part, {name: own[source] for name, source in sources.items() if source in own})
                for part, own in zip(parts, refitted, strict=False)
            )
            return whole._replace(table=table, outcomes=outcomes, others=others, included=included)

        for applied in self.applied:
            if isinstance(applied.fitted.step, Filter):
                with blame("prepare", applied.place):
                    included = applied.fitted.step.passing(split(applied.inputs, applied.sources))
            elif applied.varies:
                with blame("prepare", applied.place):
                    _, made = _fit(
                        applied.fitted.step, split(applied.inputs, applied.sources), applied.sources
                    )
                refitted = [old | new for old, new in zip(refitted, made, strict=True)]
            else:
                refitted = [{name: old[name] for name in old if name not in applied.made} for old in refitted]

        sources = {name: self.name_of(name) for name in columns}
        training = split(self.ready._replace(table=select(self.ready.table, sources), others=[]), sources)
        return training.only_included(), training.others[0]


def prepare(steps: Sequence[Step], training: Training) -> Prepared:
    return Prepared(training).then(steps)


def apply_steps(fitted: Iterable[FittedStep], table: pd.DataFrame) -> pd.DataFrame:
    for step, state in fitted:
        sources = {name: require_name(name, table.columns) for name in step.reads}
        table = with_columns(table, _placed(step, step.apply(state, select(table, step.reads)), sources))
    return table


def select(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """These columns, under the names as the config spells them."""
    names = list(names)
    if names == table.columns.tolist():
        return table
    return table_of({name: table[require_name(name, table.columns)] for name in names}, len(table))


def columns_needed(steps: Sequence[Step], at_the_end: Iterable[str]) -> list[str]:
    """The names that are read before any step makes them, and so must be in the file."""
    needed: list[str] = []
    made: set[str] = set()
    for step in (step for entry in steps for step in entry.each()):
        needed += [name for name in step.reads if name not in made]
        made.update(step.makes)
    return list(dict.fromkeys(needed + [name for name in at_the_end if name not in made]))


def _fit(step: Step, training: Training, sources: dict[str, str]) -> tuple[Any, list[Made]]:
    """The state, and the new columns of the training table and then of each other."""
    included = training.included
    if included is None or not step.learns:
        state, made = step.fit(training)
    else:  # the rows that a filter left out are like new ones
        state, own = step.fit(training.only_included())
        places = np.where(included, np.cumsum(included) - 1, -1)
        as_new = step.apply(state, training.table)
        made = {name: choose(included, pick(own[name], places), as_new[name]) for name in own}
    each = [made, *(step.apply(state, table) for table in training.others)]
    return state, [_placed(step, made, sources) for made in each]


def _placed(step: Step, made: Made, sources: dict[str, str]) -> Made:
    """A result with no name of its own replaces its column, however the config spelled that."""
    if isinstance(step, ColumnStep) and not step.name:
        return {sources[step.column]: made[step.column]}
    return made
