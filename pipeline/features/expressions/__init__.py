"""Row-wise expressions, such as `SibSp + Parch + 1`. They are parsed, never handed to `eval`."""

from pipeline.features.expressions import conversions, format1, functions
from pipeline.features.expressions.evaluate import check_spelling, decimal_marks, evaluate, holds
from pipeline.features.expressions.parse import parse, reference

__all__ = [
    "check_spelling",
    "conversions",
    "decimal_marks",
    "evaluate",
    "format1",
    "functions",
    "holds",
    "parse",
    "reference",
]
