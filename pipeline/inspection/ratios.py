"""The weights that can be read one at a time, each as the effect of a stated change.

A weight is the effect of its column with every other term held fixed. That means nothing for one piece of a
curve, or for a column that cannot change without another term changing too, so those have no entry here.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.columns import column_of, kind_of, table_of, to_list
from pipeline.data.target import Target
from pipeline.features.feature import Feature
from pipeline.features.linear import Linear
from pipeline.features.steps.derive import Derive
from pipeline.features.steps.fill import Fill
from pipeline.features.terms import Missing, Named
from pipeline.features.terms.words import Words
from pipeline.inspection.lineage import Lineage, written
from pipeline.inspection.wording import amount, level_text, power_of_ten, value_text
from pipeline.model.inference import critical_value
from pipeline.runs.contrasts import reference_cell
from pipeline.runs.findings import Findings, odds_ratio
from pipeline.runs.model import Model

MOST_LEVELS = 200  # of one category to consider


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
    more: bool  # whether smaller ones are left out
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
    size: Floats  # for each output, how far it moves the rows at large


def ratios(model: Model, findings: Findings, most: int) -> Ratios:
    """The `most` that matter most, with no more than half from one feature. A model of trees has none."""
    if not isinstance(model.predictor, Linear):
        return Ratios(model.target, [], False, [])
    reader, unreadable, total = _Reader(model, model.predictor, findings), [], 0
    found: list[Ratio] = []
    for feature, weights in zip(model.predictor.features, model.predictor.weights, strict=True):
        if reader.is_readable(feature):
            own = list(reader.ratios_of(feature, weights))
            found += _largest(own, most // 2)
            total += len(own)
        elif not isinstance(feature.term, Words):
            unreadable.append(feature.term.label)
    shown = _largest(found, most)
    return Ratios(model.target, shown, total > len(shown), unreadable)


def _largest(found: list[Ratio], most: int) -> list[Ratio]:
    """In their own order."""
    return [found[at] for at in sorted(sorted(range(len(found)), key=lambda at: -found[at].size)[:most])]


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
        self.followers = Counter(name for names in self.followed.values() for name in names)

    def is_readable(self, feature: Feature) -> bool:
        term = feature.term
        shared = {name for name in self.followed[feature] if self.followers[name] > 1}
        if isinstance(term, Missing):  # a category has a level of its own for missing
            name = self.lineage.name_of(term.column)
            return all(name in other.medians for other in self.features if name in self.followed[other])
        if not isinstance(term, Named) and len(feature.keys) < len(term.factors):
            return False
        for name in map(self.lineage.name_of, term.reads):
            origin = self.lineage[name]
            shares_a_number = any(self.kinds.get(each) == "number" for each in origin.ancestors & shared)
            is_tied_to_it = self.kinds.get(name) == "number" or len(origin.sources) == 1
            if name in shared or (shares_a_number and is_tied_to_it):
                return False
        return True

    def ratios_of(self, feature: Feature, weights: Floats) -> Iterator[Ratio]:
        weights = weights.reshape(-1, feature.cells + 1)[:, :-1]  # the last is for an unseen level
        several = len(weights) > 1
        weights = weights[1:] - weights[0] if several else weights
        changes = self._levels(feature, weights) if feature.keys else self._number(feature, weights[:, 0])
        label = " * ".join(feature.term.reads)
        definition = self.lineage[label].definition if len(feature.term.reads) == 1 else ""
        for change in changes:
            for output, (effect, size) in enumerate(
                zip(change.effects.tolist(), change.size, strict=True), several
            ):
                if effect:
                    of, margin = self.classes[output] if several else None, self._margin(change, output)
                    yield Ratio(label, definition, change.text, of, effect, margin, size)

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
            text = f"per {amount(step, 1)}{self._if_replaced(column)}"
        yield _Change(text, weights * step, term, step, np.abs(weights) * deviation)

    def _if_replaced(self, column: str) -> str:
        """A column that keeps its name, and is now its log or a code, must not be read in its old units."""
        steps = [step for step in self.lineage[column].steps if not isinstance(step, Fill)]
        if not steps or self.lineage.name_of(column) not in self.lineage.raw:
            return ""
        is_one_formula = len(steps) == 1 and isinstance(steps[0], Derive)
        return f" of {written(steps[0])}" if is_one_formula else " after the steps"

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
                self.lineage[column].labels.get(key[cell], level_text(key[cell])) for column, key in pairs
            )

        # A level matters by its distance from the mean row, whichever level happens to be the reference.
        sizes = np.abs(weights - (weights @ shares)[:, None]) * np.sqrt(shares / np.maximum(1 - shares, 1e-9))
        for cell in np.sort(np.argsort(-sizes.max(axis=0), kind="stable")[:MOST_LEVELS]).tolist():
            if cell != reference:
                effects = weights[:, cell] - weights[:, reference]
                yield _Change(
                    f"{named(cell)}, against {named(reference)}", effects, terms[cell], 1, sizes[:, cell]
                )

    def _margin(self, change: _Change, output: int) -> float | None:
        errors = self.findings.contrast_errors
        error = errors[output][self.places[change.term]] if errors and change.term in self.places else None
        return error and error * change.step * critical_value(self.findings.degrees_of_freedom)
