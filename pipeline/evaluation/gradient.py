"""The gradient check on a config's own objective."""

import numpy as np
from msgspec.structs import replace

from pipeline.arrays import Floats
from pipeline.errors import InputError, blame
from pipeline.evaluation.study import Study
from pipeline.model.gradcheck import GradientCheck, check_gradient

MOST_WEIGHTS = 200  # each costs two passes over the data


def check_on_data(study: Study) -> tuple[GradientCheck, list[str]]:
    """At random weights, in the standard units that Newton's method works in: there a step of 1e-4 is
    small for every column. The kink of l1 has no gradient, and is left out."""
    if study.config.model.kind != "linear":
        with blame("model", "kind"):
            raise InputError("trees have no weights, so no gradient to check. Add --set model.kind=linear.")
    settings = replace(study.config.model, solver="auto", l1=0)
    design = study.design()
    objective = design.problem.objective(settings, 1.0 if settings.l2 == "auto" else settings.l2)
    names = ["bias"] * settings.bias + design.column_names()

    def loss(weights: Floats) -> float:
        return objective.at(weights).loss

    random = np.random.default_rng(settings.seed)
    weights = random.normal(scale=0.1, size=objective.shape)
    chosen = np.sort(random.permutation(weights.size)[:MOST_WEIGHTS])
    indices = [tuple(map(int, np.unravel_index(at, weights.shape))) for at in chosen]
    classes = study.dataset.schema.target.classes
    labels = [names[at[-1]] + (f" ({classes[at[0]]})" if len(at) > 1 else "") for at in indices]
    return check_gradient(loss, lambda point: objective.at(point).gradient, weights, indices), labels
