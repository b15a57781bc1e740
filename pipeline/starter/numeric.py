"""The steps that turn a column of amounts, however they are written, into numbers."""

import numpy as np
import pandas as pd

from pipeline.arrays import Bools, Floats
from pipeline.data.amounts import bare_numbers, currencies_of, units_of, without_units
from pipeline.data.columns import LARGEST, matches
from pipeline.data.marks import OTHER_MARK, Hints, ambiguous, either_way, look_like_thousands, proven_mark
from pipeline.data.settings import Decimal
from pipeline.errors import listed, quoted
from pipeline.starter.cells import FEW, Cells
from pipeline.starter.draft import Draft, call, literal, literals, named, without
from pipeline.starter.placeholders import number_placeholders
from pipeline.starter.units import conversions, hundredths, is_multiplier, ledger_signs


def plan_numbers(draft: Draft, cells: Cells, marks: Hints) -> str | None:
    """The new column's name, for money, percents and numbers among odd cells; else None."""
    bare = bare_numbers(cells.texts)
    read = are_numbers(bare)
    has_units = units_of(cells.texts).notna().to_numpy() & ~read
    if not cells.are_mostly(read) or (has_units.sum() > 3 and _has_units(cells, has_units)):
        return None
    source = _source(draft, cells, read)
    expression = call("number", source, *_mark(draft, bare, bare, marks))
    if (fractions := _fractions_among_percents(cells, bare) & read).any():
        draft.doubts.append(f"a fraction is made a percent in {cells.describe(fractions)}")
        expression += f" * (1 if '%' in {source} else 100)"
    if 0 < cells.share(matches(cells.texts, "¢")) < 1:
        expression += f" * (0.01 if '¢' in {source} else 1)"
    return draft.derive("number", expression)


def _fractions_among_percents(cells: Cells, bare: pd.Series) -> Bools:
    """As 0.24 is beside 54%: no cell without the sign is above 1, and most of those with it are."""
    sizes, has_sign = np.abs(either_way(bare, ".")), matches(cells.texts, "%")
    are_fractions = has_sign.any() and not (sizes[~has_sign] > 1).any() and (sizes[has_sign] > 1).mean() > 0.5
    return np.asarray(~has_sign & (sizes % 1 > 0).any(where=~has_sign) & are_fractions)


def plan_quantities(draft: Draft, cells: Cells, marks: Hints) -> str | None:
    """For numbers with units, such as 3 years and 8 months."""
    bare = bare_numbers(without_units(cells.texts))
    read = are_numbers(bare)
    units = units_of(cells.texts).fillna("").where(read)
    counts = pd.Series(cells.counts).groupby(units).sum()
    counts = counts.sort_values(ascending=False, kind="stable")
    has_currency = bool(currencies_of(cells.texts[(units == "").to_numpy(bool, na_value=False)]))
    factors = (has_currency and hundredths([unit for unit in counts.index if unit])) or _factors(counts)
    if factors is not None:
        read &= units.isin(["", *factors]).to_numpy(bool)
    elif len(counts) > FEW or read.sum() <= max(FEW, 3 * len(counts)):
        return None
    if not cells.are_mostly(read) or set(counts.index) <= {""}:
        return None

    # 850 g says nothing of whether 1.250 kg has a mark between thousands.
    peers = units.isin(units[ambiguous(bare)]).to_numpy(bool)
    source, mark = _source(draft, cells, read), _mark(draft, bare, bare[peers], marks)
    unit = draft.derive("unit", call("unit", source))
    if factors is None:
        name = draft.derive("number", call("quantity", source, *mark))
        draft.features += [
            (unit, "its unit"),
            ({"cross": [unit, name]}, "its number, with a slope for each unit"),
        ]
        return name
    draft.doubts += [f"{name} is read as a minus sign" for name, factor in factors.items() if factor < 0]
    base = next((unit for unit, factor in factors.items() if factor == 1), "")
    if "" in counts.index and base:
        has_none = (units == "").to_numpy(bool, na_value=False)
        draft.doubts.append(f"the unit is taken to be {base} in {cells.describe(has_none)}")
    values = {name: factor for name, factor in factors.items() if name}
    draft.steps.append(({"encode": {"column": unit, "values": values}}, f"in {base}" if base else ""))
    expression = f"{call('quantity', source, *mark)} * coalesce({named(unit)}, 1)"
    return draft.derive("number", expression)


def plan_placeholders(draft: Draft, name: str, values: Floats) -> str:
    """The column without them. `values` are those of train and test."""
    found = number_placeholders(values)
    if not found:
        return name
    draft.doubts.append(f"{literals(found)} is far from the other values, and is read as missing")
    return draft.derive("known", without(named(name), found), "a placeholder counts as missing")


def _has_units(cells: Cells, has_units: Bools) -> bool:
    return cells.share(has_units) > 0 and units_of(cells.texts[has_units]).nunique() <= has_units.sum() / 2


def _factors(counts: pd.Series) -> dict[str, float] | None:
    """To the commonest unit. A unit in under 2% of the cells that cannot be converted is an odd cell."""
    if len(counts) > 5 * FEW:
        return None
    units = [unit for unit in counts.index if unit]
    if len(counts) > 1 and (signs := ledger_signs(units)):
        return signs
    if "" in counts.index and units and all(map(is_multiplier, units)):
        return conversions(["", *units])
    kept = units[:1]
    for unit in units[1:]:
        if conversions([*kept, unit]):
            kept.append(unit)
    lost = counts[[unit for unit in units if unit not in kept]].sum()
    return conversions(kept) if kept and lost <= 0.02 * counts.sum() else None


def _source(draft: Draft, cells: Cells, read: Bools) -> str:
    draft.make_missing(cells, ~read, "number")
    if len(signs := [sign for sign in currencies_of(cells.texts[read]) if sign != "¢"]) > 1:
        draft.doubts.append(f"it mixes {listed(signs)}, and nothing converts between them")
    return named(draft.source)


def are_numbers(bare: pd.Series) -> Bools:
    return np.asarray(np.abs(either_way(bare, ".")) <= LARGEST)


def _mark(draft: Draft, bare: pd.Series, peers: pd.Series, marks: Hints) -> list[str]:
    """number()'s argument for the decimal mark; none where no cell needs one.

    `peers` are the numbers that have the same unit as those in doubt.
    """
    proven, doubtful = proven_mark(bare), bare[ambiguous(bare)]
    if doubtful.empty:
        return [literal(",")] if proven == "," else []
    if mark := proven or marks.told:
        return [literal(mark)]
    example = doubtful.iloc[0]
    shown: Decimal = "," if "," in example else "."
    beside_whole_numbers = matches(bare, r"^[+-]?[1-9]\d+$").any()
    is_foreign = shown != (marks.in_file or ("," if marks.semicolons else "."))
    is_money = beside_whole_numbers and marks.in_file is None and shown == ","
    mark = OTHER_MARK[shown] if is_foreign or is_money or look_like_thousands(peers, shown) else shown
    value, other = (either_way(doubtful[:1], each)[0] for each in (mark, OTHER_MARK[mark]))
    draft.doubts.append(
        f"{quoted(example)} is read as {value:g}. If it means {other:g}, change the mark in its step "
        f"to {literal(OTHER_MARK[mark])}"
    )
    return [literal(mark)]
