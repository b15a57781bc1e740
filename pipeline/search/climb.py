"""Take the best move that is beyond noise, again and again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipeline.errors import InputError
from pipeline.features.terms import Term
from pipeline.search.judge import Judge
from pipeline.search.moves import Move
from pipeline.search.partners import ranked

# A useless term loses a little out of fold, so this bar is higher than it looks: for one weight it
# takes an in-sample t of about 3.
STANDARD_ERRORS = 1.2
SMALLEST_GAIN = 2e-4  # as a part of the loss; less is not worth a line in the config
# Summed over the rows. Where the classes barely overlap, any term makes every row a little surer, which
# passes the test above, yet is one or two lucky rows in all.
SMALLEST_SUM = 3
SHORTLIST = 40
PATIENCE = 18  # failures in a row that end a round
PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)


class Gain(NamedTuple):
    move: Move
    gain: float
    terms: list[Term]
    l2: float


class Climb:
    def __init__(self, judge: Judge, terms: list[Term], l2: float) -> None:
        self.judge, self.standing = judge, judge.fit(terms, l2)
        self.failed: dict[str, float] = {}  # what each move promised when it failed

    def gains(self) -> Iterator[Gain]:
        moves, partners = self.judge.moves, ranked(self.judge)
        # Single columns come first: until their own curves are right, every cross looks good.
        for crossing in (False, True):
            while True:
                before = self.standing
                yield from self._clear_out()
                yield from self._tune_penalty()
                proposed = moves.propose(self.standing.terms, partners)
                yield from self._round([move for move in proposed if crossing or not move.crosses])
                if self.standing is before:
                    break

    def _round(self, moves: list[Move]) -> Iterator[Gain]:
        """Screen all the moves, then confirm the best. After each gain the shortlist is screened again."""
        failures = 0
        while moves := [move for move in moves if move.drops is None or move.drops in self.standing.terms]:
            promised = self.judge.screen(self.standing, moves)
            floor = self._least_gain(Move()) / 2
            hopeful = [
                at
                for at in np.argsort(-promised, kind="stable")
                if promised[at] > max(floor, 2 * self.failed.get(repr(moves[at]), 0))
            ]
            for place, at in enumerate(hopeful[:SHORTLIST]):
                if gain := self._confirm(moves[at]):
                    yield gain
                    moves, failures = [moves[other] for other in hopeful[place + 1 : SHORTLIST]], 0
                    break
                self.failed[repr(moves[at])] = promised[at]
                if (failures := failures + 1) >= PATIENCE:
                    return
            else:
                return

    def _clear_out(self) -> Iterator[Gain]:
        """A useless term costs too little to show alone, so all that look useless are tried together."""
        terms = self.standing.terms
        promised = self.judge.screen(self.standing, [Move(drops=term) for term in terms])
        useless = tuple(
            term for term, gain in zip(terms, promised, strict=True) if gain > -self._least_gain(Move()) / 2
        )
        if len(useless) > 2 and (gain := self._confirm(Move(clears=useless))):
            yield gain

    def _tune_penalty(self) -> Iterator[Gain]:
        for choices in (PENALTIES, PENALTIES[::-1]):
            start, upward = self.standing.l2, choices[0] < choices[-1]
            for l2 in (l2 for l2 in choices if (l2 > start if upward else l2 < start)):
                if not (gain := self._confirm(Move(l2=l2))):
                    break
                yield gain
            if self.standing.l2 != start:
                return

    def _least_gain(self, move: Move) -> float:
        losses = self.standing.losses
        return max(SMALLEST_GAIN * float(losses.mean()), (SMALLEST_SUM if move.adds else 1) / len(losses))

    def _confirm(self, move: Move) -> Gain | None:
        before = self.standing
        terms = move.applied_to(before.terms)
        if not terms or (move.adds in before.terms):
            return None
        try:
            after = self.judge.fit(terms, move.l2 or before.l2, before)
        except InputError:  # beyond a limit of size
            return None
        gain, error = self.judge.gain(before, after)
        if gain <= max(STANDARD_ERRORS * error, self._least_gain(move)):
            return None
        self.standing = after
        return Gain(move, gain, terms, after.l2)
