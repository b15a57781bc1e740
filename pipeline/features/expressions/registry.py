"""The functions that an expression can call. An argument typed `str` or `int` must be a constant."""

import inspect
import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeVar

import pandas as pd

Function = TypeVar("Function", bound=Callable[..., pd.Series])
FUNCTIONS: dict[str, Callable[..., pd.Series]] = {}
STORED_FUNCTIONS: dict[str, Callable[..., pd.Series]] = {}  # which only migrated models call


class Signature(NamedTuple):
    usage: str
    least: int
    most: float
    constants: list[type | None]  # the last stands for any further arguments

    def constant(self, place: int) -> type | None:
        return self.constants[min(place, len(self.constants) - 1)]


def function(implementation: Function) -> Function:
    FUNCTIONS[implementation.__name__.rstrip("_")] = implementation
    return implementation


@cache
def parameters(name: str) -> Signature:
    found = inspect.signature((FUNCTIONS | STORED_FUNCTIONS)[name]).parameters.values()
    fixed = [parameter for parameter in found if parameter.kind != parameter.VAR_POSITIONAL]
    more = [
        f"{parameter.name}..." if parameter.annotation is str else "..."
        for parameter in found
        if parameter not in fixed
    ]
    return Signature(
        f"{name}({', '.join([parameter.name for parameter in fixed] + more)})",
        sum(parameter.default is parameter.empty for parameter in fixed),
        math.inf if more else len(fixed),
        [parameter.annotation if parameter.annotation in (str, int) else None for parameter in found],
    )
