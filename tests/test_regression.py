"""A numeric target, from the file to the submission."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import config_for
from pytest import approx
from sklearn import metrics as sk
from sklearn.linear_model import QuantileRegressor, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pipeline
from pipeline import InputError
from pipeline.report.scores import headline

PEERS = {
    "rmse": sk.root_mean_squared_error,
    "rmsle": sk.root_mean_squared_log_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
}


def houses(rows=200, seed=0):
    random = np.random.default_rng(seed)
    area, age = random.uniform(40, 200, rows).round(), random.integers(90, size=rows)
    price = np.exp(11 + area / 150 - age / 200 + random.normal(0, 0.1, rows)).round()
    return pd.DataFrame({"id": np.arange(rows) + 1000 * seed, "area": area, "age": age, "y": price})


def config(metric, features=("area", "age"), data=None, **sections):
    validation = {"metric": metric, "folds": 4, "repeats": 1}
    test = houses(20, 1).drop(columns="y")
    return config_for(
        houses(), list(features), test, {"id": "id", **(data or {})}, validation=validation, **sections
    )


@pytest.mark.parametrize("metric", ["rmse", "rmsle", "r2"])
def test_scores_and_submission_agree_with_scikit_learn(metric):
    run, rows = pipeline.run(config(metric)), houses()
    forward, back = (np.log1p, np.expm1) if metric == "rmsle" else (np.asarray, np.asarray)
    peer, X, folds = make_pipeline(StandardScaler(), Ridge()), rows[["area", "age"]], run.out_of_fold.fold
    expected = back(cross_val_predict(peer, X, forward(rows.y), cv=PredefinedSplit(folds)))
    np.testing.assert_allclose(run.out_of_fold.y_predicted, expected, rtol=1e-6)
    np.testing.assert_allclose(run.out_of_fold.y, rows.y, rtol=1e-12)
    by_fold = [PEERS[metric](rows.y[folds == fold], expected[folds == fold]) for fold in range(4)]
    np.testing.assert_allclose(run.scores[metric], by_fold, rtol=1e-6)
    submitted = back(peer.fit(X, forward(rows.y)).predict(houses(20, 1)[["area", "age"]]))
    assert list(run.submission) == list(run.predict("test.csv")) == ["id", "y"]
    np.testing.assert_allclose(
        [run.submission.y, pipeline.load().predict("test.csv").y], [submitted] * 2, rtol=1e-6
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_mae_is_fitted_as_by_median_regression(weighted):
    rows = houses(400).assign(w=np.random.default_rng(1).integers(1, 5, 400) if weighted else 1)
    rows.y *= np.random.default_rng(2).lognormal(size=400)
    rows.area += rows.id / 1000  # or rows that differ only in target and weight would be read as counts
    settings = {"validation": {"metric": "mae", "folds": 4, "repeats": 1}, "model": {"l2": 0}}
    run = pipeline.run(config_for(rows, ["area", "age"], None, {"id": "id", "weight": "w"}, **settings))
    X = rows[["area", "age"]]
    theirs = QuantileRegressor(alpha=0).fit(X, rows.y, rows.w).predict(X)
    ours, least = (PEERS["mae"](rows.y, y, sample_weight=rows.w) for y in (run.predict(rows).y, theirs))
    assert run.converged and ours == approx(least, rel=1e-4) and ours == approx(run.record.train.loss)
    by_fold = run.out_of_fold.assign(w=rows.w).groupby("fold")
    expected = [PEERS["mae"](fold.y, fold.y_predicted, sample_weight=fold.w) for _, fold in by_fold]
    np.testing.assert_allclose(run.scores["mae"], expected)


@pytest.mark.parametrize("model", [{}, {"l2": "auto"}, {"l1": 1}, {"kind": "trees"}])
def test_on_counts_that_are_mostly_zero_mae_beats_the_median_of_all_rows(model):
    random = np.random.default_rng(0)
    x = random.normal(size=1500)
    y = random.poisson(np.exp(x - 1 + 1.2 * random.normal(size=1500)))
    validation = {"metric": "mae", "folds": 3, "repeats": 1}
    run = pipeline.run(config_for({"x": x, "y": y}, [{"curve": "x"}], validation=validation, model=model))
    constant = np.abs(y - np.median(y)).mean()
    assert run.validation["mean"] < 0.97 * constant and headline(run)[0].baseline == f"{constant:.3f}"


def test_where_no_feature_moves_the_median_mae_gets_that_median_and_a_note(cli):
    random = np.random.default_rng(0)
    x = random.normal(size=500)
    rows = pd.DataFrame({"x": x, "y": random.poisson(0.2 * np.exp(x / 4)) + 7})
    run = pipeline.run(config_for(rows, validation={"metric": "mae", "folds": 2, "repeats": 1}))
    assert run.predict(rows).y.tolist() == approx([7] * 500, abs=1e-12) and "same prediction" in run.notes[0]
    assert run.report().exists() and cli("effects", "latest").status == 0


def test_weights_and_their_errors_agree_with_statsmodels():
    ours, rows = pipeline.run(config("rmse", model={"l2": 0})).coefficients, houses()
    theirs = sm.OLS(rows.y, sm.add_constant(rows[["area", "age"]], prepend=False)).fit()
    np.testing.assert_allclose(
        ours[["value", "std_error"]], np.transpose([theirs.params, theirs.bse]), rtol=1e-6
    )
    assert ours.odds_ratio.isna().all()


@pytest.mark.parametrize("metric", ["rmse", "rmsle", "mae"])
def test_every_command_takes_a_regression(metric, cli):
    Path("sample.csv").write_text("Id,Price\n" + "".join(f"{1019 - at},5\n" for at in range(20)))
    settings = config(metric, ["area"], {"sample_submission": "sample.csv"}, examples={"area": 90, "age": 3})
    Path("c.yaml").write_text(str(settings))
    assert cli("run", "c.yaml").status == 0
    assert "compared    better" in cli("run", "c.yaml", "--set", "features+=age").out
    run = pipeline.load()
    assert list(run.submission) == ["Id", "Price"] and run.submission.Id.iloc[0] == 1019
    assert run.examples.prediction[0] == approx(run.predict({"area": 90, "age": 3}).y[0])
    found, total = cli("explain", "latest", 1019, "--json").json, run.explain(1019).contribution.sum()
    assert (
        found["prediction"]
        == approx(run.submission.Price[0])
        == (np.expm1(total) if metric == "rmsle" else total)
    )
    assert cli("ablate", "c.yaml", "--json").json["features"][0]["verdict"] == "helps"
    for command in (
        ["explain", "latest", 3],
        ["compare"],
        ["runs"],
        ["ablate", "c.yaml"],
        ["gradcheck", "c.yaml"],
    ):
        assert cli(*command).status == 0, command
    assert "no probabilities" in cli("predict", "latest", "test.csv", "--out", "p.csv", "--probabilities").err


def test_a_target_rate_of_amounts_is_the_mean_of_the_others():
    steps = [{"target_rate": {"name": "mean", "by": "k"}}]
    rows = {"k": list("aaabb"), "y": [1, 2, 6, 10, 30]}
    settings = config_for(rows, ["mean"], {"k": list("abc")}, prepare=steps, validation={"metric": "rmse"})
    assert list(pipeline.prepare(settings)["mean"]) == [4, 3.5, 1.5, 30, 10]
    assert list(pipeline.prepare(settings, test=True)["mean"]) == approx([3, 20, 9.8])


@pytest.mark.parametrize(
    ("y", "sections", "message"),
    [
        ([1, -2, 3], {"validation": {"metric": "rmsle"}}, 'row 3, column "y": "-2" is negative'),
        (["a", "b", "c"], {"validation": {"metric": "rmse"}}, '"a" is not a number.*metric'),
        ([2, 2, 2], {"validation": {"metric": "mae"}}, "the same in every row"),
        (np.arange(150) / 7, {}, "set validation.metric to rmse"),
        ([1, 2, 3], {"validation": {"metric": "r2"}, "data": {"positive": 1}}, "no positive"),
        ([1, 2, 3], {"validation": {"metric": "r2"}, "submission": {"output": "label"}}, "predicts amounts"),
    ],
)
def test_what_cannot_be_a_regression_is_refused(y, sections, message):
    with pytest.raises(InputError, match=message):
        pipeline.run(config_for({"x": range(len(y)), "y": y}, test={"x": [1]}, **sections))


@pytest.mark.parametrize("metric", ["rmse", "rmsle"])
def test_a_far_prediction_is_named_with_its_row(metric):
    x = np.linspace(1, 5, 40)
    rows, test = {"x": x, "y": 10 * x + np.cos(40 * x) * 5}, {"x": [2, 6, 90, 3]}
    run = pipeline.run(config_for(rows, test=test, validation={"folds": 0, "metric": metric}))
    (note,) = (note for note in run.notes if "far beyond" in note)
    assert f"target: 1. The farthest is row 4 of test.csv, at {run.submission.y[2]:.6g}." in note
