"""How the prediction changes with one raw column: its partial dependence.

The column is set to each value of a grid in a sample of the training rows, the steps are run, and the
predictions are averaged. So whatever is made from the column changes with it, in any kind of model.
"""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pipeline.arrays import Floats, Ints
from pipeline.data.columns import kind_of, pick, table_of, to_list
from pipeline.data.names import match_name
from pipeline.errors import InputError, listed, quoted, suggest
from pipeline.features.prepare import apply_steps
from pipeline.features.steps.bin import Bin
from pipeline.features.steps.derive import Derive
from pipeline.features.terms import OneHot
from pipeline.features.terms.words import Words
from pipeline.inspection.bands import Band, banding
from pipeline.inspection.grid import FEW_NUMBERS, MOST_LEVELS, Grid, grid_for, is_open_ended
from pipeline.inspection.interaction import Split, strongest_split
from pipeline.inspection.probe import LEADERS, MOST_COLUMNS, PROBE_ROWS, Probe
from pipeline.inspection.sample import SURVEY_ROWS, sample_of
from pipeline.inspection.wording import level_text, value_text
from pipeline.inspection.words import WordEffect, WordList, measure, strongest_words
from pipeline.runs.model import Model
from pipeline.runs.run import Run

MOST_WORDS = 12  # each way
SPLIT_LEVELS, SPLIT_BANDS = 4, 3  # more curves than this cannot be told apart in one small chart


class Curve(NamedTuple):
    column: str  # raw, or else made from a raw column that has no grid
    grid: Grid
    predictions: Floats  # (outputs, values): each class's mean probability, or the mean amount
    split: Split | None
    definition: str  # how the steps made it; none if its values are those of the file

    @property
    def is_date(self) -> bool:
        """Then its values are days since 1970."""
        return bool(re.fullmatch(r"(try_)?date\([^()]*\)", self.definition))

    def written(self, value: Any) -> str:
        if self.is_date and value is not None:
            return str(np.datetime64(round(value), "D"))
        return value_text(value) if self.grid.edges else level_text(value)


