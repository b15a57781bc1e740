"""From logits to a label, by the rule that suits the metric."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.predictions import Predictions
from pipeline.data.target import Target
from pipeline.errors import listed
from pipeline.metrics.labels import confusion
from pipeline.metrics.metric import Metric, OfConfusion
from pipeline.model.family import Family
from pipeline.model.outcomes import Outcomes
from pipeline.options import State

CANDIDATES = 100  # quantiles of each class's scores, as places for a cut
ROUNDS = 10  # of moving each cut in turn; a few are enough for them to settle
POWERS = np.linspace(0, 1.5, 16)  # of the class shares: 0 keeps the probabilities, 1 evens the classes out


class Rule(State, frozen=True):
    """Of two classes, the positive one from a threshold up. Of more, the likeliest, after any offsets to
    their logits; or, if they are ordered, the expected class, rounded at the cuts."""

    threshold: float = 0.5
    offsets: list[float] = []
    cuts: list[float] = []

    def apply(self, family: Family, logits: Floats) -> Predictions:
        if not family.classes:
            return Predictions(family, logits, logits)
        if self.cuts:
            decided = np.searchsorted(self.cuts, _expected_class(family, logits), "right")
        elif family.outputs == 1:
            decided = family.likeliest(logits - family.link(np.array(self.threshold)))
        else:
            decided = family.likeliest(logits + np.array(self.offsets or [0.0])[:, None])
        return Predictions(family, logits, decided.astype(np.int8))

    def describe(self, target: Target) -> str | None:
        """None for the plain rule: the likeliest class."""
        if self.cuts:
            rises = zip(target.classes[1:], self.cuts, strict=True)
            steps = listed((f"{label} from {cut:.2f}" for label, cut in rises), 20)
            return f"by the expected class, counted from 0: {target.classes[0]}, then {steps}"
        if any(self.offsets):
            factors = np.exp(np.array(self.offsets) - min(self.offsets))
            pairs = zip(target.classes, factors, strict=True)
            each = listed(f"{label} by {factor:.3g}" for label, factor in pairs)
            return f"the likeliest class, after multiplying the probabilities: {each}"
        if self.threshold != 0.5:
            return f"{target.name} = {target.positive} from a probability of {self.threshold:.3g}"
        return None


def learn_rule(metric: Metric, logits: Floats, outcomes: Outcomes) -> Rule:
    """The rule that scores best on these rows. A metric of probabilities needs none."""
    score, family = metric.of_confusion, outcomes.family
    if score is None:
        return Rule()
    if family.outputs == 1:
        (cut,) = _best_cuts(score, logits, outcomes, [0.0])
        return Rule(threshold=float(np.clip(family.mean(np.array(cut)), 1e-12, 1 - 1e-12)))
    if metric.ordered:
        halfway = [rank + 0.5 for rank in range(family.classes - 1)]
        return Rule(cuts=_best_cuts(score, _expected_class(family, logits), outcomes, halfway))
    # One number is tuned, since an offset for each class would follow the noise of the rare ones.
    log_shares = np.log(
        np.maximum(np.average(outcomes.y, axis=-1, weights=outcomes.weights), 1 / outcomes.total / 2)
    )
    rules = [Rule(offsets=(-power * log_shares).tolist()) for power in POWERS]
    return max(rules, key=lambda rule: float(score(confusion(rule.apply(family, logits), outcomes))))


def _expected_class(family: Family, logits: Floats) -> Floats:
    return np.asarray(np.arange(family.classes) @ family.probabilities(logits))


def _best_cuts(score: OfConfusion, values: Floats, outcomes: Outcomes, start: list[float]) -> list[float]:
    """Rising cuts that turn the values into classes. Each in turn moves to its best place, if that gains."""
    classes = outcomes.family.classes
    places = np.unique(np.concatenate([start, _candidates(values, outcomes)]))
    # below[k, c]: the rows of class c whose value is below place k. The last has them all.
    cells = np.searchsorted(places, values, "right") * classes + outcomes.values
    below = (
        np.bincount(cells, outcomes.weights, (len(places) + 1) * classes).reshape(-1, classes).cumsum(axis=0)
    )
    chosen = np.searchsorted(places, start)
    for _ in range(ROUNDS):
        before = chosen.copy()
        for cut in range(len(chosen)):
            lowest = chosen[cut - 1] if cut else 0
            highest = chosen[cut + 1] if cut + 1 < len(chosen) else len(places) - 1
            options = np.tile(np.append(chosen, len(places)), (highest - lowest + 1, 1))
            options[:, cut] = np.arange(lowest, highest + 1)
            counts = np.diff(below[options], axis=1, prepend=0).swapaxes(1, 2)
            scores = score(counts.astype(np.float64))
            if scores.max() > scores[chosen[cut] - lowest]:
                chosen[cut] = lowest + scores.argmax()
        if (chosen == before).all():
            break
    return list(places[chosen].tolist())


def _candidates(values: Floats, outcomes: Outcomes) -> Floats:
    """Halfway between neighbouring values, so that rounding never moves a row across a cut."""
    distinct = np.unique(values)
    between = np.append(distinct[0] - 1, (distinct[:-1] + distinct[1:]) / 2)
    shares = np.linspace(0, 1, CANDIDATES)
    some = [np.quantile(values[outcomes.values == label], shares) for label in np.unique(outcomes.values)]
    return np.asarray(between[np.minimum(np.searchsorted(distinct, np.concatenate(some)), len(distinct) - 1)])
