"""Find the formats of a column of dates, from all of its files together."""

import calendar
import datetime
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.date_words import plain_dates, with_offsets
from pipeline.data.dates import ISO, as_moments, read_dates
from pipeline.errors import InputError, listed, quoted
from pipeline.starter.placeholders import DECADE

MOST_SHAPES = 100  # a column of dates has a few, and free text has thousands
LONGEST = 70  # letters in a date
SLIPS = 0.02  # the share of dates in the other order that counts as slips, and not as a second order
YEARS_AHEAD = 15  # how far into the future a year of two digits may lie, as for an expiry date
CENTURY = 36_525  # days, for any hundred years that hold 29 February 2000

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d(:?\d\d)?)?)?")
_TIME = re.compile(
    r"(?<!\d)(?<!^\d{4}:)\d{1,2}"  # a camera writes the day as 2024:03:31
    r"(?P<mark>:|(?<=\d{4} \d\d)[.h]|(?<=-\d\d[- ]\d\d)[.h])\d\d(?P<seconds>(?P=mark)\d\d)?(?!:?\d)"
    r"(?P<fraction>[.,]\d+)?(?P<half> ?[AP]M)?(?P<zone> ?(Z|[+-]\d\d:?\d\d))?",
    re.IGNORECASE,
)
_NAMES = {
    name.lower(): directive
    for directive, names in (
        ("%a", calendar.day_abbr),
        ("%A", calendar.day_name),
        ("%B", calendar.month_name),
        ("%b", calendar.month_abbr),
    )
    for name in names
}
_UNSEPARATED = {
    r"(?:19|20)\d{6}(T?)\d{6}": r"%Y%m%d\1%H%M%S",
    r"(?:19|20)\d{6}(T?)\d{4}": r"%Y%m%d\1%H%M",
    r"(?:19|20)\d\d[01]\d{3}": "%Y%m%d",
    r"\d{4}(?:19|20)\d\d": "{}{}%Y",
}
# What the numbers of one or two digits may be, likeliest first, by what else the date names.
_ORDERS = {
    ("", 3): ("dmy", "mdy", "ymd"),
    ("year", 2): ("dm", "md"),
    ("year", 1): ("m",),
    ("month", 2): ("dy", "yd"),
    ("month", 1): ("y", "d"),
    ("year month", 1): ("d",),
    ("year month", 0): ("",),
}


class DateFormats(NamedTuple):
    formats: list[str]
    doubts: list[str]


