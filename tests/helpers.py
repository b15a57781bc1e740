from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.config.check import check
from pipeline.data.columns import column_of, table_of
from pipeline.data.target import Target
from pipeline.features.prepare import prepare
from pipeline.features.steps import Step, Training
from pipeline.model.outcomes import Outcomes

ROOT = Path(__file__).resolve().parent.parent
TRAIN, TEST = "data/raw/titanic/train.csv", "data/raw/titanic/test.csv"
QUICK = ["--set", "model.solver=auto", "--set", "report=false"]
# The real data's tables/ folder.
AMOUNT_TABLES = {"california": "rmse", "concrete": "rmse", "diamond": "rmsle"}
CLASS_TABLES = [
    "card-default",
    "churn",
    "fetal",
    "german",
    "grid",
    "horses",
    "phoneme",
    "reservations",
    "spambase",
    "telescope",
]


def titanic(features=("Pclass", "Sex", "Age"), data=None, **sections):
    files = {"train": TRAIN, "test": TEST, "id": "PassengerId", "target": "Survived"}
    return {"data": files | (data or {}), "features": list(features), "validation": {"folds": 0}, **sections}


def config_for(frame, features=None, test=None, data=None, **sections):
    """Save a DataFrame whose target is y, and return a config for it."""
    frame = pd.DataFrame(frame)
    frame.to_csv("train.csv", index=False)
    files = {"train": "train.csv", "target": "y"}
    if test is not None:
        pd.DataFrame(test).to_csv("test.csv", index=False)
        files["test"] = "test.csv"
    features = features or [name for name in frame if name != "y"]
    return {"data": files | (data or {}), "features": features, "validation": {"folds": 0}, **sections}


def table(**columns):
    return table_of(
        {name: column_of(list(values)) for name, values in columns.items()}, len(next(iter(columns.values())))
    )


def training(rows, y=None, others=()):
    codes = np.arange(len(rows)) % 2 if y is None else np.asarray(y)
    classes = max(2, codes.max(initial=0) + 1)
    target = Target("y", [str(label) for label in range(classes)])
    return Training(rows, Outcomes(codes, target.family), target, list(others))


def prepared(steps, rows, y=None, others=()):
    """The training table and the others, after the steps."""
    ready = prepare(check(steps, list[Step]), training(rows, y, others)).ready
    return ready.table, *ready.others


def weights(run):
    return dict(zip(run.findings.terms, run.findings.values[0], strict=True))


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new, 1), encoding="utf-8")


def save(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name
