"""What a run predicts: the submission and the config's examples."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from pipeline.arrays import Ints
from pipeline.config.source import Source
from pipeline.data.locate import locate
from pipeline.data.read import sheet_from_rows
from pipeline.data.submission import Form, read_sample, submission_form
from pipeline.data.write import to_csv
from pipeline.errors import InputError, blame
from pipeline.evaluation.study import Study
from pipeline.files import is_inside, refuse_to_overwrite
from pipeline.model.logistic import decide, probabilities
from pipeline.options import as_written
from pipeline.runs.findings import Example
from pipeline.runs.model import Model
from pipeline.runs.record import RUNS


class Plan(NamedTuple):
    path: Path
    form: Form
    hashes: dict[str, str]


class Submission(NamedTuple):
    path: Path
    content: bytes
    labels: Ints
    hashes: dict[str, str]


def plan_submission(source: Source, study: Study) -> Plan | None:
    """Whatever can be wrong with the submission's path or form is found before any training."""
    config, dataset = source.config, study.dataset
    if dataset.test is None:
        return None
    sample, hashes = None, {}
    if config.data.sample_submission:
        sample, hashes["sample_submission"] = read_sample(
            locate(config.data, "sample_submission"), dataset.schema
        )
    wants_probability = config.validation.metric in ("auc", "log_loss")
    form = submission_form(dataset.schema, dataset.test, sample, config.submission.output, wants_probability)
    if wants_probability and form.contents == "labels" and not config.submission.output:
        dataset.notes.append(
            "The submission holds labels, as the sample does. If Kaggle scores it by "
            f"{config.validation.metric}, set submission.output: probability."
        )
    return Plan(_path(source), form, hashes)


def _path(source: Source) -> Path:
    path = Path(source.config.submission.path or f"submissions/{source.name}.csv")
    with blame("submission", "path"):
        refuse_to_overwrite(path, [*source.config.data.paths.values(), source.path])
        if (source.origin("submission", "path") or source.origin("submission") or "").startswith("--set "):
            return path
        # A config may come from a stranger, and must not be able to plant a program or spoil other files.
        if (
            path.resolve().suffix.lower() != ".csv"
            or not is_inside(path, ".")
            or any(is_inside(path, kept) for kept in (RUNS, "data/raw"))
        ):
            raise InputError(
                f"will not write {path}. A config names a .csv inside the working folder, outside "
                "runs/ and data/raw/; for another place, use --set submission.path=..."
            )
    return path


def fill_submission(plan: Plan, study: Study, model: Model) -> Submission:
    assert study.test is not None and study.dataset.test is not None
    logits = model.scorer.logits(study.test)
    content = to_csv(plan.form.fill(study.dataset.test.ids, logits, model.threshold))
    hashes = {**plan.hashes, "submission": hashlib.sha256(content).hexdigest()}
    return Submission(plan.path, content, decide(logits, model.threshold), hashes)


def score_examples(source: Source, model: Model) -> list[Example]:
    rows = source.config.examples
    if not rows:
        return []
    with blame("examples"):
        logits = model.logits(model.schema.read(sheet_from_rows("the list", rows), []).table)
    labels, chances, classes = decide(logits, model.threshold), probabilities(logits), model.schema.classes
    return [
        Example(as_written(row), float(chances[1 if len(classes) == 2 else label, at]), classes[label])
        for at, (row, label) in enumerate(zip(rows, labels, strict=True))
    ]
