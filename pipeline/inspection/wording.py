"""Numbers and values as they are written for a reader."""

import math
from typing import Any

import numpy as np

from pipeline.arrays import Floats

MISSING = "missing"
PLAIN_RANGE = (1e-4, 1e15)  # beyond this, a number is shorter with an exponent
LEAST_SHARE = 1e-6  # one row in a million. Less is a probability, and as good as 0
GROUPED_FROM = 10_000  # a smaller value may be a year, and gets no comma


def value_text(value: Any) -> str:
    """A cell's value."""
    if value is None:
        return MISSING
    if not isinstance(value, float):
        return str(value)
    comma = "," if abs(value) >= GROUPED_FROM else ""
    is_whole = value.is_integer() and abs(value) < PLAIN_RANGE[1]
    return format(value + 0.0, f"{comma}.0f" if is_whole else f"{comma}.8g")


def level_text(value: Any) -> str:
    """A value that names a category, and so may be a code, with no commas."""
    return value_text(value).replace(",", "") if isinstance(value, float) else value_text(value)


def amount(value: float, digits: int = 3) -> str:
    """To so many significant digits, but with all of its whole part."""
    if value == 0 or not PLAIN_RANGE[0] <= abs(value) < PLAIN_RANGE[1]:
        return f"{value + 0.0:.{digits}g}"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{max(decimals, 0)}f}"


def percent(share: float) -> str:
    """With decimals near either end, where a whole number would hide how near."""
    if 0.0995 <= share <= 0.99 or share in (0, 1):
        return f"{share:.0%}"
    distance = min(share, 1 - share)
    decimals = -math.floor(math.log10(200 * distance)) if distance >= LEAST_SHARE else 1
    return f"{share:.{max(decimals, 1)}%}"


def shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[: letters - 3] + "..."


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def power_of_ten(value: float) -> float:
    """The one at or below it."""
    return float(10.0 ** math.floor(math.log10(value)))


def rounded(values: Floats, unit: float) -> Floats:
    """To a power of ten, so that the values are short to write."""
    decimals = -round(math.log10(unit))
    return np.array([round(float(value), decimals) + 0.0 for value in values])
