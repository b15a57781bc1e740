"""How sure the differences between weights are: of a level from its reference, and of a class from the first.

Under a penalty every level has a weight, and with many classes every class. Only differences mean anything.
"""

import math
from collections.abc import Sequence

import numpy as np

from pipeline.features.design import Design
from pipeline.features.feature import Feature
from pipeline.model.inference import Inference


def reference_cell(feature: Feature, has_weight: Sequence[bool]) -> int:
    """The cell that the fit held at 0 if there is one, and else the commonest."""
    return int(np.argmax(feature.counts) if all(has_weight) else np.argmin(has_weight))


def contrast_errors(inference: Inference, design: Design) -> list[list[float | None]] | None:
    """For each class, one for each of the features' weights, in their order."""
    if inference.errors is None or inference.covariance_factor is None:
        return None
    columns = design.problem.X.columns
    errors = np.atleast_2d(inference.errors)[:, -columns:]  # the bias comes first
    factor = inference.covariance_factor.reshape(-1, *np.atleast_2d(inference.errors).shape)[..., -columns:]
    if len(errors) > 1:
        factor = factor - factor[:, :1]
    found = []
    for feature, places in zip(design.features, design.places, strict=True):
        own = places[places >= 0]
        parts = factor[..., own]
        if feature.keys and len(own) == feature.cells == places.size:
            parts = parts - parts[..., [reference_cell(feature, [True])]]
        found.append(np.where(np.isnan(errors[:, own]), np.nan, np.sqrt((parts**2).sum(axis=0))))
    return [[None if math.isnan(error) else error for error in row] for row in np.hstack(found).tolist()]
