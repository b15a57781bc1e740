"""Published figures, and the shipped configs."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import weights
from pytest import approx
from sklearn.metrics import root_mean_squared_log_error

import pipeline
from pipeline.config.source import read_config
from pipeline.model.fit import fit
from pipeline.stages import load_and_prepare

BARE = ["report=false", "validation.folds=0"]


def test_the_titanic_files_are_kaggles():
    found = [
        hashlib.sha256(Path(f"data/raw/titanic/{name}.csv").read_bytes()).hexdigest()[:8]
        for name in ("train", "test", "gender_submission")
    ]
    assert found == ["7d118fef", "56023b99", "7a262a7f"]


def test_titanic_from_zeros():
    run = pipeline.run("configs/titanic.yaml", [*BARE, "model.init=zeros"])
    assert weights(run) == approx(
        {"Pclass": -0.5884410105, "Sex": 1.5723240093, "Age": -0.0031801463, "bias": 0.2719231653}, abs=1e-10
    )
    assert run.record.train.loss == approx(0.48882796, abs=1e-8)
    assert run.record.train.accuracy == 712 / 891
    assert len(run.history) == 4001 and run.history.accuracy.iloc[-1] == approx(712 / 891)
    assert not run.converged and run.coefficients.std_error.isna().all()
    assert run.notes == ["4000 steps stop short of the optimum (loss 0.459): try solver: auto"]


def test_titanic_from_uniform_starts():
    losses = [
        pipeline.run("configs/titanic.yaml", [*BARE, f"model.seed={seed}"]).record.train.loss
        for seed in range(10)
    ]
    assert min(losses) > 0.47 and max(losses) < 0.49 and len(set(losses)) == 10


def test_admissions_as_published(real):
    run = pipeline.run("configs/admissions.yaml", BARE)
    train = run.record.train
    assert (train.initial_loss, train.loss, train.accuracy) == approx((0.703, 0.329, 0.92), abs=0.0015)
    assert list(run.examples.probability) == approx([0.968, 0.349, 0.237], abs=0.0015)


def test_admissions_from_zeros(real):
    run = pipeline.run("configs/admissions.yaml", [*BARE, "model.init=zeros"])
    train = run.record.train
    assert (train.initial_loss, train.loss, train.accuracy) == approx((0.6931, 0.3261, 0.92), abs=5e-5)
    assert list(run.examples.probability) == approx([0.9699, 0.3442, 0.2319], abs=5e-5)


def test_admissions_at_the_optimum_and_at_zero(real):
    run = pipeline.run(
        "configs/admissions.yaml", [*BARE, "model.solver=auto", "examples={Exam1: 45, Exam2: 85}"]
    )
    assert weights(run) == approx({"bias": -25.16133, "Exam1": 0.206232, "Exam2": 0.201472}, rel=3e-6)
    assert (run.record.train.loss, run.record.train.accuracy) == approx((0.2034977, 0.89), abs=1e-7)
    assert run.examples.probability[0] == approx(0.7763, abs=5e-5)
    study = load_and_prepare(read_config("configs/admissions.yaml", ["model.scale=none"]))
    objective = fit(study.design().problem, study.config.model).objective
    at_zero = objective.at(np.zeros(3))
    assert at_zero.loss == approx(0.693, abs=5e-4)
    assert list(at_zero.gradient) == approx([-0.1000, -12.0092, -11.2628], abs=5e-5)


def test_the_simulated_students_are_drawn_as_their_readme_says():
    random = np.random.default_rng(0)
    exams = random.uniform(30, 100, (100, 2)).round(2)
    admitted = random.random(100) < 1 / (1 + np.exp(25.16133 - exams @ [0.206232, 0.201472]))
    np.testing.assert_allclose(
        pd.read_csv("data/raw/admissions-simulated/students.csv"), np.column_stack([exams, admitted])
    )
    assert pipeline.run("configs/admissions-simulated.yaml", BARE).record.train.accuracy > 0.8


def test_microchips(real):
    run = pipeline.run("configs/microchips.yaml", "validation.folds=0")
    assert len(run.coefficients) == 28 and run.record.train.accuracy == 98 / 118
    assert "Decision boundary at the end" in (run.folder / "report.html").read_text(encoding="utf-8")


def test_the_ucla_table(shared):
    data = {"train": shared / "ucla-admissions/binary.csv", "target": "admit"}
    run = pipeline.run({"data": data, "features": ["gre", "gpa", {"onehot": "rank"}], "model": {"l2": 0}})
    table = run.coefficients
    assert list(table.term) == ["gre", "gpa", "rank=2", "rank=3", "rank=4", "bias"]
    assert list(table.value) == approx(
        [0.002264, 0.804038, -0.675443, -1.340204, -1.551464, -3.989979], abs=1e-6
    )
    # R takes its errors from its last step but one, which shows in their sixth place.
    assert list(table.std_error) == approx(
        [0.001094, 0.331819, 0.316490, 0.345306, 0.417832, 1.139951], abs=2e-6
    )
    deviance = 2 * 400 * run.record.train.loss
    assert (deviance, deviance + 2 * len(table)) == approx((458.52, 470.52), abs=0.005)


def test_titanic_best_validates_at_84_percent_on_the_classic_folds():
    best = pipeline.run("configs/titanic-best.yaml")
    assert best.validation["mean"] >= 0.84 and (best.validation["folds"], best.validation["repeats"]) == (
        10,
        3,
    )
    classic = pipeline.run("configs/titanic.yaml", ["report=false", "model.solver=auto"])
    assert pipeline.compare(classic, best).verdict == "better"


def test_spaceship_titanic_validates_at_80_8_percent(real):
    run = pipeline.run("configs/spaceship-titanic.yaml")
    assert run.validation["mean"] >= 0.808
    assert (
        Path(run.record.submission)
        .read_text()
        .startswith(("PassengerId,Transported\n0013_01,True\n", "PassengerId,Transported\n0013_01,False\n"))
    )


@pytest.mark.slow
def test_house_prices_validates_at_an_rmsle_of_0_122(real):
    run = pipeline.run("configs/house-prices.yaml", "validation.repeats=1")
    rows = run.out_of_fold
    over_all_rows = root_mean_squared_log_error(rows.SalePrice, rows.SalePrice_predicted)
    assert len(rows) == 1460 and max(run.validation["mean"], over_all_rows) <= 0.122
    assert list(run.submission) == ["Id", "SalePrice"] and run.submission.SalePrice.between(3e4, 8e5).all()


@pytest.mark.slow
def test_disaster_tweets_validates_at_an_f1_of_0_765(real):
    run = pipeline.run("configs/disaster-tweets.yaml")
    assert run.validation["mean"] >= 0.765 and set(run.submission.target) == {0, 1}


@pytest.mark.parametrize(
    "name",
    ["titanic", "titanic-best", "admissions-simulated", "admissions", "microchips", "spaceship-titanic"],
)
def test_with_shuffled_labels_each_config_validates_at_chance(name, request):
    if name in ("admissions", "microchips", "spaceship-titanic"):
        request.getfixturevalue("real")
    data = read_config(f"configs/{name}.yaml").config.data
    rows = pd.read_csv(data.train, names=data.columns, dtype=str)
    random, scores = np.random.default_rng(0), []
    for _ in range(shuffles := 1 + 1000 // len(rows)):
        rows[data.target] = random.permutation(rows[data.target])
        rows.to_csv(data.train, index=False)
        scores.append(
            pipeline.run(
                f"configs/{name}.yaml", ["report=false", "validation={folds: 5, repeats: 1}"]
            ).scores.mean()
        )
    found, share = pd.DataFrame(scores).mean(), (rows[data.target] == rows[data.target][0]).mean()
    assert abs(found.auc - 0.5) < 3 / np.sqrt(12 * shuffles * len(rows) * share * (1 - share))
    assert found.log_loss > -share * np.log(share) - (1 - share) * np.log(1 - share) - 2 / len(rows)


def test_the_same_config_gives_the_same_bytes_twice(process):
    found = []
    for _ in range(2):
        assert process("run", "configs/titanic.yaml", "--set", BARE[0], "--set", BARE[1]).status == 0
        found.append(Path("submissions/submission.csv").read_bytes())
    assert found[0] == found[1]
    header, *lines = found[0].decode().splitlines()
    assert header == "PassengerId,Survived"
    assert [line[:-2] for line in lines] == [str(number) for number in range(892, 1310)]
    assert {line[-2:] for line in lines} == {",0", ",1"}
