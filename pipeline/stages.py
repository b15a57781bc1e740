"""The whole run, top to bottom."""

from msgspec.structs import replace

from pipeline.config.source import Source
from pipeline.data.column import Column
from pipeline.data.table import Table
from pipeline.errors import InputError, listed
from pipeline.evaluation.metrics import accuracy
from pipeline.evaluation.study import Study, load_data, prepare_study
from pipeline.evaluation.validate import validate
from pipeline.observer import SILENT, Observer
from pipeline.runs.findings import average_pushes, find_out
from pipeline.runs.model import Model
from pipeline.runs.outputs import fill_submission, plan_submission, score_examples
from pipeline.runs.record import TrainScores
from pipeline.runs.run import Run
from pipeline.runs.store import Fitted, record_run


def run(source: Source, observer: Observer = SILENT) -> Run:
    with source.placing_errors():
        study = load_and_prepare(source, observer)
        plan = plan_submission(source, study)
        fitted = train(source, study, observer)
        validation = validate(study, fitted.model.scorer, observer)
        submission = fill_submission(plan, study, fitted.model) if plan else None
    return record_run(source, study, fitted, validation, submission)


def load_and_prepare(source: Source, observer: Observer = SILENT, everything: bool = False) -> Study:
    config = source.config
    dataset = load_data(config, everything, observer)
    target, classes = config.data.target, dataset.schema.classes
    tested = f" and {dataset.test.table.rows:,} test" if dataset.test else ""
    outcome = f"{target} = {classes[1]} is positive" if len(classes) == 2 else f"classes {listed(classes)}"
    observer.say("load", f"{dataset.train.table.rows:,} training{tested} rows; {outcome}")
    if config.prepare:
        observer.say("prepare", listed(f"{step.key} ({listed(step.makes, 3)})" for step in config.prepare))
    return prepare_study(config, dataset)


def train(source: Source, study: Study, observer: Observer) -> Fitted:
    with observer.progress("train", None):
        trained = study.train()
        findings = find_out(source, study, trained)
    fit, labels, threshold = trained.fit, study.labels, study.config.submission.threshold
    steps = f"{len(findings.losses) - 1:,} steps of solver: {study.config.model.solver}"
    observer.say("train", f"{len(findings.terms):,} terms, {steps}")
    model = Model(
        study.dataset.schema, study.prepared.fitted, trained.scorer, average_pushes(trained), threshold
    )
    objective, weights = fit.objective, fit.solution.weights
    start, end = (objective.at(w).loss - objective.penalty(w) for w in (fit.start, weights))
    training = TrainScores(start, end, accuracy(objective.logits(weights), labels, threshold))
    return Fitted(model, replace(findings, examples=score_examples(source, model)), training, fit.converged)


def prepared_table(source: Source, test: bool) -> Table:
    """Every column after the steps, with the ids and labels, to be looked at."""
    with source.placing_errors():
        study = load_and_prepare(source, everything=True)
    table, rows = (study.test, study.dataset.test) if test else (study.table, study.dataset.train)
    if table is None or rows is None:
        raise InputError("the config has no data.test. Add one, or look at the training rows.")
    schema = study.dataset.schema
    ids = {table.name_of(schema.id): Column.text(rows.ids)} if schema.id and rows.ids is not None else {}
    labels = {} if test else {schema.target: Column.of(schema.classes).pick(study.labels.codes)}
    return table.with_columns(ids | labels)
