"""The other column that most changes the shape of an effect."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.inspection.bands import Band

LEAST_SHARE = 0.05  # of an effect's variance; below this, the groups' curves look alike
FEWEST_ROWS, SMALLEST_BAND = 20, 0.04  # in rows and as a share of them, for a curve of its own


class Split(NamedTuple):
    column: str
    bands: list[Band]
    predictions: Floats  # (bands, outputs, values): the mean over each band's rows


def strongest_split(
    predictions: Floats, logits: Floats, weights: Floats, others: Mapping[str, tuple[list[Band], Ints]]
) -> Split | None:
    """`predictions` and `logits` are (outputs, values, rows). `others` gives each row's band in each column.

    Where there is no interaction, all rows' curves of logits are parallel. So each row's curve is centred,
    and the best column is the one whose bands account for most of the differences that are left."""
    shapes = (logits - logits.mean(axis=1, keepdims=True)).reshape(-1, len(weights))
    differences = shapes - np.average(shapes, axis=1, weights=weights)[:, None]
    best, most = None, LEAST_SHARE * float((shapes**2 @ weights).sum()) + 1e-9
    fewest = max(FEWEST_ROWS, SMALLEST_BAND * weights.sum())
    for name, (bands, codes) in others.items():
        counts = np.bincount(codes, weights, len(bands))
        kept = [at for at, band in enumerate(bands) if band.condition and counts[at] >= fewest]
        means = (codes[:, None] == kept) * weights[:, None] / counts[kept]  # (rows, bands), to average by
        explained = float(((differences @ means) ** 2 @ counts[kept]).sum())
        if len(kept) > 1 and explained > most:
            best = Split(name, [bands[at] for at in kept], np.moveaxis(predictions @ means, -1, 0))
            most = explained
    return best
