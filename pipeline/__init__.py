"""A Kaggle pipeline around a logistic regression that anyone can read."""

from importlib import import_module
from typing import TYPE_CHECKING

from pipeline.errors import InputError, PipelineError

if TYPE_CHECKING:
    from pipeline.api import ablate, blend, compare, describe, init, load, prepare, run, search
    from pipeline.estimator import LogisticRegression

__all__ = [
    "InputError",
    "LogisticRegression",
    "PipelineError",
    "ablate",
    "blend",
    "compare",
    "describe",
    "init",
    "load",
    "prepare",
    "run",
    "search",
]


def __getattr__(name: str) -> object:
    """Import on first use, so that `--help` does not wait for NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'pipeline' has no attribute {name!r}")
    return getattr(
        import_module("pipeline.estimator" if name == "LogisticRegression" else "pipeline.api"), name
    )


def __dir__() -> list[str]:
    """For a notebook's tab completion."""
    return __all__
