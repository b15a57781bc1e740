"""Look for rows that share a key, and with it an outcome that the model has not explained."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.features.terms import Cross, OneHot, Term
from pipeline.selection.current import Current
from pipeline.selection.pool import MOST_LEVELS, Candidate, Key, Pool
from pipeline.selection.screens import shared_outcome

FEWEST_GROUPS = 12  # fewer are an ordinary category, or the points of a curve
MOST_PARTS = 4  # columns in a key
MOST_KEYS, MOST_PARTNERS = 8, 16  # keys that are tried with one more column, and such columns
SUBGROUPS, SUBGROUP_LEVELS = 2, 6  # categories within which a rate may have its own slope
CLEAR_AGREEMENT = 2  # standard errors, before equal numbers are taken for a key; categories need only agree
FINER = 1.05  # times as many groups, or one more column gives the same key again


def numbers_as_categories(pool: Pool, current: Current, curved: list[str]) -> Iterator[Candidate]:
    names = [
        name for name in curved if name in pool.groups and FEWEST_GROUPS < pool.levels(name) <= MOST_LEVELS
    ]
    clear = [name for name in names if shared_outcome(current, pool.groups[name]) > CLEAR_AGREEMENT]
    yield from (Candidate(OneHot([name]), len(names)) for name in clear)


def relatives(pool: Pool, current: Current, terms: list[Term], ranked: list[str]) -> Iterator[Candidate]:
    """`ranked` has the most telling columns first."""
    singles = [name for name in pool.groups if pool.levels(name) > FEWEST_GROUPS]
    agreement: dict[Key, float] = {(name,): shared_outcome(current, pool.groups[name]) for name in singles}
    factors = [factor for term in terms for factor in term.factors]
    in_use = [key for key, rate in pool.rates.items() if rate in factors]
    likely = [key for key in agreement if agreement[key] > 1 or not pool.is_curved(*key)]
    parents = [*in_use, *sorted(likely, key=lambda key: -agreement[key])[:MOST_KEYS]]
    partners = [*(name for key in parents for name in key), *(name for name in ranked if name in pool.groups)]
    for parent in parents:
        groups = _groups(pool, parent)
        for name in list(dict.fromkeys(partners))[:MOST_PARTNERS]:
            key = tuple(sorted({*parent, name}))
            if key not in agreement and len(key) <= MOST_PARTS:
                finer = _joined(groups, pool.groups[name])
                if finer.max() > FINER * max(groups.max(), pool.levels(name)):
                    agreement[key] = shared_outcome(current, finer)

    categories = [name for name in ranked if name in pool.groups and not pool.is_curved(name)]
    subgroups = [pool.factors[name] for name in categories if pool.levels(name) <= SUBGROUP_LEVELS]
    for key in sorted(agreement, key=lambda key: -agreement[key]):
        has_number = any(map(pool.is_curved, key))
        if agreement[key] <= (CLEAR_AGREEMENT if has_number else 0):
            continue
        among = len(singles if len(key) == 1 else agreement)
        if has_number:  # it is mostly a coincidence. Two rows each predict the other, so luck counts twice
            among *= among
        is_small = len(key) == 1 and pool.levels(*key) <= MOST_LEVELS  # it can have a weight for each level
        if not is_small and key not in in_use and pool.can_rate(_groups(pool, key)):
            yield Candidate(pool.rate(key), among)
            yield from (
                Candidate(Cross([subgroup, pool.rate(key)]), among) for subgroup in subgroups[:SUBGROUPS]
            )


def _groups(pool: Pool, key: Key) -> Ints:
    groups = pool.groups[key[0]]
    for name in key[1:]:
        groups = _joined(groups, pool.groups[name])
    return groups


def _joined(first: Ints, second: Ints) -> Ints:
    """A row that lacks part of the key is in no group."""
    groups = pd.factorize(first * (second.max() + 1) + second)[0]
    return np.where((first < 0) | (second < 0), -1, groups)
