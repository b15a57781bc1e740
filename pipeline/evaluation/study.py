"""A config's data, loaded and prepared, and the folds that it is judged on."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pipeline.arrays import Ints
from pipeline.config.settings import Config
from pipeline.data.dataset import Dataset, load
from pipeline.data.keys import group_sorted
from pipeline.data.table import Table
from pipeline.errors import InputError, blame
from pipeline.features.prepare import Prepared, columns_needed, prepare
from pipeline.features.scorer import Trained, learn_features, train
from pipeline.features.steps import Training
from pipeline.model.folds import deal
from pipeline.model.problem import Labels
from pipeline.observer import SILENT, Observer


@dataclass(frozen=True)
class Study:
    config: Config
    dataset: Dataset
    prepared: Prepared

    @property
    def table(self) -> Table:
        return self.prepared.ready.table

    @property
    def test(self) -> Table | None:
        return next(iter(self.prepared.ready.others), None)

    @property
    def labels(self) -> Labels:
        return self.prepared.ready.labels

    def train(self) -> Trained:
        return train(learn_features(self.config.features, self.table), self.labels, self.config.model)

    @cached_property
    def folds(self) -> Ints:
        """Each row's fold in each repeat; no repeats if validation is off."""
        settings, labels = self.config.validation, self.labels
        repeats, folds = settings.shape(self.table.rows)
        units = self.table.rows if labels.groups is None else len(np.unique(labels.groups))
        folds = min(folds, max(units, 2)) if settings.folds is None else folds
        if folds > units:
            with blame("validation", "folds"):
                raise InputError(
                    f"{folds} folds need as many {'rows' if labels.groups is None else 'groups'}, "
                    f"and there are {units}. Use fewer."
                )
        random = np.random.default_rng(settings.seed)
        dealt = [deal(labels.codes, folds, random, labels.groups) for _ in range(repeats if folds else 0)]
        return np.array(dealt, np.int16).reshape(len(dealt), self.table.rows)

    @property
    def pairing(self) -> str:
        """Two runs can be compared fold by fold if this is the same for both."""
        digest = hashlib.sha256(self.dataset.hashes["train"].encode())
        for part in (self.folds, self.labels.codes, self.labels.counts):
            digest.update(b"" if part is None else part.tobytes())
        return digest.hexdigest()[:16]


def load_data(config: Config, everything: bool = False, observer: Observer = SILENT) -> Dataset:
    group = config.validation.group
    return load(
        config.data,
        config.columns,
        columns_needed(config.prepare, [group] if group else []),
        everything,
        observer,
    )


def prepare_study(config: Config, dataset: Dataset) -> Study:
    others = [dataset.test.table] if dataset.test else []
    prepared = prepare(
        config.prepare, Training(dataset.train.table, dataset.labels, dataset.schema.classes, others)
    )
    if config.validation.group:
        with blame("validation", "group"):
            column = prepared.ready.table[config.validation.group]
        groups, alone = group_sorted([column])[1], column.missing
        groups[alone] = groups.max() + 1 + np.arange(alone.sum())
        labels = dataset.labels._replace(groups=groups)
        prepared = replace(
            prepared, raw=prepared.raw._replace(labels=labels), ready=prepared.ready._replace(labels=labels)
        )
    return Study(config, dataset, prepared)
