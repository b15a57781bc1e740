"""Make a run that averages others."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from msgspec.structs import replace

from pipeline.arrays import Floats, Ints
from pipeline.config.settings import Config
from pipeline.config.source import Source
from pipeline.config.write import write_config
from pipeline.data.dataset import Schema
from pipeline.data.encoding import decode
from pipeline.errors import InputError, listed, quoted
from pipeline.evaluation.blending import blend_logits
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.evaluation.study import Study
from pipeline.features.terms import Named
from pipeline.files import read_bytes
from pipeline.metrics.decision import Rule
from pipeline.metrics.metric import mean
from pipeline.model.outcomes import Outcomes
from pipeline.runs.compare import paired_scores
from pipeline.runs.findings import without_weights
from pipeline.runs.model import Model
from pipeline.runs.model_file import step_json
from pipeline.runs.outputs import fill_submission, plan_submission
from pipeline.runs.predictor import Blend, Member, members_of
from pipeline.runs.record import damaged
from pipeline.runs.run import Run
from pipeline.runs.store import record_run

SUBMISSION = "submissions/blend.csv"


def blend(runs: Sequence[Run]) -> Run:
    """The metric, the test file and the submission's form are those of the first run with a test file."""
    _check(runs)
    first = next((run for run in runs if run.config.data.test), runs[0])
    schema = _schema(first, runs)
    study = first.study_of(_config(first, runs, schema))
    logits = np.stack([_out_of_fold(run, study) for run in runs], axis=1)
    fair = _fair_rows(study)
    weights, rule, validation = blend_logits(study, logits, fair)
    model = _model(runs, weights, schema, rule)

    source = Source(study.config, original=_text(runs, weights))
    plan = plan_submission(source, study)
    dataset, notes = study.dataset, _notes(first, runs)
    training = without_weights(source, model, model.logits, dataset.train.table, study.outcomes, notes)
    training = training._replace(converged=all(run.converged for run in runs))
    scores = [run.record.scores for run in runs if run.record.scores]
    converged = all(each.converged for each in scores)
    validation = validation._replace(scores=replace(validation.scores, converged=converged))
    submission = None
    if plan and dataset.test:
        submission = fill_submission(plan, study, model, model.prepare(dataset.test.table))
    members = {run.id: weight for run, weight in zip(runs, weights.tolist(), strict=True)}
    best = runs[_best(logits[0][..., fair], study.outcomes.take(fair))]
    return record_run(source, study, model, training, validation, submission, members, best.id)


def _check(runs: Sequence[Run]) -> None:
    ids = [run.id for run in runs]
    if len(ids) < 2:
        raise InputError("a blend needs at least two runs. List them with: python -m pipeline runs")
    for at, run in enumerate(runs):
        if run.id in ids[:at]:
            raise InputError(f"run {run.id} is named twice. Name each once.")
        paired_scores(runs[0].record, run.record, "blend")
        if "later_logits" not in run.arrays:
            raise _too_old(run)


def _too_old(run: Run) -> InputError:
    return InputError(
        f"run {run.id} is from an earlier release, which stored too little to score a blend. "
        f"Run it again: python -m pipeline run {run.file('config.yaml').as_posix()}"
    )


def _schema(first: Run, runs: Sequence[Run]) -> Schema:
    """One file is read once for all the members, so they must agree on how."""
    schema = first.model.schema
    types, readers = dict(schema.types), dict.fromkeys(schema.types, first)
    for run in runs:
        own = run.model.schema
        if (own.target.classes, own.columns) != (schema.target.classes, schema.columns):
            raise InputError(
                f"runs {first.id} and {run.id} differ in their classes or data.columns. "
                "Run both configs with the same data section."
            )
        for name, known in own.types.items():
            other = readers.setdefault(name, run)
            if types.setdefault(name, known) != known:
                raise InputError(
                    f"runs {other.id} and {run.id} read the column {quoted(name)} in different ways. "
                    "Run both configs with the same data.types and data.decimal."
                )
    return replace(schema, types=types)


def _config(first: Run, runs: Sequence[Run], schema: Schema) -> Config:
    """What it takes to load the blend's data again: the first run's config, with the others' columns."""
    config = first.config
    more = {name: known.kind for name, known in schema.types.items() if name not in first.model.schema.types}
    return replace(
        config,
        data=replace(config.data, types=config.data.types | more),
        features=[*config.features, *(Named([name]) for name in more if Named([name]) not in config.terms)],
        validation=replace(
            config.validation, optimistic=any(run.config.validation.optimistic for run in runs)
        ),
        submission=replace(config.submission, path=SUBMISSION),
        examples=[] if more else config.examples,  # they would lack the others' columns
    )


def _out_of_fold(run: Run, study: Study) -> Floats:
    """(repeats, outputs?, rows)"""
    if run.record.pairing != study.pairing:
        raise _too_old(run)
    logits, later = run.arrays.get("logits", np.zeros(0)), run.arrays["later_logits"]
    shape = (*study.outcomes.family.shape, study.rows)
    if logits.shape != shape or later.shape != (len(study.folds) - 1, *shape):
        raise damaged(run.file("predictions.npz"), "it is not of this run's rows")
    return np.concatenate([logits[None], later])


def _fair_rows(study: Study) -> Ints:
    """Those that took no part in choosing any member's features."""
    return reserve_a_fifth(study.outcomes)[1] if study.config.validation.optimistic else np.arange(study.rows)


def _model(runs: Sequence[Run], weights: Floats, schema: Schema, rule: Rule) -> Model:
    """The first steps are often the same in every member. Those are kept, and done, once."""
    members = [
        Member(weight * member.weight, [*run.model.steps, *member.steps], member.predictor)
        for run, weight in zip(runs, weights.tolist(), strict=True)
        for member in members_of(run.model.predictor)
        if weight
    ]
    side_by_side = zip(*(member.steps for member in members), strict=False)
    shared = [steps[0] for steps in takewhile(lambda steps: len({*map(step_json, steps)}) == 1, side_by_side)]
    own = [member._replace(steps=member.steps[len(shared) :]) for member in members]
    return Model(schema, shared, Blend(own), rule)


def _best(logits: Floats, outcomes: Outcomes) -> int:
    """The place of the member to beat: that of least loss."""
    return int(np.argmin([mean(outcomes.family.loss(own, outcomes.y), outcomes) for own in logits]))


def _notes(first: Run, runs: Sequence[Run]) -> list[str]:
    """What was true of a member, such as a leak, is true of the blend."""

    def aim(run: Run) -> tuple[object, ...]:
        config = run.config
        return config.validation.metric, replace(config.submission, path=None), run.record.hashes.get("test")

    owners: dict[str, list[str]] = {}
    for run in runs:
        for text in run.notes:
            owners.setdefault(text, []).append(run.id)
    notes = [text if len(ids) == len(runs) else f"In {listed(ids)}: {text}" for text, ids in owners.items()]
    if any(aim(run) != aim(first) for run in runs):
        notes.insert(0, f"The runs differ in metric, test file or submission. The blend follows {first.id}.")
    return notes


def _text(runs: Sequence[Run], weights: Floats) -> str:
    """For config.yaml: each member's config as a document of its own. `run` refuses such a file."""
    parts = [f"# A blend, made by: python -m pipeline blend {' '.join(run.id for run in runs)}\n"]
    for run, weight in zip(runs, weights, strict=True):
        path = run.file("config.yaml")
        text = decode(read_bytes(path), str(path)) if run.record.members else write_config(run.record.config)
        parts.append(f"--- # run {run.id}, weight {weight:.3g}\n{text}")
    return "\n".join(parts)
