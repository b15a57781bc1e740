"""Which score gives a verdict, on which rows, and against which run."""

import numpy as np
import pandas as pd
from helpers import QUICK, config_for, edit, titanic
from pytest import approx
from sklearn.metrics import log_loss

import pipeline
from pipeline.evaluation.folds import reserve_a_fifth

CLASSIC = "configs/titanic.yaml"


def test_the_metric_decides_when_it_moves_beyond_noise_and_log_loss_otherwise(cli):
    cli("run", CLASSIC, *QUICK, "--set", "validation.metric=f1")
    strict = [*QUICK, "--set", "validation.metric=f1", "--set", "submission.threshold=0.95"]
    assert "compared    worse, by F1: -0.7" in cli("run", CLASSIC, *strict).out
    found = cli("compare", "--json").json
    assert (found["verdict"], found["decided_by"], found["log_loss"]["change"]) == ("worse", "f1", 0)
    assert "worse, by F1" in cli("compare").out
    before, after = (pipeline.run(titanic(names, validation={})) for names in (["Sex"], ["Sex", "Pclass"]))
    found = pipeline.compare(before, after)
    assert (found.verdict, found.decided_by, found.metric.verdict) == ("better", "log_loss", "within noise")


def test_rows_that_chose_the_features_give_no_verdict_on_them():
    random = np.random.default_rng(0)
    noise, y = pd.DataFrame(random.normal(size=(500, 600))).add_prefix("x"), random.integers(2, size=500)
    start = pipeline.run(config_for({"x0": noise.x0, "y": y}, validation={}))
    choosing, reserved = reserve_a_fifth(start.outcomes)
    luckiest = noise.iloc[choosing].corrwith(pd.Series(y)).abs().nlargest(25).index
    config = config_for(noise[["x0", *luckiest]].assign(y=y), ["x0"], validation={})
    start, unlabelled = pipeline.run(config), pipeline.run(config | {"features": list(luckiest)})
    assert unlabelled.comparison.verdict == "better"  # what these rows say, if they are asked

    found = pipeline.run(config | {"features": list(luckiest), "validation": {"optimistic": True}})
    comparison = pipeline.compare(start, found)
    assert comparison.verdict != "better" and "100 rows that the search did not see" in comparison.advice
    by_fold = [
        log_loss(rows.y, rows.y_1, labels=[0, 1])
        for _, rows in found.out_of_fold.iloc[reserved].groupby("fold")
    ]
    assert comparison.log_loss.after == approx(np.mean(by_fold))


def test_a_throwaway_run_is_not_the_next_runs_baseline(cli):
    edit(CLASSIC, "solver: gradient_descent", "solver: auto")
    edit(CLASSIC, "report: true", "report: false")
    first = cli("run", CLASSIC, "--json").json["run"]
    cli("run", CLASSIC, "--set", "features+=Fare")
    cli("run", CLASSIC, "--set", "features+=SibSp", "--set", "features+=Parch")
    edit(CLASSIC, "Sex, Age]", "Sex, Age, SibSp]")
    assert f"against run {first}: + SibSp\n" in cli("run", CLASSIC).out
    assert cli("compare", "--json").json["before"] == first
    assert cli("runs", "--json").json["runs"][-1]["changed"] == ["+ SibSp"]
