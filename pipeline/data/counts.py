"""A table of counts stands for a longer one, with a row for each case counted.

Its rows differ only in target and weight. With one such row in the validation fold and its partner in
training, a model would learn that the label is the one that it has not seen. So the table is expanded.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Bools, Ints
from pipeline.model.outcomes import Outcomes

# Past the larger of these two sizes, each new row stands for several cases. The fit is still exact.
MOST_ROWS = 1_000_000
COPIES = 200  # of a row, on average. Coin flips then validate within 0.02 of chance
ROW_LIMIT = 10_000_000  # for memory's sake


class Expansion(NamedTuple):
    rows: Ints  # of the file, each as often as it is repeated
    outcomes: Outcomes


def with_partners(equal: Ints, outcomes: Outcomes) -> Bools:
    """The rows that are equal to a row with another outcome."""
    return (pd.Series(outcomes.values).groupby(equal).transform("nunique") > 1).to_numpy()


def expand(partnered: Bools, outcomes: Outcomes) -> Expansion:
    """The weights are whole numbers. Where most rows have a partner, the rest are counts too, of cases that
    all turned out one way. Otherwise they are distinct rows, and stay whole."""
    assert outcomes.weights is not None
    is_count = partnered | (partnered.mean() >= 0.5)
    copies = np.where(is_count, outcomes.weights, 1)
    room = max(MOST_ROWS, min(COPIES * len(copies), ROW_LIMIT))
    if (cases := copies[is_count].sum()) > room:
        # A random number of copies varies as a sample of the cases would. An exact share would not, and
        # the copies in training would then tell how many of each label are left for validation.
        drawn = np.random.default_rng(0).poisson(copies * room / cases)
        copies = np.where(is_count, np.maximum(drawn, 1), 1)
    rows = np.repeat(np.arange(len(copies)), copies.astype(np.intp))
    weights = (outcomes.weights / copies)[rows]
    return Expansion(
        rows, Outcomes(outcomes.values[rows], outcomes.family, None if (weights == 1).all() else weights)
    )
