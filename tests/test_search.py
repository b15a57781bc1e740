import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import config_for
from pytest import approx

from pipeline import parallel
from pipeline.config.source import read_config
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.model.family import Binomial
from pipeline.model.outcomes import Outcomes

SEARCH = ["search", "start.yaml", "--out", "found.yaml", "--force", "--json"]


def start_from(rows, features=None):
    Path("start.yaml").write_text(
        json.dumps(config_for(rows, features, validation={"folds": 5, "metric": "auc"}))
    )


def planted(count=2500):
    """A curve, a cross and a part of a code, among noise."""
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, count))
    a, b, side = (random.choice(list(letters), count) for letters in ("pq", "uv", "PS"))
    logits = 2 * np.cos(2 * x) + 2 * ((a == "p") ^ (b == "u")) + 1.5 * (side == "S") - 2
    code = [
        f"B/{number}/{letter}" for number, letter in zip(random.integers(5000, size=count), side, strict=True)
    ]
    return pd.DataFrame(
        {"x": x, "noise": noise, "a": a, "b": b, "code": code, "y": logits + random.logistic(size=count) > 0}
    )


@pytest.mark.slow
def test_it_finds_what_was_planted_on_any_number_of_cores_and_run_reproduces_it(cli, monkeypatch):
    start_from(planted(), ["x", "a", "b"])
    result, text = cli(*SEARCH).json, Path("found.yaml").read_text()
    assert (
        result["stopped"] == "nothing more to gain"
        and result["held_out"]["found"]["auc"] > 0.8 > result["held_out"]["start"]["auc"]
    )
    for wanted in ("spline: {column: x", "cross: [", "split(code, '/', 2)"):
        assert any(wanted in line and "gain" in line.partition("#")[2] for line in text.splitlines()), text
    assert "noise" not in text and len(text.splitlines()) < 35
    run = cli("run", "found.yaml")
    assert "optimistic" in run.out and float(run.out.split("AUC ")[1][:6]) == approx(
        result["held_out"]["found"]["auc"], abs=0.04
    )
    monkeypatch.setattr(parallel, "cores", lambda: 1)
    assert cli(*SEARCH).json["held_out"] == result["held_out"] and Path("found.yaml").read_text() == text


def test_the_rows_that_judge_play_no_part_in_the_choice(cli):
    rows = planted(1900)
    start_from(rows, ["x"])
    first = cli(*SEARCH).json
    judging = reserve_a_fifth(Outcomes(rows.y.to_numpy(int), Binomial()))[1]
    rows.loc[judging, "x"] = np.random.default_rng(1).permutation(rows.x[judging])
    start_from(rows, ["x"])
    second = cli(*SEARCH).json
    assert (
        second["gains"] == first["gains"]
        and second["held_out"]["found"]["auc"] < first["held_out"]["found"]["auc"] - 0.1
    )


def test_on_random_labels_it_reports_chance(cli):
    random = np.random.default_rng(0)
    noise = {f"n{at}": random.normal(size=2000) for at in range(8)} | {
        f"c{at}": random.integers(4 + 20 * at, size=2000) for at in range(4)
    }
    start_from(noise | {"y": random.integers(2, size=2000)})
    found = cli(*SEARCH).json["held_out"]["found"]
    assert found["auc"] == approx(0.5, abs=0.07) and found["log_loss"] > 0.685


def test_it_stops_at_its_deadline(cli):
    start_from(planted(), ["x"])
    assert (
        cli(*SEARCH, "--minutes", 0).json["stopped"] == "out of time" and cli("run", "found.yaml").status == 0
    )


@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
def test_ctrl_c_keeps_the_best_so_far(cli):
    start_from(planted(20_000), ["x"])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-m", "pipeline", *SEARCH],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as search:
        next(line for line in search.stderr if line.startswith("-0."))
        os.killpg(search.pid, signal.SIGINT)
        try:
            out, err = search.communicate(timeout=30)
        finally:
            search.kill()
    assert search.returncode == 0 and "Traceback" not in err
    assert json.loads(out)["stopped"] == "interrupted" and "# gain" in Path("found.yaml").read_text()
    assert cli("run", "found.yaml").status == 0


def test_among_many_useless_columns_it_finds_a_pair_that_tells_nothing_alone(cli):
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 40)).round(2)
    start_from(
        pd.DataFrame(X).add_prefix("x").assign(y=2 * X[:, 30] * X[:, 35] + random.logistic(size=2000) > 0)
    )
    assert cli(*SEARCH).json["held_out"]["found"]["auc"] > 0.72
    assert len(read_config("found.yaml").config.terms) < 12
