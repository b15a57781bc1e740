"""The terms worth a score test. Each kind is ranked first by a rough test that costs next to nothing."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice

import numpy as np
from msgspec.structs import replace

from pipeline.data.columns import numbers
from pipeline.errors import InputError
from pipeline.features.expressions import reference
from pipeline.features.terms import Cross, Curve, Named, OneHot, Poly, Surface, Surfaces, Term
from pipeline.selection.columns import FEW_LEVELS
from pipeline.selection.current import Current, centred, dense
from pipeline.selection.pool import MOST_LEVELS, Candidate, Pool
from pipeline.selection.relatives import numbers_as_categories, relatives
from pipeline.selection.screens import best_cut, best_products

LATE = 1  # the first turn for groups of rows, which would else take up what a product explains better
CURVE_SIZE = 12
FIRST_WEIGHTS = 480  # for all the first curves together; with many numbers each gets fewer
ROUGH_SIZE = 4  # of a curve or surface within each of many levels
WIDEST, WIDEST_FINER = 250, 600  # weights in a new term, and in one that has made good use of a third as many
FINE_CELLS = 1_200_000  # rows times weights. With more rows, a rough term is enough to show an effect
MOST_CROSSED = 80  # columns, the most telling first
MOST_EXTENDED = 20  # products, likewise
MOST_ORDER = 4  # columns in one product
COMPARED = 10  # numbers, for their ratios and differences
TOGETHER = 10  # numbers, for all their products at once
WELL_USED = 0.35  # effective parameters for each weight, above which more weights may help
CUTS = 100  # how many a column is counted as having
CUT_REACHES = (1, 0.03)  # a curve may have taken up all of a step but what lies very near it
CLEAR_CUT = 6  # chi-squared


def first_terms(pool: Pool, start: Sequence[Term]) -> list[Term]:
    """The start's, with a curve for each line and a rate for each very large category. The penalties will
    straighten the curves that have no reason to bend."""
    alone: dict[Term, str] = {
        term: pool.names_in(term)[0] for term in start if isinstance(term, Named | OneHot)
    }
    curved = {
        name for term in start if term.is_curve and len(term.reads) == 1 for name in pool.names_in(term)
    }
    lines = [term for term, name in alone.items() if pool.is_curved(name) and name not in curved]
    size = min(CURVE_SIZE, FIRST_WEIGHTS // max(len(lines), 1))
    terms: list[Term] = []
    for term in start:
        name = alone.get(term, "")
        is_large = name in pool.groups and name not in pool.factors and pool.levels(name) > MOST_LEVELS
        if term in lines and size > 1:
            terms.append(Curve([name], size))
        else:
            terms.append(pool.rate((name,)) if is_large and pool.can_rate(pool.groups[name]) else term)
    return list(dict.fromkeys(terms))


def propose(
    pool: Pool, current: Current, gains: Mapping[Term, float], turn: int, skipped: Collection[Term]
) -> list[Candidate]:
    """`gains` are those of the model's terms."""
    terms = sorted(gains, key=lambda term: -gains[term])
    worth: dict[str, float] = {}
    for term in terms:
        for name in pool.names_in(term):
            worth[name] = worth.get(name, 0) + max(gains[term], 0)
    ranked = sorted(pool.factors, key=lambda name: -worth.get(name, 0))
    curved = [name for name in ranked if pool.is_curved(name)]
    shortlists = [  # each kind, and how many of it are tested in a turn
        (_single_columns(pool, current, terms, ranked), 10),
        (_products(pool, current, terms, ranked[:MOST_CROSSED]), 24),
        (_finer(pool, current, terms), 10),
        *((_cuts(pool, current, curved[:MOST_CROSSED], reach), 3) for reach in CUT_REACHES),
        (numbers_as_categories(pool, current, curved), 4 if turn >= LATE else 0),
        (relatives(pool, current, terms, ranked), 12 if turn >= LATE else 0),
        (_comparisons(pool, current, curved), 6 if turn in (0, 2) else 0),
    ]
    if len(curved) > 2 and turn < 2:  # many weak interactions, none of which would be chosen alone
        shortlists.append((iter([Candidate((Surfaces, Poly)[turn](curved[:TOGETHER]), 1)]), 1))
    proposed: dict[Term, Candidate] = {}

    def is_new(candidate: Candidate) -> bool:
        term, widest = candidate.term, WIDEST_FINER if candidate.replaces else WIDEST
        with suppress(InputError):  # a product of huge numbers is beyond the limits
            return not (term in skipped or term in gains or term in proposed) and pool.width(term) <= widest
        return False

    for candidates, count in shortlists:
        for candidate in islice(filter(is_new, candidates), count):
            proposed[candidate.term] = candidate
    return list(proposed.values())


