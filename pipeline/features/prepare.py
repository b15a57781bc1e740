"""Run the steps in order: on all the training rows, on one fold of them, or on new rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pipeline.arrays import Ints
from pipeline.data.table import Subset, Table, plain_name
from pipeline.errors import InputError, blame, quoted
from pipeline.features.steps import Step, Training
from pipeline.features.steps.step import Made


class FittedStep(NamedTuple):
    step: Step
    state: Any


class Done(NamedTuple):
    """A step's work on all the rows."""

    place: int  # in the config's list
    fitted: FittedStep
    made: list[Made]  # for the training table, then for each of the others
    varies: bool  # from fold to fold; if not, folds reuse `made`


@dataclass(frozen=True)
class Prepared:
    raw: Training
    ready: Training
    done: tuple[Done, ...] = ()
    varying: frozenset[str] = frozenset()
    from_labels: frozenset[str] = frozenset()

    def then(self, steps: Sequence[Step]) -> "Prepared":
        prepared = self
        for place, entry in enumerate(steps):
            with blame("prepare", place, entry.key):
                for step in entry.each():
                    prepared = prepared._after(step, place)
        return prepared

    def _after(self, step: Step, place: int) -> "Prepared":
        table = self.ready.table
        for name in step.makes:
            if table.target and plain_name(name) == plain_name(table.target):
                raise InputError(
                    f"{quoted(name)} is the target, which no step may read or change. Choose another name."
                )
        state, made = _fit(step, self.ready)
        tainted = [name for name in step.reads if table.name_of(name) in self.from_labels]
        if tainted and step.reads_neighbours:
            raise InputError(
                f"{quoted(tainted[0])} is made from other rows' labels, so grouping it would hand "
                "each row its own label back. Use target_rate on the wider group instead."
            )
        from_labels = (
            self.from_labels.union(made[0])
            if tainted or step.reads_labels
            else self.from_labels.difference(made[0])
        )
        varies = step.learns or any(table.name_of(name) in self.varying for name in step.reads)
        varying = self.varying.union(made[0]) if varies else self.varying.difference(made[0])
        done = Done(place, FittedStep(step, state), made, varies)
        return replace(
            self,
            ready=_extended(self.ready, made),
            done=(*self.done, done),
            varying=varying,
            from_labels=from_labels,
        )

    @property
    def fitted(self) -> list[FittedStep]:
        return [done.fitted for done in self.done]

    def on_rows(self, rows: Ints) -> "Prepared":
        """A copy with just these training rows, small enough to send to another process."""

        def cut(training: Training) -> Training:
            table = training.table.take(rows).only(training.table.columns)
            return Training(
                table,
                training.labels.take(rows),
                training.classes,
                training.others if self._folds_read_test else [],
            )

        done = (
            step._replace(
                made=[
                    {name: column.take(rows) for name, column in step.made[0].items()},
                    *step.made[1:] * self._folds_read_test,
                ]
            )
            for step in self.done
        )
        return replace(self, raw=cut(self.raw), ready=cut(self.ready), done=tuple(done))

    @property
    def _folds_read_test(self) -> bool:
        return any(done.varies and done.fitted.step.reads_all_rows for done in self.done)

    def fold(self, kept: Ints, held: Ints) -> tuple[Training, Table]:
        """The kept and the held-out rows, prepared by steps that learned from the kept ones alone."""
        raw = self.raw
        test = raw.others if self._folds_read_test else []
        fold = Training(
            raw.table.take(kept), raw.labels.take(kept), raw.classes, [raw.table.take(held), *test]
        )
        for done in self.done:
            if done.varies:
                with blame("prepare", done.place):
                    fold = _extended(fold, _fit(done.fitted.step, fold)[1])
            else:
                parts = [
                    {name: Subset(whole, rows) for name, whole in done.made[0].items()}
                    for rows in (kept, held)
                ]
                fold = _extended(fold, [*parts, *done.made[1:]])
        return fold, fold.others[0]


def prepare(steps: Sequence[Step], training: Training) -> Prepared:
    return Prepared(training, training).then(steps)


def apply_steps(fitted: Iterable[FittedStep], table: Table) -> Table:
    for step, state in fitted:
        table = table.with_columns(step.apply(state, table))
    return table


def columns_needed(steps: Sequence[Step], at_the_end: Iterable[str]) -> list[str]:
    """The names that are read before any step makes them, and so must be in the file."""
    needed: list[str] = []
    made: set[str] = set()
    for step in (step for entry in steps for step in entry.each()):
        needed += [name for name in step.reads if name not in made]
        made.update(step.makes)
    return list(dict.fromkeys(needed + [name for name in at_the_end if name not in made]))


def _fit(step: Step, training: Training) -> tuple[Any, list[Made]]:
    state, made = step.fit(training)
    return state, [made, *(step.apply(state, table) for table in training.others)]


def _extended(training: Training, made: Sequence[Any]) -> Training:
    table, *others = (
        old.with_columns(new) for old, new in zip([training.table, *training.others], made, strict=False)
    )
    return training._replace(table=table, others=others)
