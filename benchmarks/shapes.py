"""Whole runs on tables of awkward shapes: very wide, and with dozens of classes."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.measure import Row, peer, pipeline, processes_in_turns, scratch, speed_row
from pipeline import run

SEED = 2027
SHAPES = ((4_000, 1_200, 2), (3_000, 2_200, 2), (4_000, 30, 40), (2_000, 190, 60))  # rows, columns, classes
SAME_LOSS = 0.002  # as a part of it


def rows() -> Iterator[Row]:
    with scratch():
        for count, columns, classes in SHAPES:
            X, y = tables.dense(count, columns, SEED, "correlated", classes)
            names = [f"x{column}" for column in range(columns)]
            pd.DataFrame(X.round(4), columns=names).assign(y=y).to_csv("train.csv", index=False)
            config = {
                "data": {"train": "train.csv", "target": "y"},
                "features": names,
                "validation": {"folds": 5, "repeats": 1, "metric": "log_loss"},
            }
            Path("shape.yaml").write_text(json.dumps(config))
            np.save("folds.npy", run("shape.yaml").out_of_fold.fold)  # so that both sides score the same rows
            ours, theirs = processes_in_turns(
                pipeline("run", "shape.yaml", "--json"), peer("shapes"), turns=3
            )
            loss = json.loads(ours.output)["validation"]["mean"]
            assert abs(loss / float(theirs.output) - 1) < SAME_LOSS, (loss, theirs.output)
            work = f"`run`, {count:,} x {columns:,}, {classes} classes, 5 folds"
            yield speed_row(work, ours.seconds, theirs.seconds, "scikit-learn script", 2)
