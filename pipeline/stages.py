"""The whole run, top to bottom."""

from datetime import UTC, datetime

import msgspec

from pipeline.config.source import Source
from pipeline.errors import listed
from pipeline.evaluation.metrics import accuracy, log_loss
from pipeline.evaluation.study import Study, load_data, prepare_study
from pipeline.evaluation.validate import Validation, validate
from pipeline.observer import SILENT, Observer
from pipeline.options import as_written
from pipeline.runs.changes import changes
from pipeline.runs.compare import compare_records
from pipeline.runs.findings import Findings, average_pushes, find_out
from pipeline.runs.model import Model
from pipeline.runs.outputs import Submission, fill_submission, plan_submission, score_examples
from pipeline.runs.record import FORMAT, Record, Training, history
from pipeline.runs.run import Run
from pipeline.runs.store import as_npz, new_id, store


def run(source: Source, observer: Observer = SILENT) -> Run:
    with source.placing_errors():
        study = load_and_prepare(source, observer)
        plan = plan_submission(source, study)
        model, findings, training, converged = _train(source, study, observer)
        validation = validate(study, model.scorer, observer)
        submission = plan and fill_submission(plan, study, model)
    return _record(source, study, model, findings, training, converged, validation, submission)


def load_and_prepare(source: Source, observer: Observer = SILENT, everything: bool = False) -> Study:
    config = source.config
    dataset = load_data(config, everything, observer)
    classes, tested = dataset.schema.classes, f" and {dataset.test.table.rows:,} test" if dataset.test else ""
    outcome = (
        f"{config.data.target} = {classes[1]} is positive"
        if len(classes) == 2
        else f"classes {listed(classes)}"
    )
    observer.say("load", f"{dataset.train.table.rows:,} training{tested} rows; {outcome}")
    if config.prepare:
        observer.say("prepare", listed(f"{step.key} ({listed(step.makes, 3)})" for step in config.prepare))
    return prepare_study(config, dataset)


def _train(source: Source, study: Study, observer: Observer) -> tuple[Model, Findings, Training, bool]:
    config = source.config
    with observer.progress("train", None):
        trained = study.train()
        findings = find_out(source, study, trained)
    fit, threshold = trained.fit, config.submission.threshold
    observer.say(
        "train",
        f"{len(findings.terms):,} terms, {len(findings.losses) - 1:,} steps of solver: {config.model.solver}",
    )
    model = Model(
        study.dataset.schema, study.prepared.fitted, trained.scorer, average_pushes(trained), threshold
    )
    start, end = fit.objective.logits(fit.start), fit.objective.logits(fit.solution.weights)
    training = Training(
        log_loss(start, study.labels), log_loss(end, study.labels), accuracy(end, study.labels, threshold)
    )
    return (
        model,
        msgspec.structs.replace(findings, examples=score_examples(source, model)),
        training,
        fit.converged,
    )


def _record(
    source: Source,
    study: Study,
    model: Model,
    findings: Findings,
    training: Training,
    converged: bool,
    validation: Validation | None,
    submission: Submission | None,
) -> Run:
    config = as_written(source.config)
    earlier = [entry.record for entry in history() if entry.record.config_path == source.path]
    record = Record(
        FORMAT,
        new_id(),
        datetime.now(UTC).isoformat(timespec="microseconds"),
        source.path,
        config,
        changes(earlier[-1].config, config) if earlier else None,
        study.dataset.hashes | (submission.hashes if submission else {}),
        study.pairing,
        study.table.rows,
        training,
        converged,
        validation.scores if validation else None,
        submission.path.as_posix() if submission else None,
    )
    files = {
        "run.json": msgspec.json.encode(record),
        "config.yaml": source.text.encode(),
        "model.json": model.to_json(),
        "findings.json": msgspec.json.encode(findings),
        "predictions.npz": as_npz(
            labels=study.labels.codes,
            weights=study.labels.counts,
            folds=study.folds[0] if validation else None,
            logits=validation.logits if validation else None,
            test_labels=submission.labels if submission else None,
        ),
    } | ({"submission.csv": submission.content} if submission else {})
    result = Run(
        store(record.id, files, submission.path if submission else None),
        record=record,
        model=model,
        findings=findings,
    )
    if source.config.report:
        result.study = study  # saves loading the data again
    if paired := [
        other for other in earlier if validation and other.scores and other.pairing == record.pairing
    ]:
        result.comparison = compare_records(paired[-1], record)
    return result
