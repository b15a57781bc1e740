"""`LogisticRegression` as a scikit-learn estimator."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from arrays import random_problem
from scipy import sparse, special
from sklearn import linear_model
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from pipeline import InputError, LogisticRegression


@pytest.mark.filterwarnings("ignore:.*does not inherit from")
def test_it_passes_scikit_learns_own_checks():
    results = check_estimator(LogisticRegression(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) >= 60


def test_it_needs_no_scikit_learn():
    code = """
import sys; sys.modules["sklearn"] = None
import pipeline
model = pipeline.LogisticRegression()
try:
    model.predict([[0]])
except pipeline.InputError as error:
    print(error)
print(model.fit([[0], [1]], ["a", "b"]).predict([[1]]))
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "not fitted" in printed and "['b']" in printed


@pytest.mark.parametrize("classes", [2, 3])
def test_log_probabilities_are_finite_where_probabilities_round_to_zero(classes):
    X, y = random_problem(classes=classes)
    model, X = LogisticRegression().fit(X, y), X * np.geomspace(1, 1e5, len(X))[:, None]
    z = model.decision_function(X)
    z = np.column_stack([0 * z, z]) if classes == 2 else z
    np.testing.assert_allclose(model.predict_log_proba(X), special.log_softmax(z, axis=1), atol=1e-12)


def test_feature_names_come_from_the_last_fit():
    X, y = random_problem(columns=2)
    model = LogisticRegression().fit(pd.DataFrame(X, columns=["a", "b"]), y)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    for unnamed in (X, pd.DataFrame(X)):
        assert not hasattr(model.fit(unnamed, y), "feature_names_in_")


def test_a_sparse_matrix_is_scaled_only_on_request():
    random = np.random.default_rng(0)
    X = TfidfTransformer().fit_transform(sparse.csr_matrix(random.poisson(1 / np.arange(1, 200), (300, 199))))
    y = X @ random.normal(size=199) + random.logistic(size=300) > 0
    for keys, seen in (({}, X), ({"scale": "standard"}, StandardScaler(with_mean=False).fit_transform(X))):
        theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(seen, y)
        ours = LogisticRegression(**keys).fit(X, y)
        np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(seen), atol=1e-6)


def test_the_estimator_works_inside_scikit_learn():
    X, y = random_problem()
    labels = np.array(["bot", "human"])[y]
    ours = cross_val_score(clone(LogisticRegression(scale="none", l2=0.5)), X, labels, scoring="roc_auc")
    np.testing.assert_allclose(
        ours,
        cross_val_score(linear_model.LogisticRegression(C=2, tol=1e-10), X, labels, scoring="roc_auc"),
        atol=1e-3,
    )
    assert GridSearchCV(LogisticRegression(), {"l2": np.array([1, 1e6])}, scoring="neg_log_loss").fit(
        X, labels
    ).best_params_ == {"l2": 1}


def test_the_estimator_matches_columns_by_name():
    X, y = random_problem()
    frame = pd.DataFrame(X, columns=list("abcde"))
    model = LogisticRegression().fit(frame, y)
    np.testing.assert_allclose(model.predict_proba(frame[list("edcba")]), model.predict_proba(X))


@pytest.mark.parametrize(
    ("X", "y", "keys", "message"),
    [
        ([[0], [np.nan]], [0, 1], {}, "NaN"),
        ([[0], [np.inf]], [0, 1], {"scale": "none"}, "infinity"),
        (sparse.csr_array([[0], [np.nan]]), [0, 1], {}, "NaN"),
        ([[0], [1], [2]], [0.5, 1.25, 3], {}, "continuous: it holds 0.5"),
        ([[0], [1], [2]], [0, 1, np.nan], {}, "missing labels"),
        ([[0], [1]], [[0, 1], [1, 0]], {}, "one label per row"),
        ([[0], [1]], [1, 1], {}, "only one class"),
        ([[0], [1]], [0, 1, 1], {}, "one label per row"),
        ([["a"], ["b"]], [0, 1], {}, "only numbers"),
        ([[0], [1]], [0, 1], {"C": 1}, 'no key "C"'),
        ([[0], [1]], [0, 1], {"l2": -1}, "l2"),
    ],
)
def test_the_estimator_refuses_bad_input(X, y, keys, message):
    with pytest.raises(InputError, match=message):
        LogisticRegression(**keys).fit(X, y)


def test_the_estimator_warns_of_separation():
    with pytest.warns(UserWarning, match="separated by column 0"):
        assert not LogisticRegression(l2=0).fit([[0], [1]], [0, 1]).converged_
