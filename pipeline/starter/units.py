"""Bring a column's units to one: 3 years and 8 months become 36 and 8."""

from collections.abc import Sequence

_DAY = 86_400
# Each kind of quantity, with the size of its units. The empty unit is a bare number.
_SIZES: tuple[dict[str, float], ...] = (
    {
        "": 1,
        "k tsd thousand": 1e3,
        "lakh lac": 1e5,
        "m mn mil mio million": 1e6,
        "cr crore": 1e7,
        "b bn mrd billion": 1e9,
    },
    {
        "ms": 1e-3,
        "s sec second": 1,
        "m min minute": 60,
        "h hr hour": 3600,
        "d day": _DAY,
        "w wk week": 7 * _DAY,
        "mo mon mth month": 365.25 / 12 * _DAY,
        "y yr year": 365.25 * _DAY,
    },
    {
        "mg": 1e-3,
        "g gm gram": 1,
        "kg kilo kilogram": 1e3,
        "t tonne": 1e6,
        "oz ounce": 28.3495,
        "lb pound": 453.592,
    },
    {
        "mm": 1e-3,
        "cm": 0.01,
        "m meter metre": 1,
        "km kilometer kilometre": 1e3,
        '" in inch inche': 0.0254,
        "' ft foot feet": 0.3048,
        "yd yard": 0.9144,
        "mi mile": 1609.344,
    },
    {"ml cc": 1e-3, "cl": 0.01, "l liter litre": 1},
    {"st nd rd th": 1},
    {"b byte": 1, "kb kib": 2**10, "mb mib": 2**20, "gb gib": 2**30, "tb tib": 2**40},
)
_KINDS = [{name: size for names, size in kind.items() for name in names.split(" ")} for kind in _SIZES]


def conversions(units: Sequence[str]) -> dict[str, float] | None:
    """What to multiply by, for each unit, to get the first one. None if they are not of one known kind."""
    names = [_plain(unit) for unit in units]
    if len(set(names)) == 1:
        return dict.fromkeys(units, 1.0)
    for sizes in _KINDS:
        if all(name in sizes for name in names):
            base = sizes.get("", sizes[names[0]])
            return {unit: float(f"{sizes[name] / base:.6g}") for unit, name in zip(units, names, strict=True)}
    return None


def ledger_signs(units: Sequence[str]) -> dict[str, float] | None:
    """A credit is negative and a debit positive. None for other units; a lone Cr is a crore."""
    names = set(map(_plain, units))
    if list(units) != ["CR"] and names != {"cr", "dr"}:
        return None
    return {unit: -1.0 if _plain(unit) == "cr" else 1.0 for unit in units}


def hundredths(units: Sequence[str]) -> dict[str, float] | None:
    """For pence or cents, beside amounts that have a currency sign. None for other units."""
    are_small_change = set(map(_plain, units)) <= {"p", "pence", "c", "ct", "cent"}
    return dict.fromkeys(units, 0.01) if units and are_small_change else None


def is_multiplier(unit: str) -> bool:
    """As the k of 12k is, beside a bare 950."""
    return _plain(unit) in _KINDS[0]


def _plain(unit: str) -> str:
    name = unit.lower().removesuffix(" old").removesuffix(" ago").rstrip(".")
    return name.removesuffix("s") if len(name) > 2 else name
