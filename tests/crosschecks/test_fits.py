"""Fits on real tables, against other ways of getting them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from arrays import fitted
from helpers import config_for
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

import pipeline
from pipeline.model.fit import Coefficients
from pipeline.model.inference import infer
from pipeline.model.scaling import centre_and_scale

CLASSES = ["churn", "fetal", "german", "spambase", "telescope"]
AMOUNTS = ["california", "concrete"]


def numbers_of(shared, name, rows=1500):
    """A sample of a table's numeric columns, its target, and the number of classes."""
    table = pd.read_csv(shared / "tables" / f"{name}.csv.gz")
    table = table.sample(min(rows, len(table)), random_state=0)
    target, X = table.pop("target"), table.select_dtypes("number")
    X = X.fillna(X.median()).to_numpy(float)
    if name in AMOUNTS:
        return X, target.to_numpy(float), 0
    classes, y = np.unique(target, return_inverse=True)
    return X, y, len(classes)


@pytest.mark.parametrize("name", CLASSES + AMOUNTS)
def test_a_fit_agrees_with_scikit_learn_in_any_units_and_from_any_start(shared, name):
    X, y, classes = numbers_of(shared, name)
    ours, near = fitted(X, y, classes), X.copy()
    assert list(ours.outlying) == [5] * (
        name == "california"
    )  # homes of 3 people on average, and of hundreds
    for column, (count, _) in ours.outlying.items():
        near[np.argsort(X[:, column])[-count:], column] = np.nan
    scaled = StandardScaler().fit(near).transform(X)
    expected = ours.objective.family.probabilities(ours.logits())
    if classes:
        theirs = (
            LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(scaled, y).predict_proba(scaled).T
        )
    else:
        theirs = Ridge().fit(scaled, y).predict(scaled)[None]
    np.testing.assert_allclose(expected, theirs, atol=1e-6)

    units = np.geomspace(1e-6, 1e6, X.shape[1])
    weights, bias = ours.coefficients
    without_first = Coefficients(weights * (np.arange(X.shape[1]) > 0), bias)
    for other in (
        fitted((X + 1000) * -units, y, classes),
        fitted(X, y, classes, start=without_first),
        fitted(X, y, classes, start=Coefficients(-50 * weights, bias)),
    ):
        assert other.converged
        np.testing.assert_allclose(other.objective.family.probabilities(other.logits()), expected, atol=1e-6)


@pytest.mark.parametrize("name", AMOUNTS)
def test_least_squares_agrees_with_statsmodels(shared, name):
    X, y, _ = numbers_of(shared, name)
    ours, theirs = fitted(X, y, 0, l2=0), sm.OLS(y, sm.add_constant(X)).fit()
    np.testing.assert_allclose(np.append(*ours.coefficients[::-1]), theirs.params, rtol=1e-6)
    np.testing.assert_allclose(infer(ours, len(y)).errors, theirs.bse, rtol=1e-6)


@pytest.mark.parametrize("name", ["spaceship-titanic", "house-prices", "cirrhosis", "wine-quality"])
def test_real_long_tails_keep_the_plain_standard_scale(shared, name):
    table = pd.read_csv(shared / name / "train.csv").select_dtypes("number")
    X = table.fillna(table.median()).to_numpy(float)
    np.testing.assert_allclose(centre_and_scale("standard", X, None), [X.mean(axis=0), X.std(axis=0)])


def test_ablate_equals_a_rerun_without_a_column_that_lies_far_from_zero(shared):
    table = pd.read_csv(shared / "wine-quality/train.csv").rename(columns={"quality": "y"})
    features, keys = ["density", "alcohol", "sulphates"], {"validation": {"folds": 3, "metric": "log_loss"}}
    changes = pipeline.ablate(config_for(table, features, **keys)).set_index("feature").log_loss_change
    whole, without = (
        pipeline.run(config_for(table, chosen, **keys)).validation["mean"]
        for chosen in (features, features[1:])
    )
    assert changes["density"] == pytest.approx(without - whole, abs=1e-6)
