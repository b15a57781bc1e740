"""Edits to try: groups that the model is wrong about on average, each with an edit that would mend it."""

from collections.abc import Collection
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.config.write import entry
from pipeline.data.columns import kind_of, levels_of
from pipeline.data.names import match_name
from pipeline.evaluation.leaks import find_leaks
from pipeline.features.terms.plain import Named
from pipeline.inspection.groups import LEVELS, Group, shifted_mean
from pipeline.inspection.mistakes import Review
from pipeline.inspection.wording import MISSING

MOST_SUGGESTIONS = 3
LEAST_EVIDENCE = 4.5  # three standard errors
NEAR = 0.05  # of the mean absolute error


class Suggestion(NamedTuple):
    name: str
    rows: float
    output: int  # the class that `predicted` and `observed` are rates of
    predicted: float
    observed: float
    feature: str  # as YAML
    step: str = ""  # a line of YAML that makes the feature; a spline needs none
    place: str = ""  # in the list of steps: "first" or "last"


def suggestions(review: Review) -> list[Suggestion]:
    """Of many classes, they are about the one whose rows are hardest to tell."""
    output = int(np.argmax((review.observed - review.expected) ** 2 @ review.sample.weights))
    quantities = _quantities(review, output)
    leaks = find_leaks(review.sample.table, review.outcomes)
    usable = review.conditions.only(
        {name for name in review.sample.table.columns if _is_usable(review, name, leaks)}
    )
    names = (f"Group{number}" for number in count(1))
    free_names = (name for name in names if not match_name(name, review.lineage.origins))
    found: dict[str, Suggestion] = {}  # by feature, since one spline serves every band of its column
    for group in usable.standing_out(quantities, shifted_mean):
        # It stood out among the rows that the groups before it left. The edit is for all of its rows.
        weights = usable.weights * group.members
        sums = np.append(weights.sum(), quantities @ weights)
        if shifted_mean(sums, sums) < LEAST_EVIDENCE or _has_the_right_median(review, weights):
            continue
        if _is_band_of_a_line(review, group):
            spline = entry({"spline": group.columns[0]})
            found.setdefault(spline, _suggestion(review, group, output, spline))
        elif place := _place(review, group):
            name = next(free_names)
            step = entry({"derive": {name: _expression(review, group)}})
            found[name] = _suggestion(review, group, output, name)._replace(step=step, place=place)
    return list(found.values())[:MOST_SUGGESTIONS]


def _quantities(review: Review, output: int) -> Floats:
    """What `shifted_mean` sums. The residuals of amounts are scaled to a variance of 1."""
    expected = review.expected[output]
    residuals = review.observed[output] - expected
    if review.outcomes.family.classes:
        return np.array([residuals, residuals**2, expected * (1 - expected)])
    if review.study.dataset.schema.target.median:  # it is right if as many rows lie above as below
        residuals = np.sign(residuals)
    residuals = residuals / (np.sqrt(np.average(residuals**2, weights=review.sample.weights)) or 1)
    return np.array([residuals, residuals**2, np.ones(len(residuals))])


def _has_the_right_median(review: Review, weights: Floats) -> bool:
    """Where many rows share one amount, such as 0, the median is right though most others lie above it."""
    if not review.study.dataset.schema.target.median:
        return False
    residuals = (review.observed - review.expected)[0]
    return bool(
        abs(review.outcomes.family.best_constant(residuals, weights)) < NEAR * np.abs(residuals).mean()
    )


def _is_usable(review: Review, name: str, leaks: Collection[str]) -> bool:
    """Whether a config could read it, and should."""
    dataset = review.study.dataset
    for source in review.lineage[name].sources - set(dataset.schema.types):
        column = dataset.train.table[source]
        in_test = dataset.test.table.get(source) if dataset.test else column
        if source in leaks or in_test is None or kind_of(in_test) != kind_of(column):
            return False
        if kind_of(column) == "text" and _may_be_refused(review.sample.table.get(source)):
            return False
    return True


def _may_be_refused(text: pd.Series | None) -> bool:
    """A column that is not used is text if its type is in doubt. Once used, it would be refused."""
    return text is None or bool(levels_of(text).str.fullmatch(r"[-+\d., ]+").any())


def _is_band_of_a_line(review: Review, group: Group) -> bool:
    """Whether it is a stretch of a number that the model takes as a straight line. The line should then
    bend, and a spline follows a bend better than a step for one band does."""
    (name, band), *others = group.conditions
    config, column = review.study.config, review.sample.table[name]
    if others or band.label == MISSING or config.model.kind == "trees":
        return False
    if kind_of(column) != "number" or column.nunique() <= LEVELS:
        return False
    terms = [term for term in config.terms if name in map(review.lineage.name_of, term.reads)]
    return any(isinstance(term, Named) for term in terms) and not any(term.is_curve for term in terms)


def _place(review: Review, group: Group) -> str | None:
    """Where among the steps its columns have the values that the conditions speak of, if anywhere."""
    raw = [name for name in group.columns if name in review.lineage.raw]
    if raw == group.columns:
        return "first"
    return None if any(review.lineage[name].steps for name in raw) else "last"


def _expression(review: Review, group: Group) -> str:
    tests = {condition.column: str(condition.band.condition) for condition in group.conditions}
    expression = " and ".join(tests.values())
    compared = [name for name, test in tests.items() if not test.startswith("is_missing(")]
    if review.sample.table[compared].isna().any(axis=None):
        return f"coalesce({expression}, false)"
    return expression


def _suggestion(review: Review, group: Group, output: int, feature: str) -> Suggestion:
    weights, target = review.sample.weights * group.members, review.study.dataset.schema.target
    means = np.average([review.expected[output], review.observed[output]], axis=1, weights=weights)
    if target.median:
        means = np.array(
            [target.family.best_constant(each[0], weights) for each in (review.expected, review.observed)]
        )
    predicted, observed = target.amounts(means).tolist()
    shown = 1 if target.positive is not None else output
    return Suggestion(str(group), weights.sum(), shown, predicted, observed, feature)
