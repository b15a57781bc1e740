"""The tables that need the data itself: who is got wrong, and what was missing."""

from typing import Any

import numpy as np

from pipeline.data.columns import pick, to_list
from pipeline.data.predictions import Predictions
from pipeline.evaluation.study import Study
from pipeline.features.keys import distinct_rows
from pipeline.features.steps.fill import Fill
from pipeline.options import as_written
from pipeline.runs.explain import shown
from pipeline.runs.model import Model

MOST_LEVELS = 15
MOST_GROUPS = 12
MOST_MISTAKES = 10
MOST_COLUMNS = 8


def columns_read(model: Model, study: Study) -> list[str]:
    return list(
        dict.fromkeys(
            study.prepared.name_of(name)
            for feature in model.predictor.features
            for name in feature.term.reads
        )
    )


def errors_by_group(model: Model, study: Study, predictions: Predictions) -> dict[str, Any] | None:
    """The groups that hold the most mistakes beyond their share."""
    wrong = predictions.decided != study.outcomes.values
    found: list[dict[str, Any]] = []
    for name in columns_read(model, study):
        column = study.table[name]
        if column[:2000].nunique() > MOST_LEVELS:
            continue
        (levels,), groups = distinct_rows([column], sort=True)
        if 1 < len(levels) <= MOST_LEVELS:
            for level, rows, errors in zip(
                to_list(levels), np.bincount(groups), np.bincount(groups, wrong), strict=True
            ):
                found.append(
                    {
                        "name": f"{name} = {shown(level)}",
                        "rows": rows,
                        "rate": errors / rows,
                        "excess": errors - rows * wrong.mean(),
                    }
                )
    found = [group for group in found if group["excess"] >= 1]
    if not found:
        return None
    chosen = sorted(found, key=lambda group: -group["excess"])[:MOST_GROUPS]
    reading = (
        f"{chosen[0]['name']} is wrong {chosen[0]['rate']:.0%} of the time, against "
        f"{wrong.mean():.0%} overall: a place to look for a new feature."
    )
    return {"groups": chosen, "reading": reading}


def mistakes(model: Model, study: Study, predictions: Predictions) -> dict[str, Any] | None:
    codes, classes, ids = study.outcomes.values, model.target.classes, study.dataset.train.ids
    predicted = predictions.decided
    wrong = np.flatnonzero(predicted != codes)
    sureness = predictions.probabilities[predicted[wrong], wrong]
    order = np.argsort(-sureness, kind="stable")[:MOST_MISTAKES]
    names = columns_read(model, study)[:MOST_COLUMNS]
    values = [to_list(pick(study.table[name], wrong[order])) for name in names]
    rows = [
        [
            row + 1 if ids is None else ids[row],
            classes[codes[row]],
            classes[predicted[row]],
            f"{sure:.1%}",
            *(shown(column[at]) for column in values),
        ]
        for at, (row, sure) in enumerate(zip(wrong[order].tolist(), sureness[order], strict=True))
    ]
    return (
        {
            "header": ["row" if ids is None else model.schema.id, "label", "predicted", "sure", *names],
            "rows": rows,
        }
        if rows
        else None
    )


def missing_values(model: Model, study: Study) -> list[list[Any]]:
    """For each column that has gaps before or after the steps: how many, and what stood in."""
    tables = [
        (study.dataset.train.table, study.table),
        *([(study.dataset.test.table, study.test)] if study.dataset.test else []),
    ]
    remedies: dict[str, str] = {}
    for feature in model.predictor.features:
        for name in feature.category_columns():
            seen = study.table[study.prepared.name_of(name)].isna().any()
            remedies[study.prepared.name_of(name)] = "a level of its own" if seen else "an average effect"
        if feature.term.key == "missing":
            remedies.setdefault(
                study.prepared.name_of(feature.term.reads[0]), f"the term {feature.term.label}"
            )
        for name, median in feature.medians.items():
            column = study.prepared.name_of(name)
            if any(table is not None and table[column].isna().any() for _, table in tables):
                remedies[column] = f"the training median, {median:.6g}"
    for step, state in model.steps:
        if isinstance(step, Fill):
            value = shown(state.overall)
            how = (
                f"the {step.filling} by {', '.join(step.by)}"
                if step.by
                else f"the {step.filling}, {value}"
                if step.learns
                else as_written(step.filling)
            )
            remedies[study.prepared.name_of(step.column)] = f"filled with {how}"
    rows = []
    for name in dict.fromkeys([*model.schema.types, *remedies]):
        counts = [
            int((raw if name in raw.columns or ready is None else ready)[name].isna().sum())
            for raw, ready in tables
        ]
        if any(counts):
            rows.append(
                [
                    name,
                    f"{counts[0]:,} ({counts[0] / study.rows:.0%})",
                    *(f"{count:,}" for count in counts[1:]),
                    remedies.get(name, "left to the steps that read it"),
                ]
            )
    return rows
