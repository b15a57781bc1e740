"""Record a run as a folder."""

import io
import os
import shutil
from collections.abc import Mapping
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from pipeline.config.source import Source
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.evaluation.study import Study
from pipeline.evaluation.validate import Validation
from pipeline.files import staged, write_through, writing
from pipeline.options import as_written
from pipeline.runs.baseline import baseline, nearest
from pipeline.runs.changes import changes
from pipeline.runs.findings import TrainingResult
from pipeline.runs.model import Model
from pipeline.runs.model_file import to_json
from pipeline.runs.notes import far_prediction_notes
from pipeline.runs.outputs import Submission
from pipeline.runs.record import FORMAT, RUNS, Record, history
from pipeline.runs.run import Run


def record_run(
    source: Source,
    study: Study,
    model: Model,
    training: TrainingResult,
    validation: Validation | None,
    submission: Submission | None,
    members: Mapping[str, float] | None = None,
    best_member: str | None = None,
) -> Run:
    """A blend has `members`, each with its weight, and is compared with the best of them."""
    findings = training.findings
    if submission:
        far = far_prediction_notes(study, submission.predictions)
        findings = replace(findings, notes=[*submission.plan.notes, *findings.notes, *far])
    config = as_written(source.config)
    earlier = [entry.record for entry in history() if not (members or entry.record.members)]
    edited = nearest(config, source.path, [other for other in earlier if other.config_path == source.path])
    compared = baseline(config, source.path, study.pairing, earlier) if validation else None
    record = Record(
        FORMAT,
        _new_id(),
        datetime.now(UTC).isoformat(timespec="microseconds"),
        source.path,
        config,
        changes(edited.config, config) if edited else None,
        {**study.dataset.hashes, **(submission.hashes if submission else {})},
        study.pairing,
        study.rows,
        training.scores,
        training.converged,
        validation.scores if validation else None,
        submission.plan.path.as_posix() if submission else None,
        compared.id if compared else best_member,
        list(source.settings),
        source.original if source.settings else None,
        dict(members or {}),
    )
    files = {
        "run.json": msgspec.json.encode(record),
        "config.yaml": source.text.encode(),
        "model.json": to_json(model),
        "findings.json": msgspec.json.encode(findings),
        "predictions.npz": _as_npz(
            labels=study.outcomes.values,
            weights=study.outcomes.weights,
            folds=study.folds[0] if validation else None,
            logits=validation.predictions.logits if validation else None,
            later_logits=validation.later_logits if validation else None,
            decided=validation.predictions.decided if validation else None,
            reserved=reserve_a_fifth(study.outcomes)[1] if source.config.validation.optimistic else None,
            test_labels=submission.predictions.decided if submission else None,
        ),
    } | ({"submission.csv": submission.content} if submission else {})
    folder = _write_folder(record.id, files, submission.plan.path if submission else None)
    return Run(folder, study if source.config.report else None, model)


def _new_id() -> str:
    while (RUNS / (name := os.urandom(4).hex()[:7])).exists():
        pass
    return name


def _as_npz(**arrays: Any) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, **{name: array for name, array in arrays.items() if array is not None})
    return packed.getvalue()


def _write_folder(run_id: str, files: Mapping[str, bytes], submission: Path | None) -> Path:
    """Everything is written under a hidden name first, so a full disk or a kill leaves nothing to be seen."""
    folder, draft = RUNS / run_id, RUNS / f".{run_id}.part"
    with writing(folder):
        RUNS.mkdir(exist_ok=True)
    with staged(submission, files["submission.csv"], RUNS) if submission else nullcontext():
        try:
            with writing(folder):
                draft.mkdir()
                for name, content in files.items():
                    write_through(draft / name, content)
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder
