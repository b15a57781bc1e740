"""Lay predictions out as the competition wants them, and check the result."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import number_column, table_of, take_rows
from pipeline.data.dataset import Rows, Schema
from pipeline.data.ids import read_ids
from pipeline.data.labels import meaning, show_the_positive, sorted_labels
from pipeline.data.layout import Expected
from pipeline.data.names import match_name
from pipeline.data.predictions import Predictions
from pipeline.data.read import read_sheet
from pipeline.data.sample import answer_columns, class_named, classes_of, spellings_of, values_shown
from pipeline.data.settings import SubmissionSettings
from pipeline.data.sheet import UNNAMED, Sheet
from pipeline.data.target import Target
from pipeline.errors import InputError, PipelineError, blame, listed, quoted


@dataclass(frozen=True)
class Form:
    """The shape of a file of predictions."""

    id: str | None
    columns: dict[str, int | None]  # the class whose probability each holds, or None for the label or amount
    target: Target  # with its classes spelled as this file wants them
    order: Ints | None = None  # the rows, as the sample lists them
    ids: pd.Series | None = None  # the test file's, or the sample's if it has none
    top: int = 1  # labels in each cell: the likeliest, parted by spaces
    header: list[str] | None = None  # the sample's, whose order is kept

    def fill(self, ids: pd.Series | None, predictions: Predictions) -> pd.DataFrame:
        ids = ids if self.ids is None else self.ids
        if not np.isfinite(predictions.logits).all():
            raise PipelineError(
                "some rows have no finite prediction, so nothing was written. Look for extreme values."
            )
        cells = {"" if self.id == UNNAMED else self.id: ids} if self.id and ids is not None else {}
        for name, index in self.columns.items():
            if index is None and self.top > 1:
                first, *others = (
                    self.target.decode(rank).astype(str) for rank in predictions.ranking[: self.top]
                )
                cells[name] = sum((" " + labels for labels in others), first)
            elif index is None:
                cells[name] = self.target.decode(predictions.decided)
            else:
                cells[name] = number_column(predictions.probabilities[index])
        in_order = {name: cells[name] for name in self.header or [] if name in cells and "" not in cells}
        table = table_of(in_order | cells, predictions.rows)
        return table if self.order is None else take_rows(table, self.order)

    @property
    def contents(self) -> str:
        return "labels" if None in self.columns.values() else "probabilities"


class Wanted(NamedTuple):
    """What the config asks of the submission."""

    settings: SubmissionSettings
    positive_is_told: bool
    probability: bool  # whether the metric scores probabilities
    top: int


def plain_form(schema: Schema, per_class: bool) -> Form:
    if not per_class:
        return Form(schema.id, {schema.target.name: None}, schema.target)
    if not schema.target.classes:
        raise InputError(f"{schema.target.name} is an amount, and has no probabilities. Ask for none.")
    columns: dict[str, int | None] = {
        f"{schema.target.name}_{label}": schema.target.classes.index(label)
        for label in sorted_labels(schema.target.classes)
    }
    return Form(schema.id, columns, schema.target)


def read_sample(path: Path, schema: Schema) -> tuple[Sheet, str]:
    return read_sheet(path, Expected([schema.target.name, *filter(None, [schema.id])]))


def submission_form(schema: Schema, test: Rows, sample: Sheet | None, wanted: Wanted) -> Form:
    target = schema.target
    if (wanted.settings.output or wanted.settings.labels or wanted.settings.columns) and not target.classes:
        raise InputError(
            "this config predicts amounts, not labels or probabilities. "
            "Remove submission.output, labels and columns."
        )
    if sample is None:
        form = replace(_without_sample(schema, wanted), id=wanted.settings.id or schema.id, ids=test.ids)
    else:
        form = _with_sample(schema, test, sample, wanted)
    if not wanted.settings.labels:
        return form
    with blame("submission", "labels"):
        if form.contents != "labels":
            raise InputError("the submission holds probabilities, and no labels. Remove this key.")
        return replace(form, target=_relabelled(target, wanted.settings.labels))


def _without_sample(schema: Schema, wanted: Wanted) -> Form:
    output, target = wanted.settings.output, schema.target
    if wanted.settings.columns:
        return _as_told(target, list(wanted.settings.columns), wanted)
    if not (output == "probability" if output else wanted.probability):
        return replace(plain_form(schema, per_class=False), top=wanted.top)
    if len(target.classes) == 2:
        return Form(None, {target.name: _probable_class(target.name, target, wanted)}, target)
    return plain_form(schema, per_class=True)


def _with_sample(schema: Schema, test: Rows, sample: Sheet, wanted: Wanted) -> Form:
    heading, answers = answer_columns(sample, wanted.settings.id or schema.id)
    form = replace(_answers(sample, answers, schema.target, wanted), header=list(sample.header))
    if heading and test.ids is not None:
        return replace(form, id=heading, order=_order(sample, heading, test.ids), ids=test.ids)
    if (heading and match_name(heading, test.header)) or sample.rows != len(test.table):
        raise InputError(
            f"the rows of {sample.name} cannot be matched to the test file's. Name their id column in "
            "data.id, or make it with derive and name it in submission.id."
        )
    return replace(form, id=heading, ids=read_ids(sample, heading) if heading else None)


def _answers(sample: Sheet, answers: list[str], target: Target, wanted: Wanted) -> Form:
    output = wanted.settings.output
    if wanted.settings.columns:
        return _as_told(target, answers, wanted)
    if len(answers) == 1:
        if target.classes and (wanted.top == 1 or output == "probability"):
            return _one_answer(sample, answers[0], target, wanted)
        return Form(None, {answers[0]: None}, target, top=wanted.top)
    if not target.classes:
        raise InputError(f"{sample.name} has the columns {listed(answers)}, but a run predicts one amount.")
    if output == "label":
        raise InputError(f"{sample.name} wants one probability per class. Remove submission.output.")
    return Form(None, dict(zip(answers, classes_of(sample, answers, target), strict=True)), target)


def _one_answer(sample: Sheet, heading: str, target: Target, wanted: Wanted) -> Form:
    output, classes, shown = wanted.settings.output, target.classes, values_shown(sample, heading)
    spellings = spellings_of(shown, wanted.settings.labels or classes)
    numeric = all(text.lstrip("+-")[:1] in ".0123456789" for text in shown)
    if output is None:
        # A sample that holds a single number, as most do, says nothing of what is wanted.
        labels_shown = spellings is not None and (len(shown) > 1 or not numeric or len(classes) > 2)
        fractions = numeric and any(isinstance(value := meaning(text), float) and value % 1 for text in shown)
        output = "probability" if not labels_shown and (fractions or wanted.probability) else "label"
    if output == "probability":
        return Form(None, {heading: _probable_class(heading, target, wanted)}, target)
    if spellings is None and (len(shown) > 1 or not numeric):
        raise InputError(
            f"{sample.name} has labels ({listed(shown, 5)}) unlike the training file's "
            f"({listed(classes)}). Is it this competition's sample? If so, list its labels in "
            "submission.labels."
        )
    return Form(None, {heading: None}, Target(target.name, spellings or classes))


def _as_told(target: Target, answers: list[str], wanted: Wanted) -> Form:
    told = wanted.settings.columns
    with blame("submission", "columns"):
        if set(told) != set(answers):
            raise InputError(f"the sample's columns are {listed(answers)}. Name just those.")
    columns = {
        name: None if told[name] == "label" else _probable_class(name, target, wanted) for name in answers
    }
    return Form(None, columns, target, top=wanted.top)


def _probable_class(heading: str, target: Target, wanted: Wanted) -> int:
    """The class whose probability a lone column of probabilities holds."""
    classes = target.classes
    if len(classes) > 2:
        raise InputError(
            f"the one column {quoted(heading)} cannot hold {len(classes)} probabilities. "
            "Set submission.output: label."
        )
    # The target's name, such as `default_status`, must not overrule data.positive.
    named = None if wanted.positive_is_told and heading == target.name else class_named(heading, classes)
    if named:
        return classes.index(named)
    if not (wanted.positive_is_told or show_the_positive(classes)):
        with blame("data", "target"):
            raise InputError(
                f"the submission holds the probability of one class, and nothing says whether that is "
                f"{quoted(classes[0])} or {quoted(classes[1])}. Name it in data.positive."
            )
    return 1


def _relabelled(target: Target, labels: list[str]) -> Target:
    order = target.classes if len(target.classes) == 2 else sorted_labels(target.classes)
    if len(labels) != len(order):
        raise InputError(f"this should have one entry for each of {listed(order)}, in that order.")
    return Target(target.name, [labels[order.index(label)] for label in target.classes])


def _order(sample: Sheet, heading: str, test_ids: pd.Series) -> Ints | None:
    ids = read_ids(sample, heading)
    if ids.equals(test_ids):
        return None
    order: Ints = pd.Index(test_ids).get_indexer(pd.Index(ids))
    if (order < 0).any():
        raise sample.fault(
            heading, int(order.argmin()), "is not an id of the test file. Use the sample that belongs to it."
        )
    if len(ids) != len(test_ids):
        raise InputError(
            f"{sample.name} has {len(ids):,} rows and the test file {len(test_ids):,}. "
            "Use the sample that belongs to it."
        )
    return order


def check_against_sample(submission: Path, sample_path: Path, schema: Schema) -> None:
    """The last look before a file goes to Kaggle."""
    ours, sample = read_sample(submission, schema)[0], read_sample(sample_path, schema)[0]
    heading, answers = answer_columns(sample, schema.id)
    if set(ours.header) != {*filter(None, [heading]), *answers}:
        raise InputError(
            f"the submission has the columns {listed(ours.header)}, but {sample_path} has "
            f"{listed(sample.header)}. Set data.sample_submission and run again."
        )
    if heading:
        _order(sample, heading, read_ids(ours, heading))
    elif ours.rows != sample.rows:
        raise InputError(
            f"the submission has {ours.rows:,} rows and {sample_path} {sample.rows:,}. Run again."
        )
