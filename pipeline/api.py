"""The commands, for Python and notebooks. `set` takes what `--set` does: `["model.l2=0.5"]`, or a dict."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline import stages
from pipeline.config.source import Source, read_config
from pipeline.config.write import flow
from pipeline.data.layout import Expected
from pipeline.data.locate import present
from pipeline.data.read import read_sheet
from pipeline.data.settings import DataSettings
from pipeline.errors import InputError
from pipeline.evaluation import ablate as ablation
from pipeline.inspection import tables
from pipeline.inspection.describe import Description
from pipeline.observer import SILENT
from pipeline.runs.blend import blend as blend_runs
from pipeline.runs.compare import Comparison
from pipeline.runs.compare import compare as compare_runs
from pipeline.runs.frames import TableLike, as_path
from pipeline.runs.record import find_folder
from pipeline.runs.run import Run
from pipeline.runs.tables import for_python, prepared_table
from pipeline.selection import search as searching
from pipeline.selection.found import Found
from pipeline.selection.greedy import Clock
from pipeline.starter.tailored import Tailored, tailor

ConfigLike = str | os.PathLike[str] | Mapping[str, Any]
Overrides = Sequence[str] | Mapping[str, Any]
RunLike = str | os.PathLike[str] | Run
NAME_THE_TABLES = "Tables are passed by name: run(config, train=train, test=test)."


def init(
    train: TableLike,
    test: TableLike | None = None,
    *,
    target: str | None = None,
    sample_submission: TableLike | None = None,
    id: str | None = None,
    metric: str | None = None,
    columns: Sequence[str] | None = None,
    competition: str | None = None,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> Tailored:
    """A first config for any table, to pass to `run`. `train` may be a folder of a competition's files."""
    tables = {"train": train, "test": test, "sample_submission": sample_submission}
    names = {"target": target, "id": id, "columns": columns, "competition": competition}
    paths = {role: as_path(table, role) for role, table in tables.items() if table is not None}
    return tailor({**paths, **_plain(names)}, metric, Path(out) if out else None, force)


def run(
    config: ConfigLike,
    set: Overrides = (),
    train: TableLike | None = None,
    test: TableLike | None = None,
    sample_submission: TableLike | None = None,
) -> Run:
    """Run a config, from its path or as a dict, and record the run. The tables replace the config's files."""
    result = stages.run(_source(config, set, train, test, sample_submission))
    if result.config.report:
        result.report()
    return result


def search(
    config: ConfigLike,
    set: Overrides = (),
    train: TableLike | None = None,
    test: TableLike | None = None,
    sample_submission: TableLike | None = None,
    *,
    minutes: float = 2,
    skip: str | Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> Found:
    """A config with better features, to pass to `run`. Its `summary` has the scores and the verdict."""
    clock = Clock(time.monotonic(), float(minutes))
    source = _source(config, set, train, test, sample_submission)
    skipped = [skip] if isinstance(skip, str) else skip
    return searching.search(source, Path(out) if out else None, force, skipped, clock, SILENT)


def load(run: RunLike = "latest") -> Run:
    """Reopen a run by its id, a unique prefix of it, or its folder."""
    _require(run, str | os.PathLike | Run, 'a run should be a Run, its id in quotes or "latest"')
    return run if isinstance(run, Run) else Run(find_folder(run))


def compare(before: RunLike, after: RunLike) -> Comparison:
    return compare_runs(load(before), load(after))


def blend(*runs: RunLike | Sequence[RunLike]) -> Run:
    """Record a run that averages these, which must have the same folds: `blend(a, b)` or `blend([a, b])`."""
    lists = [each if isinstance(each, Iterable) and not isinstance(each, str) else [each] for each in runs]
    result = blend_runs([load(each) for given in lists for each in given])
    if result.config.report:
        result.report()
    return result


def prepare(
    config: ConfigLike, set: Overrides = (), test: bool | TableLike = False, train: TableLike | None = None
) -> pd.DataFrame:
    """The training rows after the config's steps; or the test rows, if `test` is true or is a table."""
    source = _source(config, set, train, None if isinstance(test, bool) else test)
    with source.placing_errors():
        study = stages.load_and_prepare(source, everything=True)
        return for_python(prepared_table(study, test is not False), study.dataset.schema)


def ablate(
    config: ConfigLike, set: Overrides = (), train: TableLike | None = None, test: TableLike | None = None
) -> pd.DataFrame:
    """How the scores change when each feature is dropped."""
    source = _source(config, set, train, test)
    with source.placing_errors():
        results = ablation.ablate(stages.load_and_prepare(source))
    return pd.DataFrame(
        {
            "feature": feature,
            f"{test.loss.metric}_change": test.loss.change,
            "low": test.loss.low,
            "high": test.loss.high,
            "t": test.loss.t,
            "metric_change": test.metric.change,
            "verdict": verdict,
            "decided_by": verdict and test.decisive.metric,
        }
        for feature, test, verdict in results
    )


def describe(
    data: ConfigLike | pd.DataFrame, target: str | None = None, test: tables.Table | None = None
) -> Description:
    """Look at a table, as a file or a DataFrame, or at a config's tables, before any model."""
    _require(
        data, pd.DataFrame | str | os.PathLike | Mapping, "data should be a DataFrame, a path or a config"
    )
    _require(test, pd.DataFrame | str | os.PathLike | None, "test should be a DataFrame or a path")
    return tables.describe(_plain(data), target, test)


def _source(
    config: ConfigLike,
    settings: Overrides,
    train: TableLike | None = None,
    test: TableLike | None = None,
    sample_submission: TableLike | None = None,
) -> Source:
    _require(config, str | os.PathLike | Mapping, "config should be a path or a dict", NAME_THE_TABLES)
    _require(settings, Sequence | Mapping, "set should be a list or a dict", NAME_THE_TABLES)
    config = _plain(config)
    if isinstance(settings, Mapping):
        settings = [f"{key}={flow(_plain(value))}" for key, value in settings.items()]
    given = {"train": train, "test": test, "sample_submission": sample_submission}
    paths = [
        f"data.{role}={flow(as_path(table, role))}" for role, table in given.items() if table is not None
    ]
    settings = [*([settings] if isinstance(settings, str) else settings), *paths]
    source = read_config(config, settings)
    if not paths:
        return source
    # The config's other files may be far away, as in a notebook, or belong to other rows.
    data = source.config.data
    unwanted = [
        role for role in data.paths if given[role] is None and role != "train" and not present(data, role)
    ]
    if (
        sample_submission is None
        and isinstance(test, pd.DataFrame)
        and _sample_rows(data) not in (None, len(test))
    ):
        unwanted.append("sample_submission")
    return (
        read_config(config, [*settings, *(f"data.{role}=null" for role in unwanted)]) if unwanted else source
    )


def _require(value: object, kinds: Any, expected: str, remedy: str = "") -> None:
    if not isinstance(value, kinds):
        raise InputError(f"{expected}, not of type {type(value).__name__}. {remedy}".strip())


def _plain(value: Any) -> Any:
    """NumPy's and pandas' numbers and sequences, such as `frame.columns`, as Python's own."""
    if isinstance(value, np.generic | np.ndarray | pd.Index | pd.Series):
        return value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _sample_rows(data: DataSettings) -> int | None:
    path = present(data, "sample_submission") if data.sample_submission else None
    return read_sheet(path, Expected())[0].rows if path else None
