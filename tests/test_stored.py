"""Runs that earlier releases stored. The files under stored/ are theirs, and are never made again."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, TEST, edit, titanic
from pytest import approx

import pipeline
from pipeline.runs.record import FORMAT

STORED = ROOT / "tests/stored/format-1"


def test_titanic_in_format_1_opens_whole(cli):
    shutil.copytree(STORED / "titanic-best", "runs/old")
    run = pipeline.load("old")
    assert run.record.format == 1 and len(run.coefficients) > 20 and len(run.out_of_fold) == 891
    np.testing.assert_allclose(
        run.predict(TEST, probabilities=True).Survived_1, run.submission.Survived, atol=1e-12, rtol=0
    )
    assert cli("runs", "--json").json["runs"][0]["kaggle"] == {"status": "pending", "score": None}
    assert cli("explain", "old", 1).status == cli("report", "old").status == 0
    again = pipeline.run(STORED / "titanic-best/config.yaml")
    assert pipeline.compare("old", again).log_loss.change == approx(0, abs=1e-7)


@pytest.mark.parametrize("name", ["two-classes", "three-classes", "no-penalty"])
def test_every_step_and_term_in_format_1_predicts_as_it_did(name, cli):
    shutil.copytree(STORED / name, "runs/old")
    for file in ("train.csv", "test.csv"):
        shutil.copy(STORED / file, ".")
    run, expected = pipeline.load("old"), pd.read_csv(STORED / f"{name}.csv", dtype={"id": str})
    assert list(run.predict("test.csv").iloc[:, 1]) == list(expected.pop("label"))
    found = run.predict("test.csv", probabilities=True)
    assert list(found) == list(expected) and list(found.pop("id")) == list(expected.pop("id"))
    np.testing.assert_allclose(found, expected, atol=1e-9, rtol=0)
    explained = cli("explain", "old", "0121", "--json").json
    assert sorted(explained["probabilities"].values()) == approx(sorted(expected.iloc[1]), abs=1e-9)
    assert cli("report", "old").status == cli("config", "old").status == 0
    assert run.summary()["rows"] == 120 and len(run.history) > 1


def test_a_later_format_asks_for_an_upgrade(cli):
    run = pipeline.run(titanic())
    edit(run.folder / "model.json", f'"format":{FORMAT}', f'"format":{FORMAT + 1}')
    assert "Upgrade" in cli("predict", run.id, TEST, "--out", "p.csv").err