class Effects:
    def __init__(self, model: Model, raw: pd.DataFrame, weights: Floats | None) -> None:
        self.model, self.header = model, list(raw.columns)
        used = table_of({name: raw[name] for name in model.columns}, len(raw))
        self.survey = sample_of(used, weights, SURVEY_ROWS)
        sample = sample_of(self.survey.table, self.survey.weights, PROBE_ROWS)
        self.probe = Probe(model, sample.table, sample.weights)
        self.lineage = self.probe.lineage
        self._probed = sample.rows  # among those of the survey
        self._bands: dict[str, tuple[list[Band], Ints]] = {}

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.model, run.study.dataset.train.table, run.study.outcomes.weights)

    @cached_property
    def ranking(self) -> dict[str, float]:
        """The raw columns, the most important first."""
        return self.probe.importances()

    @property
    def unranked(self) -> list[str]:
        """The columns that cannot be changed by themselves."""
        return [name for name in self.model.columns if name not in self.ranking]

    def shown_by(self, column: str) -> list[str]:
        """The column itself; or, if a grid of it would mean nothing, the features made from it.

        Text that is read as words is left to `words`."""
        made = [name for name in self._read_and_made if column in self.lineage[name].sources]
        # The bands of one of them are already in its curve.
        made = [name for name in made if not any(self._bins(name, other) for other in made)]
        is_label = kind_of(self.survey.table[column]) == "text" or self._is_code(column)
        is_open = is_label and is_open_ended(self.survey.table[column], self.survey.weights)
        if self.has_words(column) or (made and is_open) or self._is_text_for_numbers(column, made):
            return [column, *made] if column in self._read else made
        return [column]

    @cached_property
    def _read(self) -> list[str]:
        """The columns that the terms read, other than as words."""
        terms = [term for term in self.model.predictor.terms if not isinstance(term, Words)]
        return list(dict.fromkeys(self.lineage.name_of(name) for term in terms for name in term.reads))

    @cached_property
    def _read_and_made(self) -> list[str]:
        return [name for name in self._read if name not in self.lineage.raw]

    @cached_property
    def _read_as_words(self) -> list[str]:
        return [term.column for term in self.model.predictor.terms if isinstance(term, Words)]

    def has_words(self, column: str) -> bool:
        return any(self.lineage.depends(text, column) for text in self._read_as_words)

    def through(self, column: str) -> list[str]:
        """What stands in for a raw column's curve, in words."""
        return ["its words"] * self.has_words(column) + [
            made for made in self.shown_by(column) if made != column
        ]

    def words(self, column: str | None = None) -> list[tuple[WordList, list[WordEffect]]]:
        lists = strongest_words(self.model, MOST_WORDS)
        if column is not None:
            lists = [each for each in lists if self.lineage.depends(each.column, self._named(column))]
            if not lists and self.has_words(self._named(column)) and not self.curves(column):
                raise InputError(
                    f"{quoted(column)} is read as words, and this model has no weights to choose them by. "
                    "Use explain on a row, or run the config with model.kind: linear."
                )
        return [(each, measure(self.model, self._prepared, self.survey.weights, each)) for each in lists]

    def curve(self, column: str, most_levels: int = MOST_LEVELS) -> Curve:
        probe, values = self.probe, self.survey.table
        is_made = column not in self.lineage.raw or self._is_text_for_numbers(column, [column])
        if is_made:
            probe, values = self._probe_after(column), self._prepared
        grid = grid_for(values[column], self.survey.weights, self._is_code(column), most_levels)
        try:
            predictions = probe.with_each(column, grid.values)
        except InputError as error:
            raise InputError(
                f"{column} cannot be changed by itself, since a step then fails: {error}"
            ) from None
        others = {
            name: self._bands_of(name)
            for source in self._partners(column)
            for name in self.shown_by(source)
            if not (self.lineage.depends(name, column) or self.lineage.depends(column, name))
        }
        split = strongest_split(predictions, self._logits(predictions), probe.weights, others)
        means = np.average(predictions, axis=-1, weights=probe.weights)
        return Curve(column, grid, means, split, self.lineage[column].definition if is_made else "")

    def curves(self, column: str | None = None) -> list[Curve]:
        """Of one column, raw or made, or else of every raw column in the order of the ranking."""
        names = list(self.ranking) if column is None else [self._named(column)]
        shown: list[str] = []
        for name in names:
            if name in self.lineage.raw:
                shown += self.shown_by(name)
            elif not self.has_words(name):
                shown.append(name)
        distinct = list(dict.fromkeys(shown))
        return self.possible_curves(distinct) if column is None else [self.curve(name) for name in distinct]

    def possible_curves(self, columns: list[str], most_levels: int = MOST_LEVELS) -> list[Curve]:
        """Of those columns whose changed rows the steps accept."""
        curves = []
        for column in columns:
            with suppress(InputError):
                curves.append(self.curve(column, most_levels))
        return curves

    def _named(self, column: str) -> str:
        if name := match_name(column, self.lineage.raw) or match_name(column, self._prepared.columns):
            return name
        if match_name(column, self.header):
            raise InputError(
                f"the model does not read {quoted(column)}, so it has no effect. "
                f"Choose from: {listed(self.lineage.raw, 20)}."
            )
        raise InputError(f"no column {quoted(column)}. {suggest(column, self._prepared.columns)}")

    def _bins(self, name: str, other: str) -> bool:
        steps = self.lineage[name].steps
        return name != other and isinstance(steps[0], Bin) and self.lineage.name_of(steps[0].column) == other

    def _is_text_for_numbers(self, column: str, made: list[str]) -> bool:
        """Such as "3 years" or "$1,200": many levels, which a formula turns into a number."""
        text = self.survey.table[column]
        if kind_of(text) != "text" or len(text.cat.categories) <= FEW_NUMBERS:
            return False
        derived = (
            name for name in made if any(isinstance(step, Derive) for step in self.lineage[name].steps)
        )
        return any(kind_of(self._prepared[name]) == "number" for name in derived)

    def _is_code(self, column: str) -> bool:
        """Whether the model only ever asks which value it is, and never how large."""
        terms = self.probe.part_reading(self.lineage[column].sources)[0].predictor.terms
        for factor in (factor for term in terms for factor in term.factors):
            for name in map(self.lineage.name_of, factor.columns):
                if name == column and not self.lineage[name].steps:
                    measured = not isinstance(factor, OneHot)
                elif column in self.lineage.raw:
                    measured = column in self.lineage[name].measured
                else:
                    measured = self.lineage.depends(name, column)
                if measured:
                    return False
        return True

    def _probe_after(self, column: str) -> Probe:
        """For a made column: the rows as its last step leaves them, and the rest of the model."""
        steps, last = self.model.steps, self.lineage[column].steps[-1]
        done = 1 + max(at for at, (step, _) in enumerate(steps) if step is last)
        rest = replace(self.model, steps=steps[done:])
        return Probe(rest, apply_steps(steps[:done], self.probe.table), self.probe.weights)

    def _logits(self, predictions: Floats) -> Floats:
        """The scale on which a model without interactions is a plain sum."""
        if not self.model.target.classes:
            return np.log1p(np.maximum(predictions, 0)) if self.model.target.log else predictions
        logs = np.log(np.maximum(predictions, np.finfo(float).tiny))
        return np.asarray(logs - logs.mean(axis=0))

    @cached_property
    def _prepared(self) -> pd.DataFrame:
        return self.model.prepare(self.survey.table)

    def _partners(self, column: str) -> list[str]:
        """The raw columns that may change its effect: those that share a term with it."""
        partners = self.probe.part_reading(self.lineage[column].sources)[1]
        return partners if len(partners) <= MOST_COLUMNS else list(self.ranking)[:LEADERS]

    def _bands_of(self, name: str) -> tuple[list[Band], Ints]:
        """The bands by which a column may split a curve, and each sampled row's band."""
        if name not in self._bands:
            table = self.survey.table if name in self.survey.table else self._prepared
            column = pick(table[name], self._probed)
            cut = banding(name, column, self.probe.weights, SPLIT_LEVELS, SPLIT_BANDS)
            self._bands[name] = cut.bands, cut.codes(column)
        return self._bands[name]


