"""What the model does where a value is missing."""

from pipeline.features.steps.fill import Fill
from pipeline.inspection.lineage import Lineage
from pipeline.inspection.wording import value_text
from pipeline.options import as_written
from pipeline.runs.model import Model
from pipeline.runs.predictor import Member, members_of

BY_THE_STEPS = "left to the steps that read it"


def treatments(model: Model) -> dict[str, str]:
    """For each raw column that it reads. The members of a blend may each have their own."""
    each = [_of_member(model, member) for member in members_of(model.predictor)]
    return {
        name: ", or ".join(dict.fromkeys(own[name] for own in each if name in own)) for name in model.columns
    }


def _of_member(model: Model, member: Member) -> dict[str, str]:
    steps = [step for step, _ in (*model.steps, *member.steps)]
    lineage, features = Lineage(model.columns, steps, model.target.classes), member.predictor.features
    read = [lineage.name_of(name) for feature in features for name in feature.term.reads]
    found = {source: BY_THE_STEPS for name in read for source in lineage[name].sources}
    found |= dict.fromkeys(read, "given to the model as missing")
    for feature in features:
        found |= dict.fromkeys(map(lineage.name_of, feature.category_columns()), "a level of its own")
    for feature in features:
        for name, median in feature.medians.items():
            found[lineage.name_of(name)] = f"the training median, {value_text(median)}, stands in"
    for name in found:
        if own := lineage[name].steps:
            found[name] = _filling(own[0]) if isinstance(own[0], Fill) else BY_THE_STEPS
    return found


def _filling(step: Fill) -> str:
    if not step.learns:
        return f"filled with {as_written(step.filling)}"
    return f"filled with the {step.filling}" + (f" by {', '.join(step.by)}" if step.by else "")
