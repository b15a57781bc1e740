"""Row-wise expressions, such as `SibSp + Parch + 1`. They are parsed, never handed to `eval`."""

from pipeline.features.expressions.evaluate import check_spelling, evaluate, holds
from pipeline.features.expressions.parse import parse, reference

__all__ = ["check_spelling", "evaluate", "holds", "parse", "reference"]
