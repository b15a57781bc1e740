"""The terms of a config's `features` list."""

from pipeline.features.terms.cross import Cross
from pipeline.features.terms.plain import Missing, Named, OneHot
from pipeline.features.terms.poly import Poly
from pipeline.features.terms.spline import Spline
from pipeline.features.terms.term import Factor, Numbers, Term
from pipeline.features.terms.waves import Curve, Surface, Surfaces
from pipeline.features.terms.words import Words

__all__ = [
    "Cross",
    "Curve",
    "Factor",
    "Missing",
    "Named",
    "Numbers",
    "OneHot",
    "Poly",
    "Spline",
    "Surface",
    "Surfaces",
    "Term",
    "Words",
]
