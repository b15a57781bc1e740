"""What a good competitor would try next."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from pipeline.data.columns import kind_of
from pipeline.features.steps import Step
from pipeline.features.steps.bin import Bin
from pipeline.features.steps.target_rate import TargetRate
from pipeline.features.terms import Cross, Factor, Missing, Named, OneHot, Poly, Spline, Term
from pipeline.search.columns import Ingredient, Pantry

CROSSED = 24  # the most telling columns, whose pairs are tried
FEW_LEVELS = 20  # for a slope or a curve in each
MOST_KNOTS = 48
POLYNOMIALS = ((2, 4), (2, 8), (2, 12), (2, 20), (3, 4), (3, 8))  # degree, and how many columns


class Move(NamedTuple):
    adds: Term | None = None
    drops: Term | None = None
    l2: float | None = None
    clears: tuple[Term, ...] = ()  # many drops at once

    @property
    def crosses(self) -> bool:
        return isinstance(self.adds, Cross) or (isinstance(self.adds, Poly) and self.adds.degree > 1)

    def applied_to(self, terms: Sequence[Term]) -> list[Term]:
        """A polynomial takes the place of the terms that it contains."""

        def contained(term: Term) -> bool:
            new = self.adds
            is_smaller = (
                isinstance(new, Poly)
                and isinstance(term, Named | Poly)
                and getattr(term, "degree", 1) <= new.degree
            )
            return is_smaller and new is not None and set(term.reads) <= set(new.reads)

        return [term for term in terms if term not in (self.drops, *self.clears) and not contained(term)] + (
            [self.adds] if self.adds else []
        )


class Moves:
    def __init__(self, pantry: Pantry, classes: list[str], rows: int) -> None:
        self.pantry, self.classes, self.rows = pantry, classes, rows
        self.steps: dict[str, Step] = dict(pantry.steps)  # by the column that each makes
        self._names: dict[tuple[object, ...], str] = {}

    def plain_form(self, ingredient: Ingredient) -> Term:
        """The term that shows what the column can tell alone."""
        return Spline([ingredient.name], 4) if ingredient.numeric else self._category(ingredient)

    def propose(self, terms: Sequence[Term], ranked: Sequence[Ingredient]) -> list[Move]:
        """`ranked` has the most telling column first."""
        partners = [ingredient for ingredient in ranked if ingredient.crosses][:CROSSED]
        moves = [move for ingredient in ranked for move in self._alone(ingredient, terms)]
        moves += [Move(term) for pair in combinations(partners, 2) for term in self._pairs(*pair)]
        moves += [move for term in terms for move in self._variations(term, partners)]
        lines = [partner.tamed or partner.name for partner in partners if partner.numeric]
        moves += [Move(Poly(lines[:count], degree)) for degree, count in POLYNOMIALS if len(lines) >= 3]
        present = {_essence(term) for term in terms}
        distinct = {(move.adds and _essence(move.adds), repr(move.drops)): move for move in moves}
        return [move for (essence, _), move in distinct.items() if essence not in present]

    def _alone(self, ingredient: Ingredient, terms: Sequence[Term]) -> Iterator[Move]:
        name, levels = ingredient.name, ingredient.levels
        if ingredient.gaps:
            yield Move(Missing([name]))
        if ingredient.numeric:
            yield Move(Named([name]))
            if ingredient.tamed:
                yield Move(Named([ingredient.tamed]))
            curve = ingredient.tamed or name
            if levels > 4 and not any(isinstance(term, Spline) and term.columns == [curve] for term in terms):
                yield from (Move(Spline([curve], knots)) for knots in (3, 6, 12) if knots < levels)
            if levels > 30:
                yield Move(self._bins(name, 10))
        if levels <= self.rows / (4 if ingredient.numeric else 1.3):
            yield Move(self._category(ingredient))
            if levels > FEW_LEVELS:
                # Beside a one-hot term of its key, a rate among the others would betray the row's label.
                onehot = next(
                    (term for term in terms if term == self._category(ingredient) or term == OneHot([name])),
                    None,
                )
                yield Move(self._rate([name]), drops=onehot)
                yield Move(OneHot([name], min_count=10), drops=onehot)

    def _pairs(self, first: Ingredient, second: Ingredient) -> Iterator[Term]:
        first, second = sorted((first, second), key=lambda ingredient: ingredient.numeric)
        if first.numeric:
            yield Cross([self._line(first), self._line(second)])
            yield Cross([self._curve(first, 2), self._curve(second, 2)])
            yield Cross([self._bins(first.name, 5), self._bins(second.name, 5)])
        elif second.numeric and first.levels <= FEW_LEVELS:
            forms = self._line(second), self._curve(second, 3), self._curve(second, 10)
            yield from (Cross([self._category(first), form]) for form in forms)
        elif not second.numeric and max(first.levels, second.levels) <= self.rows / 3:
            yield Cross([self._category(first), self._category(second)])
            if first.levels * second.levels > 10 * FEW_LEVELS:
                yield self._rate([first.name, second.name])

    def _variations(self, term: Term, partners: Sequence[Ingredient]) -> Iterator[Move]:
        """Drop a term, give its curve more knots, or cross it once more."""
        yield Move(drops=term)
        factors = list(term.factors)
        for at, factor in enumerate(factors):
            if isinstance(factor, Spline) and 2 * factor.knots <= MOST_KNOTS / len(factors) ** 0.5:
                finer: list[Term] = [
                    *factors[:at],
                    replace(factor, knots=2 * factor.knots),
                    *factors[at + 1 :],
                ]
                yield Move(Cross(finer) if len(finer) > 1 else finer[0], drops=term)
        curves = sum(isinstance(factor, Spline | Poly) for factor in factors)
        if len(factors) != 2 or curves > 1:
            return
        for partner in partners:
            if {partner.name, partner.tamed} & set(term.reads):
                continue
            if not partner.numeric and partner.levels <= (FEW_LEVELS / 2 if curves else self.rows / 3):
                yield Move(Cross([*factors, self._category(partner)]))
            elif partner.numeric and not curves:
                yield Move(Cross([*factors, self._line(partner)]))

    def _category(self, ingredient: Ingredient) -> Factor:
        is_text = kind_of(self.pantry.prepared.ready.table[ingredient.name]) == "text"
        return Named([ingredient.name]) if is_text else OneHot([ingredient.name])

    def _line(self, ingredient: Ingredient) -> Factor:
        return Named([ingredient.tamed or ingredient.name])

    def _curve(self, ingredient: Ingredient, knots: int) -> Factor:
        return Spline([ingredient.tamed or ingredient.name], max(2, min(knots, ingredient.levels - 2)))

    def _bins(self, column: str, count: int) -> Factor:
        name = self._name(f"{column}_band", column, count)
        self.steps[name] = Bin([column], name, quantiles=count)
        return Named([name])

    def _rate(self, by: list[str]) -> Factor:
        name = self._name(f"{'_'.join(by)}_rate", *by)
        made = [name] if len(self.classes) == 2 else [f"{name}_{label}" for label in self.classes]
        self.steps |= dict.fromkeys(made, TargetRate(name, by, smoothing=10, log_odds=True))
        return Named(made) if len(made) == 1 else Poly(made, degree=1)

    def _name(self, wanted: str, *recipe: object) -> str:
        if (wanted, *recipe) not in self._names:
            self._names[wanted, *recipe] = self.pantry.new_name(wanted)
        return self._names[wanted, *recipe]

    def steps_for(self, terms: Sequence[Term]) -> list[Step]:
        """The new steps that these terms need, each after those that it reads."""
        needed: list[Step] = []

        def need(columns: list[str]) -> None:
            for step in (self.steps[column] for column in columns if column in self.steps):
                if step not in needed:
                    need(step.reads)
                    needed.append(step)

        need([column for term in terms for column in term.reads])
        return needed


def _essence(term: Term) -> frozenset[str]:
    """The same for crosses that differ only in order."""
    return frozenset(map(repr, term.factors))
