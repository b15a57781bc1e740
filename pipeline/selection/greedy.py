"""Add the terms that gain most, set every penalty again, drop the terms that no longer gain, and repeat."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pipeline.features.terms import Curve, Term
from pipeline.selection.candidates import LATE, WIDEST, first_terms, propose
from pipeline.selection.current import Start, choose, fit_current
from pipeline.selection.pool import Pool

MOST_TURNS = 8
MOST_WEIGHTS = 1200
LEAST_GAIN = 2.0  # in log evidence, for any new term
LUCK = 0.8  # the best of n useless terms gains less than this times log(n)
LEAST_SHARE = 0.0005  # of the loss, for a term to be worth its line
LAST_SHARE = 0.005  # of the loss; a turn that gains less is the last
START_BAR = -0.5  # for the start's terms: shrinking a doubtful one predicts better than dropping it
UNUSED = 0.2  # effective parameters, below which a term does next to nothing
STAY = 0.5  # of the bar that a term cleared to enter
FIXED_COST = 300  # of a fit, in weights
FITS_TO_PROPOSE, FITS_TO_SCORE = 3, 4  # about how long those take, in fits of one turn


class Clock(NamedTuple):
    started: float  # when the command began, by `time.monotonic`
    minutes: float

    def allows(self, seconds: float) -> bool:
        return time.monotonic() + seconds < self.started + 60 * self.minutes

    def require(self, seconds: float) -> None:
        if not self.allows(seconds):
            raise TimeoutError


def improve(pool: Pool, start: Sequence[Term], clock: Clock) -> Iterator[dict[Term, float]]:
    """Ever better sets of terms, each term with its gain for one row."""
    terms = first_terms(pool, start)
    # For staying, of every term that has been in the model. The evidence undervalues a curve where the
    # classes are nearly separated, so the start's all stay. A very wide term slows every fit, and must gain.
    bars = {term: LEAST_GAIN if pool.width(term) > WIDEST else START_BAR for term in terms}
    bars |= {term: -math.inf for term in terms if isinstance(term, Curve)}
    failed: list[list[Term]] = []  # each turn's products; they sit out two turns, to give others a test
    starts: dict[Term, Start] = {}
    bias, is_last, is_cut_short = None, False, False
    for turn in range(MOST_TURNS + 1):
        began = time.monotonic()
        pool.keep_only(terms)
        current = fit_current(list(map(pool.learned, terms)), pool.columns.training.outcomes, starts, bias)
        bars |= {term: LEAST_GAIN for term in terms if current.used_share(term) * pool.width(term) < UNUSED}
        gains, seconds = current.pruned(bars), time.monotonic() - began
        yield {term: gain / pool.columns.training.outcomes.total for term, gain in gains.items()}
        if is_last or turn == MOST_TURNS:
            break

        fits_to_score = FITS_TO_SCORE + 2 * current.free  # the final fit has weights for each class
        clock.require((FITS_TO_PROPOSE + fits_to_score) * seconds)
        proposed = propose(pool, current, gains, turn, set(bars).union(*failed[-2:]))
        starts, bias = {term: current.start_of(term) for term in gains}, current.posterior.weights[..., 0]
        blocks = [pool.learned(candidate.term)[1] for candidate in proposed]
        least = max(LEAST_GAIN, LEAST_SHARE * current.loss)
        entry_bars = [max(least, LUCK * math.log(candidate.among + 1)) for candidate in proposed]
        weights = columns = sum(min(pool.width(term), WIDEST) for term in gains)
        added = 0.0
        for at, gain, penalty in choose(current, blocks, entry_bars):
            term, _, replaced = proposed[at]
            if weights + pool.width(term) > MOST_WEIGHTS:
                continue
            if any(pool.contains(other, term) for other in starts) or (replaced and replaced not in starts):
                continue
            # A fit's time grows with the square of the weights. Smaller terms may still fit in what is left.
            growth = max(1.0, (weights + pool.width(term) + FIXED_COST) / (columns + FIXED_COST)) ** 2
            if not clock.allows((1 + fits_to_score) * growth * seconds):
                is_cut_short = True
                continue
            starts = {other: own for other, own in starts.items() if not pool.contains(term, other)}
            shape = (blocks[at].cells, blocks[at].width)
            new = Start(np.zeros((*bias.shape, *shape)), np.full(shape, penalty))
            starts[term] = starts.pop(replaced) if replaced else new
            bars[term] = bars[replaced] if replaced else STAY * entry_bars[at]
            weights += pool.width(term)
            added += gain
        failed.append([each.term for each in proposed if len(each.term.reads) > 1 and not each.replaces])
        if not added and turn >= LATE:
            break
        terms, is_last = list(starts), turn >= LATE and added < LAST_SHARE * current.loss
    if is_cut_short:
        raise TimeoutError
