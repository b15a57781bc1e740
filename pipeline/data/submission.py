"""Lay predictions out as the competition wants them, and check the result."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.arrays import Ints
from pipeline.data.columns import levels_of, number_column, table_of, take_rows
from pipeline.data.dataset import Rows, Schema
from pipeline.data.ids import read_ids
from pipeline.data.labels import meaning, sorted_labels
from pipeline.data.layout import Expected
from pipeline.data.names import match_name, plain_name
from pipeline.data.predictions import Predictions
from pipeline.data.read import read_sheet
from pipeline.data.sheet import Sheet
from pipeline.data.target import Target
from pipeline.data.types import read_text
from pipeline.errors import InputError, PipelineError, listed, quoted

SPELLINGS = (
    ("0", "1"),
    ("False", "True"),
    ("FALSE", "TRUE"),
    ("false", "true"),
    ("No", "Yes"),
    ("no", "yes"),
    ("NO", "YES"),
)


@dataclass(frozen=True)
class Form:
    """The shape of a file of predictions."""

    id: str | None
    columns: dict[str, int | None]  # the class whose probability each holds, or None for the label or amount
    target: Target  # with its classes spelled as this file wants them
    order: Ints | None = None  # the rows, as the sample lists them
    ids: pd.Series | None = None  # the sample's, for a test file that has none
    top: int = 1  # labels in each cell: the likeliest, parted by spaces

    def fill(self, ids: pd.Series | None, predictions: Predictions) -> pd.DataFrame:
        ids = self.ids if ids is None else ids
        if not np.isfinite(predictions.logits).all():
            raise PipelineError(
                "some rows have no finite prediction, so nothing was written. Look for extreme values."
            )
        cells = {self.id: ids} if self.id and ids is not None else {}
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
        table = table_of(cells, predictions.rows)
        return table if self.order is None else take_rows(table, self.order)

    @property
    def contents(self) -> str:
        return "labels" if None in self.columns.values() else "probabilities"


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


def submission_form(
    schema: Schema,
    test: Rows,
    sample: Sheet | None,
    output: str | None,
    metric_wants_probability: bool,
    top: int = 1,
) -> Form:
    classes = schema.target.classes
    if output and not classes:
        raise InputError(
            "this config predicts amounts, not labels or probabilities. Remove submission.output."
        )
    if sample is None:
        if not (output == "probability" if output else metric_wants_probability):
            return replace(plain_form(schema, per_class=False), top=top)
        return (
            Form(schema.id, {schema.target.name: 1}, schema.target)
            if len(classes) == 2
            else plain_form(schema, per_class=True)
        )

    id_heading, *answers = sample.header
    if schema.id and (found := match_name(schema.id, sample.header)):
        id_heading, answers = found, [name for name in sample.header if name != found]
    if not answers:
        raise InputError(f"{sample.name} should have an id column and an answer column. Is it the sample?")
    if top > 1 and len(answers) == 1 and output != "probability":
        form = Form(None, {answers[0]: None}, schema.target, top=top)
    else:
        form = _answers(sample, answers, schema, output, metric_wants_probability)
    if test.ids is not None:
        return replace(form, id=id_heading, order=_order(sample, id_heading, test.ids))
    if match_name(id_heading, test.header) or sample.rows != len(test.table):
        raise InputError(
            f"the rows of {sample.name} cannot be matched to the test file's. "
            "Name their id column in data.id."
        )
    return replace(form, id=id_heading, ids=read_ids(sample, id_heading))


def _answers(
    sample: Sheet, answers: list[str], schema: Schema, output: str | None, metric_wants_probability: bool
) -> Form:
    classes = schema.target.classes
    if not classes:
        if len(answers) > 1:
            raise InputError(
                f"{sample.name} has the columns {listed(answers)}, but a run predicts one amount."
            )
        return Form(None, {answers[0]: None}, schema.target)
    if len(answers) > 1:
        if output == "label":
            raise InputError(f"{sample.name} wants one probability per class. Remove submission.output.")
        return Form(
            None, dict(zip(answers, _classes_of(sample, answers, schema), strict=True)), schema.target
        )

    shown: list[str] = levels_of(read_text(sample.cells[answers[0]]))[:1000].tolist()
    spellings = _spellings(shown, classes)
    numeric = all(text.lstrip("+-")[:1] in ".0123456789" for text in shown)
    if output is None:
        # A sample that holds a single number, as most do, says nothing of what is wanted.
        labels_shown = spellings is not None and (len(shown) > 1 or not numeric or len(classes) > 2)
        fractions = numeric and any(isinstance(value := meaning(text), float) and value % 1 for text in shown)
        output = "probability" if not labels_shown and (fractions or metric_wants_probability) else "label"
    if output == "probability":
        if len(classes) > 2:
            raise InputError(
                f"{sample.name} has one answer column, which cannot hold {len(classes)} "
                "probabilities. Set submission.output: label."
            )
        named = match_name(answers[0], classes)  # a column headed `fraud` is the probability of fraud
        return Form(None, {answers[0]: classes.index(named) if named else 1}, schema.target)
    if spellings is None and (len(shown) > 1 or not numeric):
        raise InputError(
            f"{sample.name} has labels ({listed(shown, 5)}) unlike the training file's "
            f"({listed(classes)}). Is it this competition's sample?"
        )
    return Form(None, {answers[0]: None}, Target(schema.target.name, spellings or classes))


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


def _classes_of(sample: Sheet, answers: list[str], schema: Schema) -> list[int]:
    """A class's column is named `label` or ends in it, as `Status_CL` does."""

    def class_of(name: str) -> int:
        named = [label for label in schema.target.classes if name == label] or [
            label for label in schema.target.classes if plain_name(name).endswith(plain_name(label))
        ]
        if not named:
            raise InputError(
                f"{sample.name}: column {quoted(name)} names none of the classes "
                f"{listed(schema.target.classes)}. Is it this competition's sample?"
            )
        whole = [label for label in named if plain_name(name) == plain_name(schema.target.name + label)]
        return schema.target.classes.index(max(whole or named, key=len))

    found = [class_of(name) for name in answers]
    if sorted(found) != list(range(len(schema.target.classes))):
        raise InputError(
            f"{sample.name} should have one column for each of the classes {listed(schema.target.classes)}."
        )
    return found


def _spellings(shown: list[str], classes: list[str]) -> list[str] | None:
    """Each class as the sample would spell it, or None if the sample's values are not labels."""
    if set(shown) <= set(classes):
        return classes
    meanings = [meaning(label) for label in classes]
    if set(meanings) == {0, 1}:
        for pair in SPELLINGS:
            if set(shown) <= set(pair):
                return [pair[value == 1] for value in meanings]
    if not set(map(meaning, shown)) <= set(meanings):
        return None
    as_shown = {meaning(text): text for text in shown if isinstance(meaning(text), str)}
    return [as_shown.get(value, label) for value, label in zip(meanings, classes, strict=True)]


def check_against_sample(submission: Path, sample_path: Path, schema: Schema) -> None:
    """The last look before a file goes to Kaggle."""
    ours, sample = read_sample(submission, schema)[0], read_sample(sample_path, schema)[0]
    if ours.header.keys() != sample.header.keys():
        raise InputError(
            f"the submission has the columns {listed(ours.header)}, but {sample_path} has "
            f"{listed(sample.header)}. Set data.sample_submission and run again."
        )
    heading = next(iter(ours.header))
    _order(sample, heading, read_ids(ours, heading))
