"""The features for one column, by its nature."""

import pandas as pd

from pipeline.data.columns import (
    flag_column,
    kind_of,
    level_counts,
    levels_of,
    matches,
)
from pipeline.errors import InputError
from pipeline.features.expressions.functions import slice_
from pipeline.starter.associations import CLEAR_GAIN, Associations
from pipeline.starter.cells import FEW
from pipeline.starter.draft import Draft, call, named
from pipeline.starter.survey import is_id_name, nature_of

LEFT_OUT = {
    "constant": "it has the same value in every row.",
    "id": "it is an id, different in every row.",
    "code": "most rows have a value of their own. `search` tries its parts.",
}
MANY_LEVELS = 100  # from here on, a code's first letters may tell more than the whole
COMMON = 5  # rows that a code needs for a weight of its own


def add_features(draft: Draft, name: str, values: pd.Series, associations: Associations) -> None:
    """`name` and `values` are the column's, after its steps. Raises the reason to leave it out."""
    nature, levels = nature_of(draft.column, values, associations)
    is_text = kind_of(values) == "text"
    if nature == "constant":
        raise InputError(LEFT_OUT[nature])
    if nature == "presence":
        draft.features[:] = [({"missing": name}, "it has one value, or none")]
    elif draft.features or nature == "number":
        _add_number(draft, name, values, associations)
    elif nature == "free text":
        draft.features.append(({"words": name}, "free text: a weight for each word"))
    elif is_text:
        _add_codes(draft, nature == "category", values, levels, associations)
    elif nature == "category":
        draft.features.append(
            ({"onehot": name}, f"whole numbers that act as a category of {levels:,} levels")
        )
    if not draft.features:
        raise InputError(LEFT_OUT[nature])


def _add_number(draft: Draft, name: str, values: pd.Series, associations: Associations) -> None:
    missing = values.isna()
    if not draft.features:  # a date and a number with units come with theirs
        kind = "true or false" if kind_of(values) == "flag" else "a number"
        filled = f"; its {missing.sum():,} missing cells get the median" if missing.any() else ""
        draft.features.append((name, kind + filled))
    if missing.any() and associations.gain(flag_column(missing)) > CLEAR_GAIN / 3:
        draft.features.append(({"missing": name}, "whether it is missing tells something too"))


def _add_codes(
    draft: Draft, is_category: bool, values: pd.Series, levels: int, associations: Associations
) -> None:
    column, counts = draft.column, level_counts(values)
    if is_category:
        draft.features.append((column, f"a category of {levels:,} levels"))
    elif counts[counts >= COMMON].sum() >= 0.1 * len(values):
        pooled = {"onehot": {"column": column, "min_count": COMMON}}
        draft.features.append((pooled, f"a code of {levels:,} levels; the rare ones share a weight"))
    if (is_category and levels <= FEW) or is_id_name(column) or "`" in column:
        return
    if matches(levels_of(values), r"^\d{1,15}$").mean() > 0.95:
        comment = "its digits as a number, in case their order means something"
        draft.features.append((draft.derive("number", call("number", named(column))), comment))
    if is_category and levels < MANY_LEVELS:
        return
    gains = {length: associations.gain(slice_(values, 0, length)) for length in (1, 2, 3)}
    length = max(gains, key=gains.__getitem__)
    if gains[length] > CLEAR_GAIN + max(0.0, associations.gain(values)):
        start = draft.derive("start", call("slice", named(column), "0", str(length)))
        draft.features.append((start, f"how {column} starts"))
