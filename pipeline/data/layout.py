"""Find the separator and the header among a file's first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from pipeline.data.names import plain_name
from pipeline.data.settings import Decimal

SEPARATORS = ",;\t|"
_NUMBER_STARTS = frozenset("0123456789-")  # most cells start so, and few names do


class Expected(NamedTuple):
    """What the config says of a file."""

    names: Collection[str] = ()  # columns that it should have
    columns: list[str] | None = None  # all of them, in order, if it has no header
    target: str | None = None  # which a file without a header may lack


class Layout(NamedTuple):
    separator: str
    header: list[str]
    skipped_rows: int  # the header and all above it
    skipped_lines: int  # the same in lines, since a quoted cell may hold several
    body: list[list[str]]  # the first rows of data
    matches: int  # expected names in the header

    @property
    def decimal(self) -> Decimal | None:
        """7,25 can only have a decimal comma and 7.25 a point, while 7,250 and 7.250 could be thousands."""
        marks = {
            found[1] for row in self.body for cell in row if (found := _SURE_DECIMAL.fullmatch(cell.strip()))
        }
        return "," if marks == {","} else "." if marks == {"."} else None


_SURE_DECIMAL = re.compile(r"[+-]?\d+([.,])(\d{1,2}|\d{4,})")


def records(lines: Iterable[str], separator: str) -> "Iterator[list[str]]":
    csv.field_size_limit(2**31 - 1)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_layout(lines: list[str], expected: Expected) -> Layout:
    """Try each separator, and keep the one that best explains the lines."""
    told = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.IGNORECASE)
    separators = told[1] if told and told[1] in SEPARATORS else SEPARATORS

    def merit(layout: Layout) -> tuple[int, int, int]:
        fitting = sum(len(row) == len(layout.header) for row in layout.body)
        return layout.matches, fitting * (len(layout.header) > 1), len(layout.header)

    return max((_layout(lines, separator, expected, bool(told)) for separator in separators), key=merit)


def _layout(lines: list[str], separator: str, expected: Expected, told: bool) -> Layout:
    reader = records(lines, separator)
    rows: list[list[str]] = []
    ends = [0]
    for row in reader:
        rows.append([] if told and not rows else row)
        ends.append(reader.line_num)  # type: ignore[attr-defined]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count)
    width = max(widths, key=lambda width: (widths[width], width), default=0)

    names = {plain_name(name) for name in expected.columns or expected.names}
    has_numbers = any(name[:1] in _NUMBER_STARTS for name in names)
    headings = ([cell for cell in row if has_numbers or cell[:1] not in _NUMBER_STARTS] for row in rows)
    matches = [len(names.intersection(map(plain_name, row))) for row in headings]
    best = max(range(len(rows)), key=lambda at: (matches[at], len(rows[at]) >= width - 1))

    if expected.columns and matches[best] <= width / 2:
        header = expected.columns
        if width == len(header) - 1:
            header = [name for name in header if name != expected.target]
        start = next(
            (
                at
                for at, count in enumerate(filled)
                if count > len(header) / 2 or (len(rows[at]) == width and count > 1)
            ),
            0,
        )
        return Layout(separator, header, start, ends[start], rows[start:], 0)
    if not matches[best]:  # then the header is the first row that is about full
        best = next(
            (at for at, count in enumerate(filled) if count >= max(max(filled) - 1, min(width, 2))), 0
        )
    return Layout(separator, rows[best], best + 1, ends[best + 1], rows[best + 1 :], matches[best])
