"""What the model does where a value is missing."""

from pipeline.features.linear import Linear
from pipeline.features.steps.fill import Fill
from pipeline.inspection.lineage import Lineage
from pipeline.inspection.wording import value_text
from pipeline.options import as_written
from pipeline.runs.model import Model


def treatments(model: Model, lineage: Lineage) -> dict[str, str]:
    """For each raw column that it reads."""
    found = dict.fromkeys(model.columns, "left to the steps that read it")
    for term in model.predictor.terms:
        found |= dict.fromkeys(map(lineage.name_of, term.reads), "given to the model as missing")
    if isinstance(model.predictor, Linear):
        for feature in model.predictor.features:
            found |= dict.fromkeys(map(lineage.name_of, feature.category_columns()), "a level of its own")
        for feature in model.predictor.features:
            for name, median in feature.medians.items():
                found[lineage.name_of(name)] = f"the training median, {value_text(median)}, stands in"
    for name in model.columns:
        if steps := lineage[name].steps:
            found[name] = (
                _filling(steps[0]) if isinstance(steps[0], Fill) else "left to the steps that read it"
            )
    return {name: found[name] for name in model.columns}


def _filling(step: Fill) -> str:
    if not step.learns:
        return f"filled with {as_written(step.filling)}"
    return f"filled with the {step.filling}" + (f" by {', '.join(step.by)}" if step.by else "")
