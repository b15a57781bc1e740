"""A run's submission: where it goes, its form, and its bytes."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline.config.source import Source
from pipeline.data.ids import read_ids
from pipeline.data.locate import locate
from pipeline.data.predictions import Predictions
from pipeline.data.sheet import Sheet
from pipeline.data.submission import Form, Wanted, read_sample, submission_form
from pipeline.data.write import to_csv
from pipeline.errors import InputError, blame
from pipeline.evaluation.study import Study
from pipeline.files import is_inside, refuse_to_overwrite
from pipeline.runs.model import Model
from pipeline.runs.record import RUNS


class Plan(NamedTuple):
    path: Path
    form: Form
    hashes: dict[str, str]
    notes: list[str]


class Submission(NamedTuple):
    plan: Plan
    content: bytes
    predictions: Predictions

    @property
    def hashes(self) -> dict[str, str]:
        return {**self.plan.hashes, "submission": hashlib.sha256(self.content).hexdigest()}


def plan_submission(source: Source, study: Study) -> Plan | None:
    config, dataset = source.config, study.dataset
    if dataset.test is None:
        return None
    sample, hashes, notes = None, {}, []
    if config.data.sample_submission:
        sample, hashes["sample_submission"] = read_sample(
            locate(config.data, "sample_submission"), dataset.schema
        )
    wants_probability = config.metric.scores == "probabilities"
    form = form_for(study, sample)
    if wants_probability and form.contents == "labels" and not config.submission.output:
        notes.append(
            "The submission holds labels, as the sample does. If Kaggle scores it by "
            f"{config.validation.metric}, set submission.output: probability."
        )
    return Plan(_path(source), form, hashes, notes)


def form_for(study: Study, sample: Sheet | None) -> Form:
    config, test = study.config, study.dataset.test
    assert test is not None and study.test is not None
    if config.submission.id:
        with blame("submission", "id"):
            name = study.prepared.name_of(config.submission.id)
            made = Sheet(test.name, study.test[[name]], test.row_numbers)
            test = test._replace(ids=read_ids(made, name))
    metric = config.metric
    wanted = Wanted(
        config.submission, bool(config.data.positive), metric.scores == "probabilities", metric.top
    )
    return submission_form(study.dataset.schema, test, sample, wanted)


def _path(source: Source) -> Path:
    path = Path(source.config.submission.path or f"submissions/{source.name}.csv")
    with blame("submission", "path"):
        refuse_to_overwrite(path, [*source.config.data.paths.values(), source.path])
        origin = source.origin("submission", "path") or source.origin("submission")
        if origin and origin.is_override:
            return path
        # A config may come from a stranger, and must not be able to plant a program or spoil other files.
        if (
            path.resolve().suffix.lower() != ".csv"
            or not is_inside(path, ".")
            or any(is_inside(path, folder) for folder in (RUNS, "data/raw"))
        ):
            raise InputError(
                f"will not write {path}. A config names a .csv inside the working folder, outside "
                "runs/ and data/raw/; for another place, use --set submission.path=..."
            )
    return path


def fill_submission(plan: Plan, study: Study, model: Model, test: pd.DataFrame | None) -> Submission:
    """`test` holds the test rows after the model's steps."""
    assert test is not None and study.dataset.test is not None
    predictions = model.decide(model.predictor.logits(test))
    return Submission(plan, to_csv(plan.form.fill(study.dataset.test.ids, predictions)), predictions)
