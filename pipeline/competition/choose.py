"""Which run `submit` means, and whether its file is fit to send."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.config.source import read_config
from pipeline.data.locate import present
from pipeline.data.submission import check_against_sample
from pipeline.errors import InputError, listed
from pipeline.files import sha256
from pipeline.options import as_written
from pipeline.runs.changes import changes
from pipeline.runs.record import damaged, find_folder, history
from pipeline.runs.run import Run
from pipeline.starter.everything import with_all_features


def choose_run(config_or_run: str, settings: Sequence[str]) -> Run:
    path = Path(config_or_run)
    if not (path.suffix in (".yaml", ".yml") or (path.is_file() and path.name != "model.json")):
        if settings:
            raise InputError("--set changes a config, and a run is past changing. Leave it out.")
        return Run(find_folder(config_or_run))
    source = with_all_features(read_config(path, settings))
    config, again = as_written(source.config), f"Run it first: python -m pipeline run {source.path}"
    own = [entry for entry in history() if entry.record.config_path == source.path]
    if not own:
        raise InputError(f"{source.path} has no run yet. {again}")
    matching = [entry for entry in own if entry.record.config == config]
    if not matching:
        edits = listed(changes(own[-1].record.config, config), 3)
        raise InputError(f"{source.path} has changed since run {own[-1].record.id} ({edits}). {again}")
    folder, record = matching[-1]
    for role, name in source.config.data.paths.items():
        file = present(source.config.data, role)
        if role in record.hashes and (file is None or sha256(file) != record.hashes[role]):
            raise InputError(f"{name} has changed since run {record.id}. {again}")
    return Run(folder)


def checked_file(run: Run) -> tuple[Path, bool]:
    """The run's own submission, and whether there was a sample to check it against."""
    file, data = run.folder / "submission.csv", run.config.data
    if "submission" not in run.record.hashes:
        raise InputError(f"run {run.id} has no submission. Add data.test to its config, and run that again.")
    if not file.is_file() or sha256(file) != run.record.hashes["submission"]:
        raise damaged(file, "it is not what the run wrote")
    sample = present(data, "sample_submission") if data.sample_submission else None
    if sample:
        check_against_sample(file, sample, run.model.schema)
    return file, sample is not None
