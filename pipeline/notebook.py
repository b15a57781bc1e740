"""A run as Python users get it: with DataFrames for its tables, and a face for notebooks."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from pipeline.data.columns import to_list
from pipeline.data.submission import plain_form
from pipeline.report.page import render_card, write_report
from pipeline.runs.run import Run


class RunView(Run):
    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(**vars(run))

    @property
    def coefficients(self) -> pd.DataFrame:
        """`low` and `high` bound the 95% interval of `value`."""
        return pd.DataFrame(self.findings.coefficients()).astype(
            dict.fromkeys(("std_error", "low", "high", "p_value"), float)
        )

    @property
    def scores(self) -> pd.DataFrame:
        """Every metric in every fold."""
        scores = self.record.scores
        if scores is None:
            return pd.DataFrame({})
        repeat, fold = np.divmod(np.arange(scores.repeats * scores.folds), scores.folds)
        return pd.DataFrame({"repeat": repeat, "fold": fold, **scores.by_fold})

    @property
    def history(self) -> pd.DataFrame:
        """The loss at the start and after each step; for gradient descent, the accuracy too."""
        accuracies = {"accuracy": self.findings.accuracies} if self.findings.accuracies else {}
        return pd.DataFrame({"loss": self.findings.losses, **accuracies}).rename_axis("step")

    @property
    def out_of_fold(self) -> pd.DataFrame:
        """Each training row's label, and its probabilities from the model that did not see it."""
        if self.predictions is None:
            return pd.DataFrame({})
        target = self.model.target
        chances = plain_form(self.model.schema, per_class=True).fill(None, self.predictions)
        known = pd.DataFrame({"fold": self.arrays["folds"], target.name: target.decode(self.outcomes.values)})
        return for_python(known.join(chances))

    @property
    def examples(self) -> pd.DataFrame:
        return pd.DataFrame(
            [
                {**example.row, "probability": example.probability, "label": example.label}
                for example in self.findings.examples
            ]
        )

    @property
    def submission(self) -> pd.DataFrame | None:
        path = self.file("submission.csv")
        return (
            pd.read_csv(
                path,
                dtype={self.model.schema.id or "": str},
                keep_default_na=False,
            )
            if path.exists()
            else None
        )

    def predict(self, rows: Any, probabilities: bool = False) -> pd.DataFrame:
        """Score raw rows: a file, a DataFrame or dicts. Labels and ids are text, spelled as in training."""
        given = (
            Path(rows)
            if isinstance(rows, str | os.PathLike)
            else pd.DataFrame([rows] if _is_one_row(rows) else rows)
        )
        frame = for_python(self.predict_table(given, probabilities)[0])
        return frame if isinstance(given, Path) else frame.set_axis(given.index)

    def explain(self, row_id: object) -> pd.DataFrame:
        """Each feature's push on one row's log odds. The column sums to those log odds."""
        found = self.explanation(row_id)
        return pd.DataFrame(
            [
                {"feature": "(average row)", "value": "", "push": found.average},
                *(push._asdict() for push in found.pushes),
            ]
        )

    def report(self) -> Path:
        """Write report.html into the run folder."""
        return write_report(self)

    def _repr_html_(self) -> str:
        return render_card(self)


def for_python(table: pd.DataFrame) -> pd.DataFrame:
    """With text as pandas' own strings, which take any new value."""
    texts = table.select_dtypes(["category", "string"])
    return table.assign(**{name: pd.Series(to_list(table[name])) for name in texts.columns})


def _is_one_row(rows: Any) -> bool:
    return getattr(rows, "ndim", 0) == 1 or (isinstance(rows, dict) and not any(map(np.ndim, rows.values())))