def find_formats(texts: pd.Series) -> DateFormats:
    """`texts` are distinct. Dates that differ only in their time of day share one order of day and month."""
    plain = with_offsets(plain_dates(texts[texts.str.len() <= LONGEST]))
    shapes = plain.str.replace(r"\d", "0", regex=True).str.replace(r"[A-Za-z]{3}", "aaa", regex=True)
    families: dict[str, list[str]] = defaultdict(list)
    for shape in shapes.value_counts().index[:MOST_SHAPES]:
        some = plain[shapes == shape]
        for example in some.iloc[:: max(1, len(some) // 24)]:  # enough to meet both "March" and "Mar"
            if (template := _template(example)) is not None:
                families[re.sub(r"[ ,T]*%[HI].*", "", template)].append(template)
    formats: list[str] = []
    doubts: list[str] = []
    for templates in families.values():
        found = _best_order(plain, list(dict.fromkeys(templates)))
        formats += found.formats
        doubts += found.doubts
    formats = _useful(plain, formats)
    if zones := sorted(set(re.findall(r"%[MSfp] ([A-Z]{3,5})\b", " ".join(formats)))):
        doubts.append(f"its times in {listed(zones)} are read as the clock shows, and not moved to UTC")
    return DateFormats(formats, doubts)


def _template(text: str) -> str | None:
    """The text's format, with {} for each number that could be a day, a month or a short year."""
    if _ISO.fullmatch(text):
        return ISO
    if re.search("[%{}]", text):
        return None
    template = _TIME.sub(_time_format, text, count=1)
    template = re.sub(
        r"(?<![%A-Za-z])[A-Za-z]{3,}", lambda word: _NAMES.get(word[0].lower(), word[0]), template
    )
    for digits, directives_for_them in _UNSEPARATED.items():
        template = re.sub(rf"(?<!\d){digits}(?!\d)", directives_for_them, template)
    template = re.sub(r"(?<!\d)\d{4}(?!\d)", "%Y", template)
    template = re.sub(r"(?<!\d)\d\d?(?!\d)", "{}", template)
    directives = re.findall("%.", template.lower())
    is_prose = len(re.findall(r"(?<![%A-Za-z])[A-Za-z]{2,}", template)) > 2  # "of", "at" and "PST" may pass
    if is_prose or re.search(r"\d", template) or len(set(directives)) < len(directives) - ("%M" in template):
        return None
    return template if _candidates(template) else None


def _time_format(time: re.Match[str]) -> str:
    return "".join(
        [
            ("%I" if time["half"] else "%H") + time["mark"] + "%M",
            time["mark"] + "%S" if time["seconds"] else "",
            f"{time['fraction'][0]}%f" if time["fraction"] else "",
            " " * time["half"].startswith(" ") + "%p" if time["half"] else "",
            " " * time["zone"].startswith(" ") + "%z" if time["zone"] else "",
        ]
    )


def _candidates(template: str) -> list[str]:
    slots = template.count("{}")
    if template == ISO or (not slots and re.match("%[HI]|%Y%m%d", template)):
        return [template]
    named = ["year"] * ("%Y" in template) + ["month"] * ("%b" in template.lower())
    orders = _ORDERS.get((" ".join(named), slots), ())
    if named == ["year"] and slots == 2 and template.index("%Y") < template.index("{}"):
        orders = ("md",)
    if re.search("[A-Za-z]{}|%Y.{}$", template) and slots == 1 and "month" not in named:
        orders = ("m",) if re.fullmatch("%Y[-/M]{}", template) else ()  # not 2020Q1, and not 2020.5
    return [template.format(*(f"%{letter}" for letter in order)) for order in orders]


def _best_order(texts: pd.Series, templates: list[str]) -> DateFormats:
    """The order that reads the most texts."""
    orders = [list(formats) for formats in zip(*map(_candidates, templates), strict=False)]
    if len(orders) == 1:
        return DateFormats(orders[0], [])
    readings = [read_dates(texts, formats) for formats in orders]
    counts = [int((~np.isnan(days)).sum()) for days in readings]
    best = int(np.argmax(counts))
    if counts[-1] == counts[best] > 0 and _span(readings[best]) > max(DECADE, 3 * _span(readings[-1])):
        best = len(orders) - 1  # read as years, the days of 20-06-03 and its like would span 31 years
    unread = np.isnan(readings[best])
    doubts: list[str] = []
    for other in set(range(len(orders))) - {best}:
        only_other = unread & ~np.isnan(readings[other])
        only_best = ~unread & np.isnan(readings[other])
        if only_other.sum() > max(1, SLIPS * only_best.sum()):
            raise InputError(
                f"its dates come in two orders, as {quoted(texts[only_best].iloc[0])} and "
                f"{quoted(texts[only_other].iloc[0])} do. Write them all as year-month-day."
            )
        differs = ~unread & (readings[other] != readings[best])
        if counts[other] == counts[best] and differs.any() and not doubts:
            doubts.append(
                f"{quoted(texts[differs].iloc[0])} is read as {orders[best][0]}, but every date fits "
                f"{orders[other][0]} too. If that is meant, change the format"
            )
    return DateFormats(orders[best], doubts)


def _span(days: Floats) -> float:
    return float(np.nanmax(days) - np.nanmin(days))


def _useful(texts: pd.Series, formats: list[str]) -> list[str]:
    """Those that read something that the ones before them do not."""
    if len(set(formats)) == 1:
        return formats[:1]
    kept = []
    for form in dict.fromkeys(formats):
        unread = np.isnan(read_dates(texts, [form]))
        if not unread.all():
            kept.append(form)
            texts = texts[unread]
    return kept


def last_year(days: Floats) -> int | None:
    """For years of two digits, which pandas puts in 1969 to 2068: the year after which 19.. is meant.

    The hundred years are cut in the longest stretch that has no date. None if pandas' own cut serves.
    """
    years = np.unique(as_moments(days[~np.isnan(days)]).year)
    today = datetime.date.today().year
    gaps = np.diff(years, append=years[0] + 100)
    if gaps.max() <= 2:  # the dates go all the way round, as those of birth do
        return today
    widest = int(gaps.argmax())
    cut = int(years[widest] + gaps[widest] // 2)
    if years[widest] > today + YEARS_AHEAD:
        cut = max(2000, cut - 100) if years[0] > 2000 else today
    return cut if 2000 <= cut < years[-1] else None
