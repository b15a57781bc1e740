"""The weights that can be read one at a time, each as the effect of a stated change.

A weight is the effect of its column with every other term held fixed. That means nothing for one piece of a
curve, or for a column that cannot change without another term changing too, so those have no entry here.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.columns import column_of, kind_of, table_of, to_list
from pipeline.data.target import Target
from pipeline.features.feature import Feature
from pipeline.features.linear import Linear
from pipeline.features.terms import Missing, Named
from pipeline.inspection.lineage import Lineage
from pipeline.inspection.wording import amount, power_of_ten, value_text
from pipeline.model.inference import critical_value
from pipeline.runs.contrasts import reference_cell
from pipeline.runs.findings import Findings, odds_ratio
from pipeline.runs.model import Model

MOST_LEVELS = 200  # of one category to consider: the commonest


class Ratio(NamedTuple):
    feature: str
    definition: str  # how the steps made its column, if they did
    change: str  # such as "per 10" or "female, against male"
    of: str | None  # with more than two classes, the one whose odds against the first class change
    effect: float  # on the log odds, or on the amount as it is fitted
    margin: float | None  # how far its 95% interval reaches to each side
    size: float  # how far it moves the rows at large, to rank by

    @property
    def interval(self) -> tuple[float, float] | None:
        return (self.effect - self.margin, self.effect + self.margin) if self.margin else None


class Ratios(NamedTuple):
    target: Target
    shown: list[Ratio]  # in the config's order
    more: int  # smaller ones that there is no room for
    unreadable: list[str]  # the features that have none

    @property
    def multiplies(self) -> bool:
        return bool(self.target.classes) or self.target.log

    @property
    def heading(self) -> str:
        return "odds ratio" if self.target.classes else "factor" if self.multiplies else "change"

    @property
    def meaning(self) -> str:
        name, classes = self.target.name, self.target.classes
        if len(classes) == 2:
            does = f"multiplies the odds of {name} = {classes[1]}"
        elif classes:
            does = f"multiplies the odds of its class against {name} = {classes[0]}"
        else:
            does = f"multiplies {name} + 1" if self.multiplies else f"adds to {name}"
        return f"Each {self.heading} {does}, with the other features held fixed."

    def text(self, effect: float) -> str:
        if not self.multiplies:
            return "+" * (effect > 0) + amount(effect)
        return amount(odds_ratio(effect), 4 if 0 < effect < 0.05 else 3)  # 1.003 is not 1.00

    def interval_text(self, ratio: Ratio) -> str:
        return " to ".join(map(self.text, ratio.interval or ()))


class _Change(NamedTuple):
    text: str
    effects: Floats  # one for each output
    term: str  # the name of its weight
    step: float
    deviation: float  # the standard deviation of its column, in steps


def ratios(model: Model, findings: Findings, most: int) -> Ratios:
    """The `most` that matter most. A model without weights has none."""
    if not isinstance(model.predictor, Linear):
        return Ratios(model.target, [], 0, [])
    reader, unreadable = _Reader(model, model.predictor, findings), []
    found: list[Ratio] = []
    for feature, weights in zip(model.predictor.features, model.predictor.weights, strict=True):
        if reader.is_readable(feature):
            found += reader.ratios_of(feature, weights)
        else:
            unreadable.append(feature.term.label)
    largest = sorted(sorted(range(len(found)), key=lambda at: -found[at].size)[:most])
    return Ratios(model.target, [found[at] for at in largest], len(found) - len(largest), unreadable)


class _Reader:
    def __init__(self, model: Model, linear: Linear, findings: Findings) -> None:
        self.classes, self.features, self.findings = model.target.classes, linear.features, findings
        self.lineage = Lineage(model.columns, [step for step, _ in model.steps], self.classes)
        self.places = {term: at for at, term in enumerate(findings.terms)}
        blank = {name: column_of([None], known.kind) for name, known in model.schema.types.items()}
        self.kinds = {name: kind_of(column) for name, column in model.prepare(table_of(blank, 1)).items()}
        # The columns whose values each feature follows. A `missing` term follows none.
        self.followed = {
            feature: {
                name
                for factor in feature.term.factors
                if not isinstance(factor, Missing)
                for read in factor.columns
                for name in (self.lineage.name_of(read), *self.lineage[read].ancestors)
            }
            for feature in self.features
        }

    def is_readable(self, feature: Feature) -> bool:
        term = feature.term
        elsewhere = set().union(*(names for other, names in self.followed.items() if other is not feature))
        if isinstance(term, Missing):  # a category has a level of its own for missing
            name = self.lineage.name_of(term.column)
            return all(name in other.medians for other in self.features if name in self.followed[other])
        if not isinstance(term, Named) and len(feature.category_columns()) < len(term.factors):
            return False
        for name in map(self.lineage.name_of, term.reads):
            origin = self.lineage[name]
            shares_a_number = any(self.kinds.get(each) == "number" for each in origin.ancestors & elsewhere)
            is_tied_to_it = self.kinds.get(name) == "number" or len(origin.sources) == 1
            if name in elsewhere or (shares_a_number and is_tied_to_it):
                return False
        return True

    def ratios_of(self, feature: Feature, weights: Floats) -> Iterator[Ratio]:
        weights = weights.reshape(-1, feature.cells + 1)
        changes = self._levels(feature, weights) if feature.keys else self._number(feature, weights[:, 0])
        label = " * ".join(feature.term.reads)
        definition = self.lineage[label].definition if len(feature.term.reads) == 1 else ""
        for change in changes:
            several = len(change.effects) > 1
            for output in range(several, len(change.effects)):
                effect = float(change.effects[output] - several * change.effects[0])
                margin = self._margin(change.term, output)
                if effect:
                    of = self.classes[output] if several else None
                    size = abs(effect) * change.deviation
                    yield Ratio(
                        label, definition, change.text, of, effect, margin and margin * change.step, size
                    )

    def _number(self, feature: Feature, weights: Floats) -> Iterator[_Change]:
        (term,), (column,) = feature.names(), feature.term.reads
        deviation, median = self.findings.deviations[self.places[term]], feature.medians.get(column, 0)
        if deviation <= 1e-7 * abs(median):  # the column is constant, but for rounding
            return
        labels, step = self.lineage[column].labels, 1.0
        if isinstance(feature.term, Missing):
            medians = (other.medians[column] for other in self.features if column in other.medians)
            text = f"missing, against {next(map(value_text, medians), 'present')}"
        elif len(labels) == 2:
            low, high = sorted(labels)
            text, step = f"{labels[high]}, against {labels[low]}", float(high - low)
        elif self.kinds.get(self.lineage.name_of(column)) == "flag":
            text = "True, against False"
        else:
            is_indicator = median in (0, 1) and deviation <= 0.5
            step = 1.0 if is_indicator else power_of_ten(2 * deviation)
            text = f"per {amount(step, 1)}"
        yield _Change(text, weights * step, term, step, deviation / step)

    def _levels(self, feature: Feature, weights: Floats) -> Iterator[_Change]:
        terms = feature.cell_names()
        reference = reference_cell(feature, [term in self.places for term in terms])
        shares = np.array(feature.counts) / sum(feature.counts)
        keys = [to_list(key) for key in feature.keys]

        def named(cell: int) -> str:
            if cell == len(keys[0]):
                return "a rare level"
            pairs = zip(feature.category_columns(), keys, strict=True)
            return " & ".join(
                self.lineage[column].labels.get(key[cell], value_text(key[cell])) for column, key in pairs
            )

        for cell in np.sort(np.argsort(-shares, kind="stable")[:MOST_LEVELS]).tolist():
            if cell != reference:
                text, effects = (
                    f"{named(cell)}, against {named(reference)}",
                    weights[:, cell] - weights[:, reference],
                )
                yield _Change(text, effects, terms[cell], 1, math.sqrt(shares[cell] * (1 - shares[cell])))

    def _margin(self, term: str, output: int) -> float | None:
        errors = self.findings.contrast_errors
        error = errors[output][self.places[term]] if errors and term in self.places else None
        return error and error * critical_value(self.findings.degrees_of_freedom)
