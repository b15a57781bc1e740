"""The parts of the page that show the data itself: the worst mistakes, and each column."""

from typing import Any, NamedTuple

import pandas as pd

from pipeline.config.write import entry
from pipeline.data.columns import to_list
from pipeline.data.names import match_name
from pipeline.data.predictions import Predictions
from pipeline.evaluation.study import Study
from pipeline.features.expressions.parse import reference
from pipeline.inspection.describe import Description
from pipeline.inspection.lineage import Lineage
from pipeline.inspection.mistakes import worst_rows
from pipeline.inspection.sample import taken
from pipeline.inspection.summaries import column_summary, rate_texts
from pipeline.inspection.wording import amount, percent, shortened, value_text
from pipeline.runs.model import Model

MOST_MISTAKES = 8
MOST_CELLS = 24  # of one mistaken row
MOST_LETTERS = 200  # of one cell
MOST_COLUMNS = 90  # to describe


class Mistake(NamedTuple):
    name: str  # as `explain` takes it
    verdict: str
    cells: list[tuple[str, str, bool]]  # column, value, and whether the model reads it


class ColumnCard(NamedTuple):
    name: str
    summary: str
    treatment: str  # of missing values
    levels: list[tuple[str, float, str, list[str]]]  # label, share, that share in words, the target's rates


def mistakes(model: Model, study: Study, predictions: Predictions, ranked: list[str]) -> list[Mistake]:
    """Of a wide table, they show the most important columns, and as many of those that are not used."""
    train, target, rows = study.dataset.train, model.target, worst_rows(predictions, study, MOST_MISTAKES)
    id_name = model.schema.id and match_name(model.schema.id, train.table.columns)
    unused = [name for name in train.table.columns if name not in ranked and name != id_name]
    unused = unused[: max(MOST_CELLS // 2, MOST_CELLS - len(ranked))]
    chosen = {*ranked[: MOST_CELLS - len(unused)], *unused}
    values = {name: to_list(taken(train.table[name], rows)) for name in train.table.columns if name in chosen}
    worst = predictions.take(rows)
    actual, predicted = (
        to_list(target.decode(each)) for each in (study.outcomes.values[rows], worst.decided)
    )
    found = []
    for at, row in enumerate(rows.tolist()):
        if target.classes:
            chance = percent(worst.probabilities[worst.decided[at], at])
            verdict = f"is {actual[at]}; predicted {predicted[at]}, at {chance}"
        else:
            verdict = f"is {amount(actual[at], 4)}; predicted {amount(predicted[at], 4)}"
        cells = [
            (name, shortened(value_text(own[at]), MOST_LETTERS), name in ranked)
            for name, own in values.items()
        ]
        name = str(row + 1 if train.ids is None else train.ids.iloc[row])
        found.append(Mistake(name, f"{target.name} {verdict}", cells))
    return found


def column_cards(description: Description, treatments: dict[str, str]) -> list[ColumnCard]:
    levels = description.telling_levels
    cards = []
    for column in description.columns.head(MOST_COLUMNS).to_dict("records"):
        name, own = column["column"], levels[levels["column"] == column["column"]]
        is_missing = column["missing"] or column.get("test_missing", 0) > 0
        rates = rate_texts(own[description.rates])
        rows = [
            (shortened(level, MOST_LETTERS), share, percent(share), texts)
            for level, share, texts in zip(own["level"], own["share"], rates, strict=True)
        ]
        cards.append(
            ColumnCard(name, column_summary(column), treatments.get(name, "") if is_missing else "", rows)
        )
    return cards


def missing_tip(model: Model, lineage: Lineage, columns: pd.DataFrame) -> dict[str, Any] | None:
    """How to let a missing number count. It must be marked before any step fills it."""
    numbers = columns[(columns["type"] == "number") & columns["missing"].between(0.01, 0.99)]
    marked = {term.label for term in model.predictor.terms}
    marked |= {origin.definition for origin in lineage.origins.values()}
    for name in numbers.sort_values("missing", ascending=False)["column"]:
        feature, expression = f"{name}Missing", f"is_missing({reference(name)})"
        is_marked = expression in marked or (f"missing({name})" in marked and not lineage[name].steps)
        if (
            name in model.columns
            and not is_marked
            and not match_name(feature, [*lineage.origins, *columns["column"]])
        ):
            return {
                "column": name,
                "step": entry({"derive": {feature: expression}}),
                "feature": entry(feature),
            }
    return None
