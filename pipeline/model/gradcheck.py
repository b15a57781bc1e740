"""Check a gradient against finite differences."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pipeline.arrays import Floats

STEP = 1e-4
TOLERANCE = 1e-5


class Entry(NamedTuple):
    at: tuple[int, ...]
    analytic: float
    numeric: float

    @property
    def error(self) -> float:
        error = abs(self.numeric - self.analytic) / max(1, abs(self.numeric), abs(self.analytic))
        return error if np.isfinite(error) else np.inf


class GradientCheck(NamedTuple):
    entries: list[Entry]

    @property
    def worst(self) -> Entry:
        return max(self.entries, key=lambda entry: entry.error)

    @property
    def passed(self) -> bool:
        return self.worst.error <= TOLERANCE

    def __str__(self) -> str:
        worst = self.worst
        if self.passed:
            return f"Gradient check passed: the largest error is {worst.error:.1e} (at most {TOLERANCE:.0e})."
        return (
            f"Gradient check failed at index {worst.at}: analytic {worst.analytic:.8g}, numeric "
            f"{worst.numeric:.8g}."
        )


def check_gradient(
    function: Callable[[Floats], ArrayLike],
    gradient: Callable[[Floats], ArrayLike],
    x: ArrayLike,
    indices: Iterable[tuple[int, ...]] | None = None,
) -> GradientCheck:
    """Compare `gradient(x)` with (f(x + h) - f(x - h)) / 2h along each entry of a scalar, vector or matrix.

    A function that returns an array is summed, so one that acts entry by entry is checked against its
    derivative.
    """
    point = np.array(x, dtype=np.float64)
    analytic = np.broadcast_to(np.asarray(gradient(point), dtype=np.float64), point.shape)

    def nudged(index: tuple[int, ...], by: float) -> Floats:
        moved = point.copy()
        moved[index] += by
        return np.asarray(function(moved), dtype=np.float64)

    entries = []
    for index in np.ndindex(point.shape) if indices is None else indices:
        numeric = np.sum(nudged(index, STEP) - nudged(index, -STEP)) / (2 * STEP)
        entries.append(Entry(index, float(analytic[index]), float(numeric)))
    return GradientCheck(entries)
