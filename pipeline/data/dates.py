"""Read text as dates, which we hold as days since 1970."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.columns import matches
from pipeline.data.date_words import plain_dates, with_offsets
from pipeline.errors import InputError, quoted

ISO = ""  # the format of 2024-03-31, 2024-03-31T14:05:09.5+02:00 and all between
# A later year stands for "never", and pandas 2 cannot hold it. An earlier one had two digits, or is a slip.
YEARS = range(1000, 2262)


def read_dates(texts: pd.Series, formats: Sequence[str]) -> Floats:
    """By the first format that fits; NaN if none does. A time with a zone is moved to UTC."""
    texts = plain_dates(texts)
    days = np.full(len(texts), np.nan)
    has_digit = matches(texts, r"\d")  # pandas reads "now" as the time now
    zoned = with_offsets(texts)
    has_zone = matches(zoned, r":\d\d(\.\d+)? ?[+-]\d")  # pandas 2 lends an offset to the next time with none
    for form in formats:
        unread = np.isnan(days) & has_digit
        spelled = zoned if form == ISO or "%z" in form else texts  # another format may name the zone itself
        days[unread & ~has_zone] = _days(spelled[unread & ~has_zone], form)
        if has_zone.any():
            days[unread & has_zone] = _days(spelled[unread & has_zone], form)
    return days


def _days(texts: pd.Series, form: str) -> Floats:
    if form and "%" not in form:
        raise InputError(f"{quoted(form)} is not a date format. Write one such as '%d/%m/%Y'.")
    try:
        moments = pd.to_datetime(texts, format=form or "ISO8601", errors="coerce", utc=True, cache=False)
    except Exception as error:  # a ValueError, or the error of the pattern that pandas builds from it
        raise InputError(
            f"{quoted(form)} is not a date format ({error}). Write one such as '%d/%m/%Y'."
        ) from None
    moments = moments.where(moments.dt.year.between(YEARS[0], YEARS[-1])).dt.tz_localize(None)
    return np.asarray((moments.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D"))


def as_moments(days: Floats) -> pd.DatetimeIndex:
    """To the second. A number of days beyond the year 10,000 is no date."""
    seconds = np.where(np.abs(days) < 3e6, np.round(days * 86_400), np.nan)
    return pd.DatetimeIndex(seconds.astype("datetime64[s]"))
