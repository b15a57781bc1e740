"""Group rows by the values of some columns, and find new rows among those groups."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.arrays import Bools, Ints
from pipeline.data import arrow
from pipeline.data.column import Column, stack

Keys = list[Column]  # row i of these columns is the key of group i


def group(columns: Sequence[Column]) -> tuple[Keys, Ints]:
    """The distinct keys, and each row's group. Missing is a value like any other."""
    codes, size = _joint_codes(columns)
    member = np.full(size, -1)
    member[codes] = np.arange(len(codes))
    present = member >= 0
    return [column.take(member[present]) for column in columns], (np.cumsum(present) - 1)[codes]


def group_sorted(columns: Sequence[Column]) -> tuple[Keys, Ints]:
    """With the keys in sorted order, missing last."""
    keys, groups = group(columns)
    sortable = [key.strings() if key.kind == "text" else arrow.to_arrow(key.values) for key in keys]
    names = [str(index) for index in range(len(keys))]
    order = pc.sort_indices(pa.Table.from_arrays(sortable, names), [(name, "ascending") for name in names])
    order = arrow.to_numpy(order, np.int64)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return [key.take(order) for key in keys], rank[groups]


def find(keys: Keys, columns: Sequence[Column]) -> Ints:
    """Each row's group, or -1 where its key is new."""
    count = len(keys[0])
    codes, size = _joint_codes([stack(pair) for pair in zip(keys, columns, strict=True)])
    group_of = np.full(size, -1)
    group_of[codes[:count]] = np.arange(count)
    return np.asarray(group_of[codes[count:]])


def any_missing(columns: Sequence[Column]) -> Bools:
    return np.asarray(np.logical_or.reduce([column.missing for column in columns]))


def _joint_codes(columns: Sequence[Column]) -> tuple[Ints, int]:
    """One integer per row, below the returned size, that is equal exactly where all the values are."""
    joint, size = _codes(columns[0])
    for codes, count in map(_codes, columns[1:]):
        joint, size = joint * count + codes, size * count
        if size > 4 * len(joint) + 1024:
            joint, size = _hashed(joint)
    return joint, size


def _codes(column: Column) -> tuple[Ints, int]:
    if column.kind == "text":
        return np.add(column.values, 1, dtype=np.int64), len(column.levels) + 1
    values = column.values
    if len(values) and (low := values.min()) > -1e15 and values.max() < low + len(values) + 1024:
        codes = values.astype(np.int64)  # small whole numbers are their own codes
        if (codes == values).all():
            codes -= int(low)
            return codes, int(codes.max()) + 1
    return _hashed(np.where(np.isnan(values), np.nan, values + 0.0).view(np.int64))  # one NaN, one zero


def _hashed(values: Ints) -> tuple[Ints, int]:
    encoded = arrow.to_arrow(values).dictionary_encode()
    return arrow.to_numpy(encoded.indices, np.int64), len(encoded.dictionary)
