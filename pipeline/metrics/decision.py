"""From logits to a label."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.predictions import Predictions
from pipeline.model.family import Family
from pipeline.options import State


class Rule(State, frozen=True):
    """Of two classes, the positive one from a threshold up. Of more, the likeliest."""

    threshold: float = 0.5

    def apply(self, family: Family, logits: Floats) -> Predictions:
        if not family.classes:
            return Predictions(family, logits, logits)
        if logits.ndim > 1:
            return Predictions(family, logits, logits.argmax(axis=0))
        return Predictions(family, logits, (logits >= family.link(np.array(self.threshold))).astype(np.int8))
