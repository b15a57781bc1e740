"""A look at a table before any model: its columns, the target by level, and how the test rows differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Floats
from pipeline.data.columns import kind_of, numbers, to_list
from pipeline.inspection.bands import Banding, banding, level_shares, quantiles
from pipeline.inspection.wording import percent, value_text

LEVELS, BANDS = 8, 5  # for each column
LEAST_SHIFT = 0.05  # a smaller difference in a share of rows is not worth a reader's time, however certain
SURE = 3.5  # standard errors. A wide table has hundreds of bands, and chance should flag none of them
COLUMNS = ["column", "type", "missing", "distinct", "min", "median", "mean", "max", "commonest"]


class Measure(NamedTuple):
    """Something of the target, to average in each level."""

    key: str  # its column in `Description.levels`
    title: str
    values: Floats


@dataclass(frozen=True, repr=False, eq=False)
class Description:
    rows: int
    columns: pd.DataFrame  # a row for each column. `missing` is a share of the rows
    levels: pd.DataFrame  # a row for each level or band of each column, with the target's rate or mean
    differences: pd.DataFrame  # a row for each way in which the test rows differ
    rate_titles: dict[str, str]  # for each column of `levels` that tells of the target

    @property
    def rates(self) -> list[str]:
        return list(self.rate_titles)

    @property
    def telling_levels(self) -> pd.DataFrame:
        """Without those that only the test rows have, or that hold every row."""
        return self.levels[(self.levels["share"] > 0) & (self.levels["share"] < 1)]

    @property
    def _parts(self) -> dict[str, pd.DataFrame]:
        return {"columns": self.columns, "levels": self.levels, "differences": self.differences}

    def summary(self) -> dict[str, Any]:
        """What `describe --json` prints."""
        parts = {name: part.astype(object).where(part.notna(), None) for name, part in self._parts.items()}
        return {"rows": self.rows, **{name: part.to_dict("records") for name, part in parts.items()}}

    def __repr__(self) -> str:
        return "\n\n".join(f".{name}\n{part}" for name, part in self._parts.items() if len(part))

    def _repr_html_(self) -> str:
        parts = ((name, part.to_html(max_rows=60)) for name, part in self._parts.items() if len(part))
        tables = "".join(f"<p><code>.{name}</code></p>{table}" for name, table in parts)
        return f'<div class="tex2jax_ignore mathjax_ignore">{tables}</div>'


def target_measures(name: str, values: Any, classes: list[str]) -> list[Measure]:
    """The amount; or whether a row is of the positive class; or whether it is of each of many."""
    if not classes:
        return [Measure("mean", f"mean {name}", np.asarray(values, np.float64))]
    if len(classes) == 2:
        return [Measure("rate", f"{name} = {classes[1]}", values == 1)]
    return [Measure(f"rate_{label}", label, values == code) for code, label in enumerate(classes)]


def describe_tables(
    train: pd.DataFrame, weights: Floats, measures: list[Measure], test: pd.DataFrame | None
) -> Description:
    columns, levels, differences = [], [], []
    for name in train.columns:
        column, cut = train[name], banding(name, train[name], weights, LEVELS, BANDS)
        summary, bands = _summary(name, column, weights), _levels(cut, column, weights, measures)
        if test is not None:
            other = test.get(name)
            if problem := _mismatch(column, other):
                differences.append({"column": name, "difference": problem})
            elif other is not None and len(other):
                summary["test_missing"] = float(other.isna().mean())
                bands["test_share"] = np.bincount(cut.codes(other), minlength=len(bands["level"])) / len(
                    other
                )
                found = _differences(column, other, bands)
                differences += [{"column": name, "difference": text} for text in found]
        columns.append(summary)
        levels.append(pd.DataFrame(bands)[(bands["share"] > 0) | (bands.get("test_share", 0) > 0)])
    return Description(
        len(train),
        pd.DataFrame(columns, columns=COLUMNS + ["test_missing"] * (test is not None)),
        pd.concat(levels, ignore_index=True)
        if levels
        else pd.DataFrame(columns=["column", "level", "share", *(measure.key for measure in measures)]),
        pd.DataFrame(differences, columns=["column", "difference"]),
        {measure.key: measure.title for measure in measures},
    )


def _summary(name: str, column: pd.Series, weights: Floats) -> dict[str, Any]:
    distinct = level_shares(column, weights)[0]
    missing = float(np.average(column.isna(), weights=weights))
    summary = {"column": name, "type": kind_of(column), "missing": missing, "distinct": len(distinct)}
    if not len(distinct):
        return summary
    if kind_of(column) == "number":
        present = column.notna().to_numpy()
        summary |= {
            "min": float(column.min()),
            "median": _median(column, weights),
            "mean": float(np.average(numbers(column)[present], weights=weights[present])),
            "max": float(column.max()),
        }
    return summary | {"commonest": value_text(to_list(distinct[:1])[0])}


def _median(column: pd.Series, weights: Floats) -> float:
    """Midway between the two middle values, if there are two."""
    return float(quantiles(column, weights, 0.5) - quantiles(-column, weights, 0.5)) / 2


def _levels(cut: Banding, column: pd.Series, weights: Floats, measures: list[Measure]) -> dict[str, Any]:
    codes, labels = cut.codes(column), [band.label for band in cut.bands]
    rows = np.bincount(codes, weights, len(labels))
    means = {
        key: np.bincount(codes, weights * values, len(labels)) / np.where(rows > 0, rows, np.nan)
        for key, _, values in measures
    }
    return {"column": cut.name, "level": labels, "rows": rows, "share": rows / rows.sum(), **means}


def _mismatch(column: pd.Series, other: pd.Series | None) -> str | None:
    if other is None:
        return "not in the test rows"
    if kind_of(other) != kind_of(column) and other.notna().any() and column.notna().any():
        return f"{kind_of(column)} in the training rows, but {kind_of(other)} in the test rows"
    return None


def _differences(column: pd.Series, other: pd.Series, bands: dict[str, Any]) -> Iterator[str]:
    share, test_share, rows = bands["share"], bands["test_share"], bands["rows"].sum()
    pooled = (share * rows + test_share * len(other)) / (rows + len(other))
    error = np.sqrt(np.maximum(pooled * (1 - pooled), 0) * (1 / rows + 1 / len(other)))
    shifts = np.abs(test_share - share)
    clear = (shifts >= LEAST_SHIFT) & (shifts > SURE * error)
    if clear.any():
        at = int(np.argmax(shifts * clear))
        yield f"{bands['level'][at]} in {percent(test_share[at])} of test rows, against {percent(share[at])}"
    if other.isna().any() and not column.isna().any() and not clear[-1]:
        yield f"missing in {other.isna().sum():,} of the test rows, and never in training"
    if kind_of(column) == kind_of(other) == "text":
        unseen = int((other.notna() & ~other.isin(column.dropna().unique().tolist())).sum())
        if unseen:
            share_unseen = percent(unseen / len(other))
            yield f"a level that training lacks in {unseen:,} of the test rows ({share_unseen})"
