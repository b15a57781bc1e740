"""Whole runs on text, and on a million rows with an amount to predict."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import tables
from benchmarks.measure import DATA, Row, needs_data, peer, pipeline, processes_in_turns, scratch, speed_row

AMOUNTS = """
data: {train: train.csv, test: test.csv, id: id, target: y}
validation: {folds: 5, metric: rmse}
"""


def rows() -> Iterator[Row]:
    with scratch():
        table = tables.playground(1_100_000, seed=31, amounts=True)
        table[:1_000_000].to_csv("train.csv", index=False)
        table[1_000_000:].drop(columns="y").to_csv("test.csv", index=False)
        features = json.dumps([name for name in table if name not in ("id", "y")])
        Path("amounts.yaml").write_text(f"{AMOUNTS}features: {features}")
        ours, theirs = processes_in_turns(pipeline("run", "amounts.yaml", "--json"), peer("amounts"), turns=3)
        assert abs(json.loads(ours.output)["validation"]["mean"] / float(theirs.output) - 1) < 1e-3
        work = "`run`, regression, 1,000,000 x 20, 5 folds"
        yield speed_row(work, ours.seconds, theirs.seconds, "pandas and scikit-learn", 2)
        if not DATA:
            yield needs_data("`run`, Disaster Tweets")
            return
        shutil.copytree(DATA / "disaster-tweets", "data/raw/disaster-tweets")
        run = pipeline("run", "configs/disaster-tweets.yaml", "--json")
        ours, theirs = processes_in_turns(run, peer("tweets"), turns=3)
        assert json.loads(ours.output)["validation"]["mean"] > float(theirs.output) - 0.01  # the folds differ
        yield speed_row(
            "`run`, Disaster Tweets, 5 folds", ours.seconds, theirs.seconds, "scikit-learn script", 2
        )
