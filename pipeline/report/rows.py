"""The tables that need the data itself: who is got wrong, and what was missing."""

from typing import Any

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.keys import group_sorted
from pipeline.evaluation.study import Study
from pipeline.features.steps.fill import Fill
from pipeline.model.logistic import decide, probabilities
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
            study.table.name_of(name) for feature in model.scorer.features for name in feature.term.reads
        )
    )


def errors_by_group(model: Model, study: Study, logits: Floats) -> dict[str, Any] | None:
    """The groups that hold the most mistakes beyond their share."""
    wrong = decide(logits, model.threshold) != study.labels.codes
    found: list[dict[str, Any]] = []
    for name in columns_read(model, study):
        column = study.table[name]
        if len(np.unique(column.values[:2000])) > MOST_LEVELS:
            continue
        (levels,), groups = group_sorted([column])
        if 1 < len(levels) <= MOST_LEVELS:
            for level, rows, errors in zip(
                levels.to_list(), np.bincount(groups), np.bincount(groups, wrong), strict=True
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


def mistakes(model: Model, study: Study, logits: Floats) -> dict[str, Any] | None:
    codes, classes, ids = study.labels.codes, model.schema.classes, study.dataset.train.ids
    predicted = decide(logits, model.threshold)
    wrong = np.flatnonzero(predicted != codes)
    sureness = probabilities(logits)[predicted[wrong], wrong]
    order = np.argsort(-sureness, kind="stable")[:MOST_MISTAKES]
    names = columns_read(model, study)[:MOST_COLUMNS]
    values = [study.table[name].take(wrong[order]).to_list() for name in names]
    rows = [
        [
            row + 1 if ids is None else ids[row].as_py(),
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
    for feature in model.scorer.features:
        for name in feature.category_columns():
            seen = study.table[name].missing.any()
            remedies[study.table.name_of(name)] = "a level of its own" if seen else "an average effect"
        if feature.term.key == "missing":
            remedies.setdefault(study.table.name_of(feature.term.reads[0]), f"the term {feature.term.label}")
        for _, table in tables:
            assert table is not None
            remedies |= {
                table.name_of(name): f"the training median, {median:.6g}"
                for name, (median, _) in feature.gaps(table).items()
            }
    for step, state in model.steps:
        if isinstance(step, Fill):
            value = shown(state[-1].values.to_list()[0])
            how = (
                f"the {step.filling} by {', '.join(step.by)}"
                if step.by
                else f"the {step.filling}, {value}"
                if step.learns
                else as_written(step.filling)
            )
            remedies[study.table.name_of(step.column)] = f"filled with {how}"
    rows = []
    for name in dict.fromkeys([*model.schema.types, *remedies]):
        counts = [
            int((raw if name in raw.columns or ready is None else ready)[name].missing.sum())
            for raw, ready in tables
        ]
        if any(counts):
            rows.append(
                [
                    name,
                    f"{counts[0]:,} ({counts[0] / study.table.rows:.0%})",
                    *(f"{count:,}" for count in counts[1:]),
                    remedies.get(name, "left to the steps that read it"),
                ]
            )
    return rows
