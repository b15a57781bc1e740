"""Whole processes on Titanic."""

import compileall
import io
import json
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import (
    ROOT,
    Row,
    peer,
    pipeline,
    process,
    processes_in_turns,
    scratch,
    seconds,
    speed_row,
)

SEVEN = """
data: {train: data/raw/titanic/train.csv, test: data/raw/titanic/test.csv, id: PassengerId, target: Survived}
features: [Pclass, Sex, Age, SibSp, Parch, Fare, Embarked]
"""


RELEASE = "8d380b5"  # the last commit that imported no pandas


def save_to_verdict(saves: int = 15) -> float:
    command, times = [sys.executable, *pipeline("run", "watched.yaml", "--watch")], []
    Path("watched.yaml").write_text(SEVEN)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as watching:
        for save in range(saves):
            next(line for line in watching.stdout if line.startswith("watching"))
            time.sleep(0.2)
            start = time.perf_counter()
            Path("watched.yaml").write_text(f"{SEVEN}model: {{l2: {save + 2}}}\n")
            next(line for line in watching.stdout if line.startswith("compared"))
            times.append(time.perf_counter() - start)
        watching.kill()
    return statistics.median(times)


def against_the_first_release() -> Row:
    archive = subprocess.run(
        ["git", "-C", ROOT, "archive", "--format=zip", RELEASE, "pipeline"], capture_output=True
    )
    if archive.returncode:
        return Row("`run configs/titanic.yaml`", "skipped: needs the git history")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall("released")
    compileall.compile_dir("released", quiet=1)
    old = ["-c", "import sys; sys.path.insert(0, 'released'); from pipeline.cli import main; main()"]
    arguments = ["run", "configs/titanic.yaml"]
    ours, theirs = processes_in_turns(pipeline(*arguments), [*old, *arguments], turns=9)
    ratio = ours.seconds / theirs.seconds
    return Row(
        "`run configs/titanic.yaml`, with its report",
        seconds(ours.seconds),
        f"{seconds(theirs.seconds)} release 0.1.0",
        f"{ratio:.2f} of it",
        "at most 1.4",
        ratio <= 1.4,
    )


def rows() -> Iterator[Row]:
    with scratch():
        Path("seven.yaml").write_text(SEVEN)
        ours, theirs = processes_in_turns(pipeline("run", "seven.yaml"), peer("titanic"), turns=11)
        assert Path("peer.csv").read_bytes() == Path("submissions/seven.csv").read_bytes()
        yield speed_row(
            "`run`, Titanic, 7 features, 10 x 3 folds", ours.seconds, theirs.seconds, "scikit-learn script", 2
        )
        yield speed_row(
            "The same under `--watch`, from save to verdict",
            save_to_verdict(),
            theirs.seconds,
            "scikit-learn script",
            6,
        )
        yield against_the_first_release()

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
