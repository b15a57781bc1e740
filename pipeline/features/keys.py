"""Find rows among the groups that were learned, by the values of some columns."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import (
    aligned,
    categories_of,
    codes_of,
    kind_of,
    numbers,
    pick,
    table_of,
)


def look_up(by_key: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """For each row of the table, its key's row of a result of `groupby`; all missing if the key is new."""
    known = by_key.index.to_frame(index=False)
    places = find([known[name] for name in known], [table[name] for name in known])
    return table_of({name: pick(by_key[name], places) for name in by_key.columns}, len(table))


def find(known: Sequence[pd.Series], columns: Sequence[pd.Series]) -> Ints:
    """Each row's place among the known keys, or -1. Missing is a value like any other."""
    count, pairs = len(known[0]), zip(known, columns, strict=True)
    groups = _group_numbers(_stacked_codes(*pair) for pair in pairs)
    place_of = np.full(groups.max(initial=0) + 1, -1)
    place_of[groups[:count]] = np.arange(count)
    return np.asarray(place_of[groups[count:]])


def distinct_rows(columns: Sequence[pd.Series], sort: bool = False) -> tuple[list[pd.Series], Ints]:
    """The distinct keys, and each row's place among them. In sorted order, missing comes last."""
    groups = _group_numbers(map(_codes, columns))
    member = np.full(groups.max(initial=0) + 1, -1)
    member[groups] = np.arange(len(groups))
    members = member[member >= 0]
    if sort:
        members = members[np.lexsort([sorted_ranks(column, members) for column in columns][::-1])]
    place_of = np.empty(len(member), np.intp)
    place_of[groups[members]] = np.arange(len(members))
    keys = [pd.Series(column.array.take(members), name=column.name, copy=False) for column in columns]
    return keys, place_of[groups]


def key_index(keys: Sequence[pd.Series]) -> pd.Index:
    """The index that `groupby` would give a result for these keys."""
    return pd.Index(keys[0]) if len(keys) == 1 else pd.MultiIndex.from_arrays(list(keys))


def sorted_ranks(column: pd.Series, rows: Ints | slice = slice(None)) -> Ints:
    """Whole numbers that sort as the values do: text alphabetically, and missing last."""
    if kind_of(column) != "text":
        return np.unique(numbers(column)[rows], return_inverse=True)[1]
    order = categories_of(column).array.argsort()
    return np.append(np.argsort(order), len(order))[codes_of(column)[rows]]


def _codes(column: pd.Series) -> Ints:
    """From 0, and equal exactly where the values are."""
    codes = codes_of(column) if kind_of(column) == "text" else pd.factorize(numbers(column))[0]
    return np.add(codes, 1, dtype=np.intp)


def _stacked_codes(first: pd.Series, second: pd.Series) -> Ints:
    first, second = aligned([first, second])
    if kind_of(first) == "text":
        return np.concatenate([_codes(first), _codes(second)])
    return _codes(pd.Series(np.concatenate([numbers(first), numbers(second)]), copy=False))


def _group_numbers(codes: Iterable[Ints]) -> Ints:
    """Equal exactly where all the codes are. `groupby(...).ngroup()` costs ten times as much on a small
    table, and this runs for every category in every fold."""
    joint, *others = codes
    for more in others:
        joint = pd.factorize(joint * (more.max(initial=0) + 1) + more)[0]
    return joint
