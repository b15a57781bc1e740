"""Values that stand for "unknown" or "never", such as -999 and 9999-12-31."""

import numpy as np

from pipeline.arrays import Bools, Floats
from pipeline.data.dates import as_moments

# 99, 999, 9998, 99999.99, 8888 and their like, and the largest integers of 16 and 32 bits.
USUAL_NUMBERS = [
    *(10.0**digits - less for digits in range(2, 16) for less in (1, 2, 0.1, 0.01)),
    *(float(digit * length) for digit in "78" for length in range(3, 10)),
    *(2.0**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)),
]
FAR = 10  # times the range of the other values: any value that is repeated so far out is a placeholder
MANY_VALUES = 12  # fewer have no range to speak of
DECADE = 3_652  # days


def number_placeholders(values: Floats) -> list[float]:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    usual = np.isin(np.abs(distinct), USUAL_NUMBERS) | (np.abs(distinct) >= 1e30)
    if len(distinct) > MANY_VALUES:  # among a few values these would be codes like the others
        usual |= np.isin(distinct, [0, -9])
        usual |= (distinct == -1) & (np.abs(distinct) >= 1).all()  # next to 0, it may be a value too
    others = distinct[~usual]
    if len(others) < 2 or (len(others) <= MANY_VALUES and not usual.any()):
        return []
    found = usual & (_distance(distinct, others) > 1)
    if others[0] >= 0:
        found |= usual & (distinct < 0)
    return list(map(float, distinct[found | (_far_out(distinct, found) & (counts > 1))]))


def date_placeholders(days: Floats) -> list[float]:
    """A first or last day of a year, such as 1900-01-01, far from the other dates; or any day very far."""
    distinct = np.unique(days[~np.isnan(days)])
    moments = as_moments(distinct)
    usual = (moments.day_of_year == 1) | ((moments.month == 12) & (moments.day >= 30))
    others = distinct[~usual]
    if len(others) < 2 or usual.sum() > len(others):  # these are dates of years
        return []
    distance = _distance(distinct, others)
    found = usual & (distance > 1) & (distance * np.ptp(others) > DECADE)
    alone = _far_out(distinct, found) & (np.abs(distinct - np.median(others)) > 5 * DECADE)
    return list(map(float, distinct[found | alone]))


def _distance(values: Floats, others: Floats) -> Floats:
    """How far each value lies outside the range of the sorted `others`, in units of that range."""
    return np.asarray(np.maximum(others[0] - values, values - others[-1]) / np.ptp(others))


def _far_out(distinct: Floats, known: Bools) -> Bools:
    rest = distinct[~known]
    if len(rest) <= MANY_VALUES:
        return np.zeros(len(distinct), bool)
    return (_distance(distinct, rest[1:-1]) > FAR) & _is_alone(distinct, rest)


def _is_alone(distinct: Floats, rest: Floats) -> Bools:
    """The least or the greatest value, if the next one is on the scale of the others."""
    inner = rest[2:-2]
    lowest = (distinct == rest[0]) & (_distance(rest[1:2], inner) < 1)
    return np.asarray(lowest | ((distinct == rest[-1]) & (_distance(rest[-2:-1], inner) < 1)))
