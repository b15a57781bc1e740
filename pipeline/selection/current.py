"""The model so far, and what adding or dropping a term would do to its evidence.

Gains are in log evidence: the fall in summed log loss, less a charge for each weight that has to be
learned. They treat the loss as a parabola about the current fit, so no candidate needs a fit of its own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.features.design import build_matrix
from pipeline.features.feature import Block, Feature
from pipeline.features.terms import Term
from pipeline.model.evidence import FIRST_PENALTY, GroupedProblem, Posterior, free_outputs, maximise_evidence
from pipeline.model.outcomes import Outcomes
from pipeline.model.penalty import grouped_problem
from pipeline.model.settings import Settings
from pipeline.parallel import parallel_map

PENALTIES = 10 ** np.arange(-1, 4.6, 0.5)  # a candidate is scored at the best of these
COLD_ROUNDS, WARM_ROUNDS = 3, 1  # of the evidence's update; a guide needs fewer than a final fit


class Start(NamedTuple):
    """A guess at a term's fit. Both are shaped (..., cells, width), and may be narrower than the term."""

    weights: Floats
    penalties: Floats


@dataclass(frozen=True)
class Current:
    places: dict[Term, Ints]  # of each term's weights, (cells, width)
    problem: GroupedProblem
    posterior: Posterior

    @cached_property
    def residuals(self) -> Floats:
        """Minus the gradient of each row's loss: (outputs, rows)."""
        problem = self.problem
        errors = problem.row_weights * (problem.y - problem.family.mean(self.posterior.z))
        return np.atleast_2d(errors / self.posterior.dispersion).astype(np.float32)

    @cached_property
    def curvature(self) -> Floats:
        return (self.posterior.curvature.of_rows / self.posterior.dispersion).astype(np.float32)

    @property
    def loss(self) -> float:
        """Summed, in the units of a gain."""
        losses = self.problem.family.loss(self.posterior.z, self.problem.y)
        return float(self.problem.row_weights @ losses / self.posterior.dispersion)

    @property
    def free(self) -> int:
        return free_outputs(self.problem.family)

    def start_of(self, term: Term) -> Start:
        places, posterior = self.places[term], self.posterior
        return Start(posterior.weights[..., places], posterior.penalties[self.problem.groups[places]])

    def used_share(self, term: Term) -> float:
        """Its effective parameters, as a share of its weights."""
        groups = np.unique(self.problem.groups[self.places[term]])
        return float(self.posterior.parameters[groups].sum() / self.free / self.places[term].size)

    def gains(self, squared_gradients: Floats, curvatures: Floats) -> Floats:
        """Of new weights that are independent of each other, at each of PENALTIES along a new first axis."""
        penalties = PENALTIES.reshape(-1, *[1] * curvatures.ndim).astype(curvatures.dtype)
        fall = squared_gradients / (curvatures + penalties)
        return np.asarray((fall - self.free * np.log1p(curvatures / penalties)) / 2)

    def pruned(self, bars: Mapping[Term, float]) -> dict[Term, float]:
        """The terms that gain more than their bar, each with its gain. The worst goes first, and the others
        take up its work, so that of two terms which say the same thing one stays."""
        posterior, inverted = self.posterior, self.posterior.curvature.inverted
        weights = np.atleast_2d(posterior.weights)[:, inverted] / np.sqrt(posterior.dispersion)
        root = posterior.root.astype(np.float64)
        covariance = root.T @ root
        penalties = posterior.penalties[self.problem.groups[inverted]]
        narrow = [term for term, places in self.places.items() if np.isin(places, inverted).all()]
        own = {term: np.searchsorted(inverted, self.places[term].ravel()) for term in narrow}

        # Each term that goes takes a product from the covariance. It is worked out only where it is needed.
        left, right, gone = np.empty_like(covariance), np.empty_like(covariance), 0

        def covariance_of(at: Ints, others: Ints | slice) -> Floats:
            return np.asarray(covariance[at][:, others] - left[:gone, at].T @ right[:gone, others])

        def gain(at: Ints) -> float:
            """How much less likely weights of 0 are after the rows than before them (Savage and Dickey)."""
            block = covariance_of(at, at)
            fall = np.vdot(weights[:, at].T, np.linalg.solve(block, weights[:, at].T))
            return float(fall + self.free * np.linalg.slogdet(block * penalties[at])[1]) / 2

        gains = {term: gain(at) for term, at in own.items()}
        for term in sorted(gains, key=lambda term: gains[term] - bars[term]):
            at = own[term]
            if gains[term] < bars[term] and gain(at) < bars[term] and len(own) > 1:
                rows, new = covariance_of(at, slice(None)), slice(gone, gone + len(at))
                left[new], right[new], gone = rows, np.linalg.solve(rows[:, at], rows), new.stop
                weights = weights - weights[:, at] @ right[new]
                del own[term]
        wide = {term: self._gain_alone(term) for term in self.places if term not in gains}
        kept = {term: gain(at) for term, at in own.items()}
        return kept | {term: gain for term, gain in wide.items() if gain > bars[term] or not own}

    def _gain_alone(self, term: Term) -> float:
        """For a term too wide to invert: as if its weights were independent of all the others."""
        (weights, penalties), posterior = self.start_of(term), self.posterior
        curvatures = posterior.curvature.diagonal[self.places[term]]
        fall = (weights**2 * (curvatures + penalties)).sum() / posterior.dispersion
        return float(fall - self.free * np.log1p(curvatures / penalties).sum()) / 2


