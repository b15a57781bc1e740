"""The commands, for Python and notebooks. `set` takes what `--set` does: `["model.l2=0.5"]`, or a dict."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from pipeline import stages
from pipeline.config.source import Source, read_config
from pipeline.config.write import flow
from pipeline.evaluation import ablate as ablation
from pipeline.inspection import tables
from pipeline.inspection.describe import Description
from pipeline.runs.compare import Comparison
from pipeline.runs.compare import compare as compare_runs
from pipeline.runs.record import find_folder
from pipeline.runs.run import Run
from pipeline.runs.tables import for_python, prepared_table

ConfigLike = str | os.PathLike[str] | Mapping[str, Any]
Overrides = Sequence[str] | Mapping[str, Any]
RunLike = str | os.PathLike[str] | Run


def run(config: ConfigLike, set: Overrides = ()) -> Run:
    """Run a config, from its path or as a dict, and record the run."""
    result = stages.run(_source(config, set))
    if result.config.report:
        result.report()
    return result


def load(run: RunLike = "latest") -> Run:
    """Reopen a run by its id, a unique prefix of it, or its folder."""
    return run if isinstance(run, Run) else Run(find_folder(run))


def compare(before: RunLike, after: RunLike) -> Comparison:
    return compare_runs(load(before), load(after))


def prepare(config: ConfigLike, set: Overrides = (), test: bool = False) -> pd.DataFrame:
    """The training rows, or the test rows, after the config's steps."""
    source = _source(config, set)
    with source.placing_errors():
        return for_python(prepared_table(stages.load_and_prepare(source, everything=True), test))


def ablate(config: ConfigLike, set: Overrides = ()) -> pd.DataFrame:
    """How the scores change when each feature is dropped."""
    source = _source(config, set)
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
    return tables.describe(data, target, test)


def _source(config: ConfigLike, settings: Overrides) -> Source:
    if isinstance(settings, Mapping):
        settings = [f"{key}={flow(value)}" for key, value in settings.items()]
    return read_config(config, [settings] if isinstance(settings, str) else settings)
