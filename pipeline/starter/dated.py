"""The steps that turn a column of dates into days, and its features."""

from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.columns import matches
from pipeline.data.dates import ISO, as_moments, read_dates
from pipeline.starter.cells import FEW, Cells
from pipeline.starter.date_formats import CENTURY, find_formats, last_year
from pipeline.starter.draft import Draft, call, literal, named
from pipeline.starter.placeholders import DECADE, date_placeholders

LIKELY_YEARS = range(1700, 2101)  # of the middle date; a code such as 1234-05 only looks like one
EXCEL_1970 = 25_569  # the number that a spreadsheet has for 1 January 1970


class Dates(NamedTuple):
    formats: list[str]
    doubts: list[str]
    days: Floats  # of each distinct cell; NaN if it fits no format
    has_serials: bool  # whether some cells are a spreadsheet's numbers for days


def find_dates(cells: Cells) -> Dates | None:
    if not cells.has_digit.any() or cells.has_digit.mean() < 0.5:
        return None
    formats, doubts = find_formats(cells.texts)
    days = read_dates(cells.texts, formats)
    serials = _serials(cells, days)
    days = np.fmax(days, serials)
    if not cells.are_mostly(~np.isnan(days)):
        return None
    middle = as_moments(np.array([np.nanmedian(days)]))[0]
    has_serials = not np.isnan(serials).all()
    if has_serials:
        doubts.append(f"a spreadsheet's number for a day is read in {cells.describe(~np.isnan(serials))}")
    return Dates(formats, doubts, days, has_serials) if middle.year in LIKELY_YEARS else None


def _serials(cells: Cells, days: Floats) -> Floats:
    """The days of cells such as 44895, which lost their date format, if they lie near the other dates."""
    found = np.full(len(days), np.nan)
    chosen, known = matches(cells.texts, r"^\d{5}(\.\d+)?$"), days[~np.isnan(days)]
    if len(known):
        found[chosen] = cells.texts[chosen].to_numpy(float) - EXCEL_1970
        found[(found < known.min() - DECADE) | (found > known.max() + DECADE)] = np.nan
    return found


def plan_dates(draft: Draft, cells: Cells) -> str | None:
    """The name of the column of days. None if the cells are not dates."""
    found = find_dates(cells)
    if found is None:
        return None
    formats, doubts, days, has_serials = found
    draft.doubts += doubts

    has_short_years = all("%y" in form for form in formats)
    cut = last_year(days) if has_short_years else None
    if cut:
        days = np.where(as_moments(days).year > cut, days - CENTURY, days)
    odd = np.isnan(days) | np.isin(days, date_placeholders(days))
    draft.make_missing(cells, odd, "real date")
    arguments = [] if formats == [ISO] else [literal(form) for form in formats]
    expression = call("date" if odd.sum() <= FEW else "try_date", named(draft.source), *arguments)
    if has_serials:
        expression = call("coalesce", expression, f"number({named(draft.source)}, '.') - {EXCEL_1970}")
    if cut:
        read = named(draft.derive("as_read", expression))
        expression = f"{read} - {CENTURY} if year({read}) > {cut} else {read}"
        draft.doubts.append(f"its years of two digits are taken to be from {cut - 99} to {cut}")
    day = draft.derive("day", expression, "a hundred years earlier" if cut else "")
    _add_features(draft, day, days[~odd], formats)
    return day


def are_dates_as_numbers(cells: Cells) -> bool:
    """As 20240331, 20240331140500 and 31032024 are."""
    year, month, day = r"(19|20)\d\d", "(0[1-9]|1[0-2])", r"([0-2]\d|3[01])"
    forms = rf"^({year}{month}{day}([0-2]\d([0-5]\d){{1,2}})?|({day}{month}|{month}{day}){year})$"
    return cells.share(matches(cells.texts, forms)) > 0.9


def _add_features(draft: Draft, day: str, days: Floats, formats: list[str]) -> None:
    moments = as_moments(days)
    is_time = all(form.startswith(("%H", "%I")) and "%d" not in form for form in formats)
    draft.features.append((day, "a time of day, in days" if is_time else "a date, as days since 1970"))
    parts = {"month": moments.month, "weekday": moments.day_of_week, "hour": moments.hour}
    if moments.day.nunique() == 1:  # months, whose first days say nothing of the week
        del parts["weekday"]
    for part, values in parts.items():
        if values.nunique() > 1:
            draft.features.append(({"onehot": draft.derive(part, call(part, named(day)))}, f"its {part}"))
