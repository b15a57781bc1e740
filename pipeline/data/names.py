"""Match the names that people type to the names that a table has."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from pipeline.errors import InputError, listed, quoted, suggest


def plain_name(name: str) -> str:
    """A column's name without its letter case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", "").split())


def words_of(name: str) -> str:
    """`storeID` and `Store_Id` are both `store id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def match_name(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant: the same, or else the same but for case and spacing."""
    if name in names:
        return name
    plain = plain_name(name)
    found = [other for other in names if plain_name(other) == plain]
    if len(found) > 1:
        raise InputError(f"{quoted(name)} could be any of the columns {listed(found)}. Spell it exactly.")
    return found[0] if found else None


def require_name(name: str, names: Collection[str], unused: Sequence[str] = ()) -> str:
    """`unused` has more names to suggest: those of the file's columns that were not loaded."""
    if found := match_name(name, names):
        return found
    raise InputError(f"no column {quoted(name)}. {suggest(name, [*unused, *names])}")