def fit_current(
    learned: Sequence[tuple[Feature, Block]],
    outcomes: Outcomes,
    starts: Mapping[Term, Start],
    bias: Floats | None,
) -> Current:
    settings = Settings()
    design = build_matrix(learned, outcomes, settings)
    objective = design.problem.objective(settings, 1.0)
    problem = grouped_problem(design.problem, objective)
    places = {feature.term: own + 1 for feature, own in zip(design.features, design.places, strict=True)}
    weights, penalties = objective.baseline(), np.full(problem.groups.max() + 1, FIRST_PENALTY)
    if bias is not None:
        weights[..., 0] = bias
    for term, start in starts.items():
        own = places[term][:, : start.penalties.shape[-1]]
        weights[..., own], penalties[problem.groups[own]] = start
    rounds = WARM_ROUNDS if starts else COLD_ROUNDS
    return Current(places, problem, maximise_evidence(problem, weights, penalties, rounds))


class ScoreTest:
    """Of one block of new columns, allowing for the change that they would bring to the current weights."""

    def __init__(self, current: Current, columns: Floats) -> None:
        posterior, self.current, self.columns = current.posterior, current, columns
        weighted = columns * current.curvature
        overlap = posterior.curvature.narrow.transposed_times(weighted)
        self.overlap = overlap @ posterior.root.T * np.sqrt(posterior.dispersion)
        curvatures, self.axes = np.linalg.eigh(weighted @ columns.T - self.overlap @ self.overlap.T)
        self.curvatures = curvatures.clip(0)
        # Where the residuals are larger than the model expects, as at outliers, so is the gradient's noise.
        leverage = np.square(centred(columns)).sum(axis=0)
        expected = current.free * current.curvature @ leverage
        self.noise = max(1.0, float(np.square(current.residuals).sum(axis=0) @ leverage / (expected + 1e-9)))

    def best(self, residuals: Floats) -> tuple[float, float]:
        """The gain, and the penalty that gives it."""
        gradients = residuals @ self.columns.T @ self.axes
        gains = self.current.gains((gradients**2).sum(axis=0) / self.noise, self.curvatures).sum(axis=1)
        return float(gains.max()), float(PENALTIES[gains.argmax()])

    def residuals_after(self, residuals: Floats, penalty: float) -> Floats:
        """Once the columns are in the model."""
        posterior = self.current.posterior
        weights = (residuals @ self.columns.T @ self.axes / (self.curvatures + penalty)) @ self.axes.T
        taken_over = weights @ self.overlap @ posterior.root * np.sqrt(posterior.dispersion)
        change = weights.astype(np.float32) @ self.columns
        change -= posterior.curvature.narrow.times(taken_over.astype(np.float32))
        return np.asarray(residuals - self.current.curvature * change)


def choose(
    current: Current, blocks: Sequence[Block], bars: Sequence[float]
) -> Iterator[tuple[int, float, float]]:
    """The place, gain and penalty of the block that clears its bar by most, then of the best given that
    one, and so on."""
    tests = dict(enumerate(parallel_map(lambda block: ScoreTest(current, dense(block)), blocks)))
    residuals = current.residuals
    while tests:
        scores = {at: test.best(residuals) for at, test in tests.items()}
        best = max(scores, key=lambda at: scores[at][0] - bars[at])
        gain, penalty = scores[best]
        if gain <= bars[best]:
            return
        yield best, gain, penalty * current.posterior.dispersion
        residuals = tests.pop(best).residuals_after(residuals, penalty)
        tests = {at: test for at, test in tests.items() if scores[at][0] > bars[at]}


def centred(columns: Floats) -> Floats:
    return np.asarray(columns - columns.mean(axis=1, keepdims=True))


def dense(block: Block) -> Floats:
    """(columns, rows), scaled as the fit would scale them."""
    values = np.ones((1, 1)) if block.numbers is None else block.numbers.values
    if block.numbers is not None and block.numbers.scaled:
        centres = values.mean(axis=1, keepdims=True) * (block.codes is None)
        values = (values - centres) / (values.std(axis=1, keepdims=True) + 1e-300)
    values = values.astype(np.float32)
    if block.codes is None:
        return values
    cells = block.codes == np.arange(block.cells)[:, None]
    return np.asarray(cells[:, None] * values).reshape(-1, len(block.codes))
