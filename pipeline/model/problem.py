"""A training set, and the objective that some settings make of it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pipeline import limits
from pipeline.arrays import Floats, Ints
from pipeline.errors import InputError, listed
from pipeline.model.logistic import targets
from pipeline.model.matrix import Matrix, Scaled
from pipeline.model.objective import Objective
from pipeline.model.scaling import learn_scaling
from pipeline.model.settings import Settings


class Labels(NamedTuple):
    """What is known of the training rows besides their features."""

    codes: Ints  # class numbers from 0; of two classes, 1 is the positive one
    classes: int
    counts: Floats | None = None  # row weights: a row of weight 2 counts as two rows
    groups: Ints | None = None  # rows that no fold may part

    def take(self, rows: Ints) -> "Labels":
        counts, groups = (None if part is None else part[rows] for part in (self.counts, self.groups))
        return Labels(self.codes[rows], self.classes, counts, groups)  # type: ignore[arg-type]

    @property
    def total(self) -> float:
        return len(self.codes) if self.counts is None else float(self.counts.sum())

    @staticmethod
    def check_classes(classes: Collection[object], target: str) -> None:
        if len(classes) < 2:
            found = f"only one class, {listed(classes)}" if len(classes) else "no labels"
            raise InputError(f"{target} has {found}. Training needs rows of at least two classes.")
        remedy = "This is a classifier: choose a column of labels, not of amounts."
        limits.refuse_above(limits.CLASSES, len(classes), f"the number of classes in {target}", remedy)


@dataclass(frozen=True)
class Problem:
    X: Matrix
    labels: Labels
    preset: Floats  # each column's scale, or NaN where it is to be learned

    def take(self, rows: Ints) -> "Problem":
        return replace(self, X=self.X.take(rows), labels=self.labels.take(rows))

    def objective(self, settings: Settings, l2: float) -> Objective:
        X, labels = self.X, self.labels
        chosen = working = learn_scaling(settings.scale, X, labels.counts, settings.bias, self.preset)
        if settings.scale != "standard" and settings.solver != "gradient_descent":
            # The optimum is the same in any units, so these solvers work in roughly standard ones,
            # and the chosen scale lives on in the penalty.
            some = Matrix(X.dense[:: max(1, X.rows // 1000)], X.sparse)
            working = learn_scaling("standard", some, None, settings.bias, self.preset)
        ratio = working.with_bias(0.0, chosen.scale / working.scale)
        total = labels.total
        return Objective(
            Scaled(X, working),
            targets(labels.codes, labels.classes),
            np.broadcast_to(1 / total, X.rows) if labels.counts is None else labels.counts / total,
            l2 / total * ratio**2 if l2 else None,
            settings.l1 / total * ratio if settings.l1 else None,
        )
