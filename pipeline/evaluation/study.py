"""A config's data, loaded and prepared, and the folds that it is validated on."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.config.columns import check_columns
from pipeline.config.settings import Config
from pipeline.data.columns import kind_of, numbers
from pipeline.data.dataset import Dataset, load
from pipeline.data.unreadable import naming_rows
from pipeline.errors import InputError, blame
from pipeline.evaluation.folds import assign_folds
from pipeline.features.design import Design, build_matrix
from pipeline.features.feature import Block, learn_feature
from pipeline.features.keys import distinct_rows
from pipeline.features.linear import Learned, columns_read, learn_features
from pipeline.features.prepare import Prepared, columns_needed, prepare, select
from pipeline.features.steps import Training
from pipeline.features.terms import Named
from pipeline.model.outcomes import Outcomes
from pipeline.observer import SILENT, Observer


@dataclass(frozen=True)
class Study:
    config: Config
    dataset: Dataset
    prepared: Prepared

    @property
    def table(self) -> pd.DataFrame:
        """The training rows, after the steps."""
        return self.prepared.ready.table

    @property
    def test(self) -> pd.DataFrame | None:
        return next(iter(self.prepared.ready.others), None)

    @property
    def outcomes(self) -> Outcomes:
        return self.prepared.ready.outcomes

    @property
    def rows(self) -> int:
        return len(self.table)

    def design(self) -> Design:
        """The matrix of all the training rows that no filter left out."""
        training = self.prepared.ready.only_included()
        learned = learn_features(self.config.features, training.table, self._fixed)
        return build_matrix(learned, training.outcomes, self.config.model)

    def fold_features(self, train: Ints, validation: Ints) -> tuple[list[Learned], list[Block], Outcomes]:
        """The terms as some rows learn them, their blocks for other rows, and the first rows' outcomes."""
        fixed, terms = self._fixed, self.config.terms
        others = [term for at, term in enumerate(terms) if at not in fixed]
        training, table = self.prepared.fold(train, validation, columns_read(others))
        known = {at: (feature, block.take(train)) for at, (feature, block) in fixed.items()}
        learned = learn_features(self.config.features, training.table, known)
        blocks = [
            fixed[at][1].take(validation) if at in fixed else feature.block(table)
            for at, (feature, _) in enumerate(learned)
        ]
        return learned, blocks, training.outcomes

    @cached_property
    def _fixed(self) -> dict[int, Learned]:
        """The terms that are the same in every fold: plain numbers, with none missing for a median to fill.
        They are most of a wide table's terms, and this spares the folds all work in pandas on them."""
        prepared, fixed = self.prepared, {}
        if prepared.ready.included is not None:
            return {}
        table = select(self.table, columns_read(self.config.features))
        for at, term in enumerate(self.config.terms):
            if isinstance(term, Named) and prepared.name_of(term.column) not in prepared.varying:
                column = table[term.column]
                if kind_of(column) != "text" and not np.isnan(numbers(column)).any():
                    fixed[at] = learn_feature(term, table)
        return fixed

    @cached_property
    def folds(self) -> Ints:
        """Each row's fold in each repeat; no repeats if validation is off."""
        settings, groups = self.config.validation, self.outcomes.groups
        repeats, folds = settings.shape(self.rows)
        units = self.rows if groups is None else len(np.unique(groups))
        if settings.folds is None:
            folds = min(folds, max(units, 2))
        if folds > units:
            with blame("validation", "folds"):
                unit = "rows" if groups is None else "groups"
                raise InputError(f"{folds} folds need as many {unit}, and there are {units}. Use fewer.")
        random = np.random.default_rng(settings.seed)
        assigned = [assign_folds(self.outcomes, folds, random) for _ in range(repeats if folds else 0)]
        return np.array(assigned, np.int16).reshape(len(assigned), self.rows)

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """The training and the validation rows of each fold, repeat after repeat."""
        for assigned in self.folds:
            for fold in range(assigned.max() + 1):
                yield np.flatnonzero(assigned != fold), np.flatnonzero(assigned == fold)

    @cached_property
    def pairing(self) -> str:
        """Two runs can be compared fold by fold if this is the same for both."""
        digest = hashlib.sha256(self.dataset.hashes["train"].encode())
        for part in (self.folds, self.outcomes.values, self.outcomes.weights):
            digest.update(b"" if part is None else part.tobytes())
        return digest.hexdigest()[:16]


def load_data(config: Config, everything: bool = False, observer: Observer = SILENT) -> Dataset:
    group = config.validation.group
    train_only = columns_needed(config.prepare, [group] if group else [])
    return load(config.data, config.metric.task, config.columns, train_only, everything, observer)


def prepare_study(config: Config, dataset: Dataset) -> Study:
    train, others = dataset.train, [dataset.test.table] if dataset.test else []
    training = Training(
        train.table,
        dataset.outcomes,
        dataset.schema.target,
        others,
        train.header,
        decimal=config.data.decimal,
        for_trees=config.model.kind == "trees",
    )
    check_columns(config, train.header)
    with naming_rows(train, dataset.test):
        prepared = prepare(config.prepare, training)
    for place, term in enumerate(config.features):
        with blame("features", place):
            for name in term.reads:
                prepared.name_of(name)
    if config.validation.group:
        with blame("validation", "group"):
            column = prepared.ready.table[prepared.name_of(config.validation.group)]
        outcomes = replace(dataset.outcomes, groups=_groups(column))
        prepared = replace(prepared, ready=prepared.ready._replace(outcomes=outcomes))
    return Study(config, dataset, prepared)


def _groups(column: pd.Series) -> Ints:
    """A row with no value is a group of its own."""
    _, groups = distinct_rows([column], sort=True)
    alone = column.isna().to_numpy()
    return np.where(alone, groups.max() + np.cumsum(alone), groups)