def effects_table(run: Run, column: str | None = None) -> pd.DataFrame:
    """What `effects --json` holds. A text that is read only as words has no curves, and gives its words."""
    effects, classes = Effects.of(run), run.model.target.classes
    return pd.DataFrame(
        curve_rows(effects.curves(column), classes) or word_rows(effects.words(column), classes)
    )


def word_rows(lists: list[tuple[WordList, list[WordEffect]]], classes: list[str]) -> list[dict[str, Any]]:
    return [
        {
            "column": each.column,
            **({"class": classes[each.output]} if len(classes) > 2 else {}),
            **effect._asdict(),
        }
        for each, effects in lists
        for effect in effects
    ]


def curve_rows(curves: list[Curve], classes: list[str]) -> list[dict[str, Any]]:
    """One for each value and, if there are more than two, each class."""
    return [
        {
            "column": curve.column,
            "value": value,
            **({"class": classes[output]} if len(classes) > 2 else {}),
            "prediction": float(curve.predictions[output, at]),
        }
        for curve in curves
        for at, value in enumerate(to_list(curve.grid.values))
        for output in outputs_shown(classes)
    ]


def outputs_shown(classes: list[str]) -> list[int]:
    """Of two classes, the positive one says it all."""
    return [1] if len(classes) == 2 else list(range(max(len(classes), 1)))
