"""Whole processes on Titanic."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, peer, pipeline, process, processes_in_turns, scratch, speed_row

SEVEN = """
data: {train: data/raw/titanic/train.csv, test: data/raw/titanic/test.csv, id: PassengerId, target: Survived}
features: [Pclass, Sex, Age, SibSp, Parch, Fare, Embarked]
"""


def rows() -> Iterator[Row]:
    with scratch():
        Path("seven.yaml").write_text(SEVEN)
        ours, theirs = processes_in_turns(pipeline("run", "seven.yaml"), peer("titanic"), turns=11)
        assert Path("peer.csv").read_bytes() == Path("submissions/seven.csv").read_bytes()
        yield speed_row(
            "`run`, Titanic, 7 features, 10 x 3 folds", ours.seconds, theirs.seconds, "scikit-learn script", 3
        )

        ours, theirs = processes_in_turns(
            pipeline("ablate", "configs/titanic-best.yaml", "--json"), peer("ablate"), turns=11
        )
        whole = json.loads(ours.output)["features"][0]["log_loss"]["before"]
        assert abs(whole - float(theirs.output.split()[0])) < 0.005  # the folds differ
        yield speed_row("`ablate`, titanic-best", ours.seconds, theirs.seconds, "scikit-learn script", 5)

        first, *others = sorted(Path("runs").iterdir())
        for number in range(999 - len(others)):
            shutil.copytree(first, f"runs/{number:07}")
        assert len(json.loads(process(*pipeline("runs", "--json")).output)["runs"]) == 1000
        helped, listed, pandas = processes_in_turns(
            pipeline("--help"), pipeline("runs"), ["-c", "import pandas"]
        )
        yield speed_row("`--help`", helped.seconds, pandas.seconds, "importing pandas", 1)
        yield speed_row("`runs`, over 1,000 runs", listed.seconds, pandas.seconds, "importing pandas", 1)
