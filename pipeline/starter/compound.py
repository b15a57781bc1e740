"""The steps for amounts in several parts, such as 2h 50m, 5'9" and 28:50."""

import re
from collections import Counter

from pipeline.data.columns import matches
from pipeline.starter.cells import FEW, Cells
from pipeline.starter.draft import Draft, call, named
from pipeline.starter.units import conversions

_PART = r"""(\d+(?:\.\d+)?) ?([A-Za-z]+|'|")"""
_PARTS = rf"^(PT)?({_PART},? ?){{1,4}}$"  # PT2H50M is ISO 8601's
_CLOCK = r"^(\d+ days?,? )?\d+(:[0-5]\d){1,2}(\.\d+)?$"


def plan_parts(draft: Draft, cells: Cells) -> str | None:
    """The name of the column of their totals, in the smallest unit. None if the cells are something else."""
    read = matches(cells.texts, _PARTS)
    if not cells.are_mostly(read) or not matches(cells.texts[read], r"[^\d.]\d").any():
        return None
    units = Counter(unit for text in cells.texts[read] for _, unit in re.findall(_PART, text))
    factors = conversions(list(units)) if 1 < len(units) <= FEW else None
    if factors is None:
        return None
    smallest = min(factors, key=factors.__getitem__)
    draft.make_missing(cells, ~read, "amount")
    parts, terms = [], []
    for place, (unit, factor) in enumerate(factors.items(), 1):
        name = draft.new_name(unit if unit.isalpha() else f"part{place}")
        pattern = rf"([\d.]+) ?{unit}(?:[^A-Za-z]|$)"
        draft.steps.append(({"extract": {"name": name, "column": draft.source, "pattern": pattern}}, ""))
        parts.append(named(name))
        terms.append(f"{factor / factors[smallest]:.4g} * number({named(name)}, '.')".removeprefix("1 * "))
    total = f"null if is_missing({call('coalesce', *parts)}) else {call('sum', *terms)}"
    return draft.derive("number", total, f"in {smallest}")


def plan_duration(draft: Draft, cells: Cells) -> str | None:
    """For times that no clock shows, such as 28:50 and 3 days 18:10:00."""
    read = matches(cells.texts, _CLOCK)
    if not cells.are_mostly(read):
        return None
    draft.make_missing(cells, ~read, "duration")
    clock, days = named(draft.source), ""
    if matches(cells.texts[read], "day").any():
        clock, days = (
            f"split({clock}, ' ', -1)",
            f" + 86400 * coalesce(number(split({clock}, ' ', 0), '.'), 0)",
        )
    last, middle, first = (f"number(split({clock}, ':', {-place}), '.')" for place in (1, 2, 3))
    total = f"{last} + 60 * {middle} + 3600 * coalesce({first}, 0){days}"
    return draft.derive("number", total, "in its last unit")
