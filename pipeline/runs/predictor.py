"""What turns a prepared table into logits: the linear model, trees, or a blend of those."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.features.feature import Feature
from pipeline.features.prepare import FittedStep, apply_steps, columns_needed
from pipeline.features.terms import Named, Term


class Predictor(Protocol):
    """`Linear` or `Trees`. Its logits are `average` plus a contribution from each term."""

    @property
    def features(self) -> list[Feature]: ...

    @property
    def terms(self) -> list[Term]: ...

    @property
    def average(self) -> Floats: ...

    def logits(self, table: pd.DataFrame) -> Floats: ...

    def contributions(self, table: pd.DataFrame) -> list[Floats]: ...

    def by_token(self, term: Term, row: pd.DataFrame) -> dict[str, Floats]: ...


class Member(NamedTuple):
    weight: float
    steps: list[FittedStep]  # its own, which follow those that all the members share
    predictor: Predictor

    def prepare(self, table: pd.DataFrame) -> pd.DataFrame:
        return apply_steps(self.steps, table)

    @property
    def terms(self) -> list[Term]:
        """As it reads the shared table: the terms that need no step of its own, and what those steps read."""
        steps = [step for step, _ in self.steps]

        def is_own(name: str) -> bool:
            return any(step.could_make(name) for step in steps)

        terms = self.predictor.terms
        shared = [term for term in terms if not any(map(is_own, term.reads))]
        others = [name for term in terms if term not in shared for name in term.reads if not is_own(name)]
        return [*shared, *(Named([name]) for name in columns_needed(steps, others))]


@dataclass(frozen=True)
class Blend:
    """The weighted mean of its members' logits."""

    members: list[Member]

    @property
    def terms(self) -> list[Term]:
        return list({repr(term): term for member in self.members for term in member.terms}.values())

    def logits(self, table: pd.DataFrame) -> Floats:
        parts = (member.weight * member.predictor.logits(member.prepare(table)) for member in self.members)
        return np.asarray(sum(parts))


def members_of(predictor: Predictor | Blend) -> list[Member]:
    """Any other predictor is a blend of one."""
    return predictor.members if isinstance(predictor, Blend) else [Member(1.0, [], predictor)]
