"""A run folder, opened."""

import zipfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.config.check import check
from pipeline.config.settings import Config
from pipeline.data.frames import sheet_from_frame
from pipeline.data.predictions import Predictions
from pipeline.data.read import read_sheet
from pipeline.data.submission import plain_form
from pipeline.errors import InputError
from pipeline.evaluation.study import Study, load_data, prepare_study
from pipeline.model.outcomes import Outcomes
from pipeline.runs.compare import Comparison, compare_records
from pipeline.runs.explain import Explanation, explain
from pipeline.runs.findings import Findings
from pipeline.runs.model import Model
from pipeline.runs.model_file import read_model
from pipeline.runs.notes import missing_value_notes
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

    def __init__(self, folder: Path, **in_hand: Any) -> None:
        self.folder, self._whole_path = folder, folder.absolute()
        self.comparison: Comparison | None = None  # with the run before, if this one was just made
        vars(self).update(in_hand)

    @cached_property
    def record(self) -> Record:
        return read_json(self.file("run.json"), Record)

    @cached_property
    def model(self) -> Model:
        return read_model(self.file("model.json"))

    @cached_property
    def findings(self) -> Findings:
        return read_json(self.file("findings.json"), Findings)

    @cached_property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """`labels`; and, if the run has them, `weights`, `folds`, out-of-fold `logits` and `test_labels`."""
        path = self.file("predictions.npz")
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return dict(arrays)
        except (OSError, EOFError, ValueError, zipfile.BadZipFile) as error:
            raise damaged(path, error) from None

    @property
    def outcomes(self) -> Outcomes:
        """Of the training rows."""
        return Outcomes(self.arrays["labels"], self.model.target.family, self.arrays.get("weights"))

    @cached_property
    def predictions(self) -> Predictions | None:
        """For each training row, from the first repeat's model that did not see it."""
        arrays = self.arrays
        if "decided" in arrays:
            return Predictions(self.model.target.family, arrays["logits"], arrays["decided"])
        # In format 1 every fold had the model's own rule, and no decisions were stored.
        return self.model.decide(arrays["logits"]) if "logits" in arrays else None

    @cached_property
    def study(self) -> Study:
        """The run's data, loaded again. A run downloads nothing, and accepts no other data than its own."""
        config = msgspec.structs.replace(
            self.config, data=msgspec.structs.replace(self.config.data, url=None)
        )
        dataset = load_data(config, everything=True)
        for role, digest in dataset.hashes.items():
            if digest != self.record.hashes[role]:
                raise InputError(
                    f"{config.data.paths[role]} has changed since run {self.id}. "
                    "Restore it, or run the config again."
                )
        return prepare_study(config, dataset)

    @property
    def id(self) -> str:
        return self.record.id

    @cached_property
    def config(self) -> Config:
        config: Config = check(self.record.config, Config)
        return config

    @property
    def converged(self) -> bool:
        return self.record.converged

    @property
    def notes(self) -> list[str]:
        return self.findings.notes

    @property
    def validation(self) -> dict[str, Any] | None:
        return self.record.scores.summary() if self.record.scores else None

    def summary(self) -> dict[str, Any]:
        """What `run --json` prints."""
        record, findings, classes = self.record, self.findings, self.model.target.classes
        return {
            "run": record.id,
            "rows": record.rows,
            "classes": classes,
            "positive": classes[1] if len(classes) == 2 else None,
            "train": msgspec.to_builtins(record.train),
            "converged": record.converged,
            "l2": findings.l2,
            "validation": self.validation,
            "comparison": self.comparison and self.comparison.summary(),
            "coefficients": findings.coefficients(),
            "examples": msgspec.to_builtins(findings.examples),
            "notes": findings.notes,
            "submission": record.submission,
            "report": (self.folder / "report.html").as_posix() if self.file("report.html").exists() else None,
        }

    def inputs(self) -> list[str | Path | None]:
        """The files that it is made of or was made from, which no output may replace."""
        own: list[str | Path | None] = [self.file(name) for name in FILES]
        with suppress(InputError):  # model.json may be all that is left
            own += [self.record.config_path, *self.config.data.paths.values()]
        return own

    def predict_table(
        self, given: Path | pd.DataFrame, probabilities: bool
    ) -> tuple[pd.DataFrame, list[str]]:
        """The predictions as `predict` writes them, and its notes."""
        model = self.model
        sheet = (
            read_sheet(given, model.schema.expected)[0]
            if isinstance(given, Path)
            else sheet_from_frame(given)
        )
        rows = model.schema.read(sheet)
        table = model.prepare(rows.table)
        predictions = model.decide(model.predictor.logits(table))
        notes = [*rows.notes, *missing_value_notes(model.predictor, table, "input")]
        return plain_form(model.schema, probabilities).fill(rows.ids, predictions), notes

    def explanation(self, row_id: object) -> Explanation:
        return explain(self.model, self.study, str(row_id))

    def compare(self, before: "Run") -> Comparison:
        comparison = compare_records(before.record, self.record)
        assert before.predictions and self.predictions
        was, now = (found.decided == self.outcomes.values for found in (before.predictions, self.predictions))
        comparison = comparison._replace(mended=int((now & ~was).sum()), broken=int((was & ~now).sum()))
        if self.record.hashes.get("test", "") != before.record.hashes.get("test"):
            return comparison
        differing = self.arrays["test_labels"] != before.arrays["test_labels"]
        return comparison._replace(test_rows=len(differing), test_differences=int(differing.sum()))

    def __repr__(self) -> str:
        scores = self.record.scores
        return f"<Run {self.id}" + (f": {scores.metric} {scores.mean():.4f}>" if scores else ">")

    def file(self, name: str) -> Path:
        """By its short path, unless the working folder has changed since."""
        return (self.folder if self.folder.absolute() == self._whole_path else self._whole_path) / name