def _single_columns(pool: Pool, current: Current, terms: list[Term], names: list[str]) -> Iterator[Candidate]:
    """Those that the model lacks, or has only as a line."""
    lines = {term.column: term for term in terms if isinstance(term, Named) and pool.is_curved(term.column)}
    present = {tuple(pool.names_in(term)) for term in terms if term not in lines.values()}
    absent = [name for name in names if (name,) not in present]
    constant = np.ones((1, len(pool.columns.table)), np.float32)
    for _, at in best_products(current, [constant], [pool.basis(name) for name in absent]):
        yield Candidate(pool.factors[absent[at]], len(absent), replaces=lines.get(absent[at]))


def _products(pool: Pool, current: Current, terms: list[Term], names: list[str]) -> Iterator[Candidate]:
    """Of two columns, or of a product in the model and one more column."""
    names = [name for name in names if len(pool.basis(name)) <= FEW_LEVELS]
    parents: dict[tuple[str, ...], np.ndarray] = {(name,): pool.basis(name) for name in names}
    for term in terms:
        own = tuple(pool.names_in(term))
        is_product = 1 < len(own) < MOST_ORDER and set(own) <= set(names) and pool.width(term) <= WIDEST
        if is_product and len(parents) < len(names) + MOST_EXTENDED:
            columns = dense(pool.learned(term)[1])
            parents[own] = centred(columns[np.argsort(-columns.var(axis=1), kind="stable")[:4]])
    present = {frozenset(pool.names_in(term)) for term in terms if not isinstance(term, Surfaces)}
    pairs, extensions = len(names) * (len(names) - 1) // 2, (len(parents) - len(names)) * len(names)
    firsts = list(parents)
    for parent, at in best_products(current, list(parents.values()), [pool.basis(name) for name in names]):
        together = {*firsts[parent], names[at]}
        if names[at] not in firsts[parent] and together not in present:
            yield Candidate(_product(pool, together), pairs if len(together) == 2 else extensions)


def _product(pool: Pool, names: Collection[str]) -> Term:
    curved = [name for name in pool.factors if name in names and pool.is_curved(name)]
    others: list[Term] = [pool.factors[name] for name in pool.factors if name in names and name not in curved]
    if not curved:
        return Cross(others)
    if not others:
        return Surface(curved)
    widest = min(WIDEST, FINE_CELLS // len(pool.columns.table))
    size = CURVE_SIZE if CURVE_SIZE * math.prod(map(pool.width, others)) <= widest else ROUGH_SIZE
    return Cross([*others, (Curve if len(curved) == 1 else Surface)(curved, size)])


def _finer(pool: Pool, current: Current, terms: list[Term]) -> Iterator[Candidate]:
    """Three times the detail, for the curves and surfaces that use much of what they have."""
    for term in sorted(terms, key=lambda term: -current.used_share(term)):
        *others, last = term.factors
        is_open = current.used_share(term) > WELL_USED and set(pool.names_in(term)) <= set(pool.factors)
        if isinstance(last, Curve | Surface) and is_open and pool.learned(term)[1].width == last.size:
            finer = replace(last, size=3 * last.size)
            yield Candidate(Cross([*others, finer]) if others else finer, len(terms), replaces=term)


def _cuts(pool: Pool, current: Current, names: list[str], reach: float) -> Iterator[Candidate]:
    cuts = [(*best_cut(current, numbers(pool.columns.table[name]), reach), name) for name in names]
    for statistic, value, name in sorted(cuts, reverse=True):
        if statistic > CLEAR_CUT:
            cut = repr(value).removesuffix(".0")
            spelled = cut.replace(".", "_").replace("-", "minus_")
            flag = pool.columns.derive(f"{name}_over_{spelled}", f"{reference(name)} > {cut}")
            yield Candidate(Named([flag]), CUTS * len(names))


def _comparisons(pool: Pool, current: Current, names: list[str]) -> Iterator[Candidate]:
    """Ratios of amounts, and sums and differences of numbers whose spreads suggest one unit."""
    names = [name for name in names if name in pool.columns.own][:COMPARED]
    values = {name: numbers(pool.columns.table[name]) for name in names}
    least = {name: np.nanmin(values[name]) for name in names}
    deviation = {name: np.nanstd(values[name]) for name in names}
    statistics = {}
    for a, b in combinations(sorted(names, key=lambda name: least[name] > 0), 2):
        if least[a] >= 0 and least[b] > 0:
            statistics[a, "per", "/", b] = best_cut(current, values[a] / values[b])[0]
        if deviation[b] / 3 < deviation[a] < 3 * deviation[b]:
            statistics[a, "minus", "-", b] = best_cut(current, values[a] - values[b])[0]
            statistics[a, "plus", "+", b] = best_cut(current, values[a] + values[b])[0]
    for a, word, sign, b in sorted(statistics, key=lambda key: -statistics[key]):
        name = pool.columns.derive(f"{a}_{word}_{b}", f"{reference(a)} {sign} {reference(b)}")
        yield Candidate(Curve([name]), len(statistics))
