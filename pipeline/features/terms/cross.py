from collections.abc import Sequence
from typing import Annotated

from pipeline.errors import InputError
from pipeline.features.terms.term import Factor, MinCount, Term
from pipeline.options import doc


class Cross(Term, frozen=True):
    """The product of terms: `cross: [Role, {onehot: Pclass}]`. Categories give a term for each combination
    that the training rows have, and a number gives a slope within each."""

    key, short = "cross", "terms"

    terms: Annotated[list[Term], doc("Two or more terms of any kind.")]
    min_count: MinCount = 1

    def __post_init__(self) -> None:
        if len(self.factors) < 2:
            raise InputError("a cross needs at least two terms, as in cross: [Sex, Pclass].")

        for factor in self.factors:
            if factor.is_sparse:
                raise InputError(
                    f"{factor.label} has too many terms, and cannot be crossed. List it on its own."
                )

    @property
    def label(self) -> str:
        return " * ".join(factor.label for factor in self.factors)

    @property
    def factors(self) -> Sequence[Factor]:
        return [factor for term in self.terms for factor in term.factors]
