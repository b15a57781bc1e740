"""A run folder, opened."""

import os
import zipfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from pipeline.config.check import check
from pipeline.config.settings import Config
from pipeline.data.predictions import Predictions
from pipeline.data.sheet import spelled
from pipeline.errors import InputError
from pipeline.evaluation.study import Study, load_data, prepare_study
from pipeline.model.family import family_for
from pipeline.model.outcomes import Outcomes
from pipeline.runs import tables
from pipeline.runs.compare import Comparison, compare
from pipeline.runs.explain import Explanation, explain
from pipeline.runs.findings import Findings
from pipeline.runs.model import Model
from pipeline.runs.model_file import read_model
from pipeline.runs.predict import predict
from pipeline.runs.record import Record, damaged, read_json

FILES = (
    "run.json",
    "config.yaml",
    "model.json",
    "findings.json",
    "predictions.npz",
    "submission.csv",
    "submitted.json",
)


class Run:
    """Each part is read from the folder when it is first asked for, so `predict` needs only model.json."""

    def __init__(self, folder: Path, study: Study | None = None, model: Model | None = None) -> None:
        """A caller who has the `model`, or the `study` with every column, saves loading it again."""
        self.folder, self._whole_path, self._study, self._model = folder, folder.absolute(), study, model

    def file(self, name: str) -> Path:
        """By its short path, unless the working folder has changed since."""
        return (self.folder if self.folder.absolute() == self._whole_path else self._whole_path) / name

    def inputs(self) -> list[str | Path | None]:
        """The files that it is made of or was made from, which no output may replace."""
        own: list[str | Path | None] = [self.file(name) for name in FILES]
        with suppress(InputError):  # model.json may be all that is left
            own += [self.record.config_path, *self.config.data.paths.values()]
        return own

    # What is stored

    @cached_property
    def record(self) -> Record:
        return read_json(self.file("run.json"), Record)

    @cached_property
    def config(self) -> Config:
        config: Config = check(self.record.config, Config)
        return config

    @cached_property
    def model(self) -> Model:
        return self._model or read_model(self.file("model.json"))

    @cached_property
    def findings(self) -> Findings:
        return read_json(self.file("findings.json"), Findings)

    @cached_property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """docs/runs.md lists them."""
        path = self.file("predictions.npz")
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return dict(arrays)
        except (OSError, EOFError, ValueError, zipfile.BadZipFile) as error:
            raise damaged(path, error) from None

    @cached_property
    def outcomes(self) -> Outcomes:
        """Of the training rows."""
        values = self.arrays["labels"]
        family = self.model.target.family if values.dtype.kind == "f" else family_for(int(values.max()) + 1)
        return Outcomes(values, family, self.arrays.get("weights"))

    @cached_property
    def predictions(self) -> Predictions | None:
        """For each training row, from the first repeat's model that did not see it."""
        arrays = self.arrays
        if "decided" in arrays:
            return Predictions(self.outcomes.family, arrays["logits"], arrays["decided"])
        # In format 1 every fold had the model's own rule, and no decisions were stored.
        return self.model.decide(arrays["logits"]) if "logits" in arrays else None

    @cached_property
    def study(self) -> Study:
        """The run's data, loaded again. A run downloads nothing, and accepts no other data than its own."""
        if self._study:
            return self._study
        config = self.config
        if self.record.format == 1:  # its cells are read as they were then, and by its migrated steps
            kinds = {name: known.kind for name, known in self.model.schema.types.items()}
            data = replace(config.data, types=kinds, decimal=config.data.decimal or ".")
            config = replace(config, data=data, prepare=[fitted.step for fitted in self.model.steps])
        return self.study_of(config)

    def study_of(self, config: Config) -> Study:
        """Of another config that names the same files."""
        dataset = load_data(replace(config, data=replace(config.data, url=None)), everything=True)
        for role, digest in dataset.hashes.items():
            if digest != self.record.hashes[role]:
                raise InputError(
                    f"{config.data.paths[role]} has changed since run {self.id}. "
                    "Restore it, or run the config again."
                )
        return prepare_study(config, dataset)

    # Results

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def converged(self) -> bool:
        return self.record.converged

    @property
    def notes(self) -> list[str]:
        return self.findings.notes

    @property
    def validation(self) -> dict[str, Any] | None:
        return self.record.scores.summary() if self.record.scores else None

    @cached_property
    def comparison(self) -> Comparison | None:
        """With the earlier run that it was compared to, while that can be read."""
        if self.record.baseline:
            with suppress(InputError):
                return compare(Run(self._whole_path.with_name(self.record.baseline)), self)
        return None

    def summary(self) -> dict[str, Any]:
        """What `run --json` prints."""
        record, findings, target = self.record, self.findings, self.model.target
        return {
            "run": record.id,
            **({"members": record.members} if record.members else {}),
            "rows": record.rows,
            "classes": target.classes,
            "positive": target.positive,
            "train": msgspec.to_builtins(record.train),
            "converged": record.converged,
            "l2": findings.l2,
            "decision": msgspec.to_builtins(self.model.rule) if target.classes else None,
            "validation": self.validation,
            "comparison": self.comparison and self.comparison.summary(),
            "coefficients": findings.coefficients(),
            "examples": msgspec.to_builtins(findings.examples),
            "notes": findings.notes,
            "submission": record.submission,
            "report": (self.folder / "report.html").as_posix() if self.file("report.html").exists() else None,
        }

    @property
    def coefficients(self) -> pd.DataFrame:
        """`low` and `high` bound the 95% interval of `value`."""
        return tables.coefficients(self.findings)

    @property
    def scores(self) -> pd.DataFrame:
        """Every metric in every fold."""
        return tables.scores(self.record.scores)

    @property
    def history(self) -> pd.DataFrame:
        """The loss at the start and after each step; for gradient descent, the accuracy too."""
        return tables.history(self.findings)

    @property
    def examples(self) -> pd.DataFrame:
        return tables.examples(self.findings)

    @property
    def out_of_fold(self) -> pd.DataFrame:
        """Each training row's outcome, and its prediction by the model that did not see it."""
        if self.predictions is None:
            return pd.DataFrame({})
        ids = None
        with suppress(InputError):  # the ids are in the training data, which may be gone
            ids = self.study.dataset.train.ids if self.config.data.id else None
        return tables.out_of_fold(
            self.model.schema, ids, self.arrays["folds"], self.outcomes, self.predictions
        )

    @property
    def submission(self) -> pd.DataFrame | None:
        path = self.file("submission.csv")
        return tables.submission(path, self.model.schema) if path.exists() else None

    # Questions to ask it

    def predict(self, rows: Any, probabilities: bool = False) -> pd.DataFrame:
        """Score raw rows: a file, a DataFrame or dicts. The result has a frame's own index."""
        given = Path(rows) if isinstance(rows, str | os.PathLike) else tables.as_frame(rows)
        schema = self.model.schema
        found = tables.for_python(predict(self.model, given, probabilities)[0], schema)
        if isinstance(given, Path):
            return found
        if schema.id and schema.id in found:  # just where and as the frame has it
            if schema.id in given.columns:
                found[schema.id] = given[schema.id].array
            elif schema.id in given.index.names:
                found = found.drop(columns=schema.id)
        return found.set_axis(given.index)

    def explanation(self, row_id: object) -> Explanation:
        return explain(self.model, self.study, spelled(row_id) or "")

    def explain(self, row_id: object) -> pd.DataFrame:
        """Each feature's contribution to one row's log odds. The column sums to those log odds."""
        return tables.contributions(self.explanation(row_id))

    def effects(self, column: str | None = None) -> pd.DataFrame:
        """The mean prediction with a column set to each of some values; by default, for every column."""
        from pipeline.inspection.effects import effects_table

        return effects_table(self, column)

    def report(self) -> Path:
        """Write report.html into the run folder."""
        from pipeline.report.page import write_report

        return write_report(self)

    def _repr_html_(self) -> str:
        from pipeline.report.page import render_card

        return render_card(self)

    def __repr__(self) -> str:
        scores = self.record.scores
        return f"<Run {self.id}" + (f": {scores.metric} {scores.mean():.4f}>" if scores else ">")
