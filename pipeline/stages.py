"""The whole run, in the order that it happens."""

from pipeline.config.source import Source
from pipeline.data.dataset import Dataset
from pipeline.errors import listed
from pipeline.evaluation.rule import check_rule, rule_for
from pipeline.evaluation.study import Study, load_data, prepare_study
from pipeline.evaluation.validate import Validation, cross_validate
from pipeline.features.design import Design
from pipeline.features.linear import Linear, fit_linear
from pipeline.observer import SILENT, Observer
from pipeline.runs.findings import TrainingResult, find_out
from pipeline.runs.model import Model
from pipeline.runs.outputs import fill_submission, plan_submission
from pipeline.runs.run import Run
from pipeline.runs.store import record_run
from pipeline.runs.trees import train_trees
from pipeline.starter.everything import with_all_features


def run(source: Source, observer: Observer = SILENT) -> Run:
    with source.placing_errors():
        source = with_all_features(source, observer)
        dataset = load(source, observer, everything=source.config.report)
        study = prepare(source, dataset, observer)
        plan = plan_submission(source, study)  # a fault in it is found before any training
        if source.config.model.kind == "linear":
            model, training = train(source, study, build_matrix(study), observer)
        else:
            model, training = train_trees(source, study, observer)
        validation = validate(study, model, observer)
        submission = fill_submission(plan, study, model, study.test) if plan else None
    return record_run(source, study, model, training, validation, submission)


def load(source: Source, observer: Observer = SILENT, everything: bool = False) -> Dataset:
    """Read the training and test files into DataFrames: `data/`."""
    dataset = load_data(source.config, everything, observer)
    tested = f" and {len(dataset.test.table):,} test" if dataset.test else ""
    observer.say(
        "load", f"{len(dataset.train.table):,} training{tested} rows; {dataset.schema.target.describe()}"
    )
    return dataset


def prepare(source: Source, dataset: Dataset, observer: Observer = SILENT) -> Study:
    """Encode text, fill missing values and derive columns: the config's steps, in `features/steps/`."""
    check_rule(source.config, dataset.schema.target)
    if steps := source.config.prepare:
        observer.say(
            "prepare", listed(f"{step.key} ({listed(step.makes or step.reads, 3)})" for step in steps)
        )
    return prepare_study(source.config, dataset)


def build_matrix(study: Study) -> Design:
    """Turn each feature into columns of numbers: `features/terms/`."""
    return study.design()


def train(source: Source, study: Study, design: Design, observer: Observer) -> tuple[Model, TrainingResult]:
    """Add the bias, and descend to the weights of least loss: `model/`."""
    config = study.config
    with observer.progress("train", None):
        linear, fit = fit_linear(design, config.model)
        rule = rule_for(config, design.problem, fit)
        model = Model(study.dataset.schema, study.prepared.fitted, linear, rule)
        training = find_out(source, study, model, design, fit)
    how = f"{len(fit.losses) - 1:,} steps of solver: {config.model.solver}"
    # Tuning the penalties takes the steps, and leaves the solver none.
    if config.model.l2 == "auto" and config.model.solver != "gradient_descent":
        how = "each with a penalty set from the data"
    observer.say("train", f"{len(training.findings.terms):,} terms, {how}")
    return model, training


def validate(study: Study, model: Model, observer: Observer) -> Validation | None:
    """Do all that again in each fold, and score the rows that it left out: `evaluation/`."""
    if not len(study.folds):
        return None
    start = model.predictor if isinstance(model.predictor, Linear) else None
    return cross_validate(study, start=start, observer=observer)[0]


def load_and_prepare(source: Source, observer: Observer = SILENT, everything: bool = False) -> Study:
    """For the commands that need only the first two stages."""
    source = with_all_features(source, observer)
    return prepare(source, load(source, observer, everything), observer)
