"""Every solver and shortcut, against scikit-learn, statsmodels and plain dense algebra."""

import numpy as np
import pytest
import statsmodels.api as sm
from arrays import random_problem
from helpers import config_for
from scipy import sparse, special
from sklearn import linear_model
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

import pipeline
from pipeline import LogisticRegression, parallel
from pipeline.model.solvers.matrix import Matrix, Scaled, Scaling


def peer(X, y, weights=None, **keys):
    if "l1_ratio" in keys and linear_model.LogisticRegression().get_params().get("penalty") == "l2":
        keys["penalty"] = "elasticnet"  # before 1.8, scikit-learn has to be told
    return linear_model.LogisticRegression(
        **{"solver": "newton-cholesky", "tol": 1e-12, "max_iter": 20_000} | keys
    ).fit(X, y, weights)


@pytest.mark.parametrize("solver", ["auto", "newton", "lbfgs"])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler), ("max_abs", MaxAbsScaler), ("none", None)]
)
def test_fits_agree_with_scikit_learn(solver, classes, scale, scaler):
    X, y = random_problem(classes=classes)
    X = X * [1, 10, 0.1, 3, 1] + [0, 5, 0, -2, 1]
    scaled = scaler().fit_transform(X) if scaler else X
    ours = LogisticRegression(solver=solver, scale=scale, l2=2).fit(X, y)
    assert ours.converged_
    np.testing.assert_allclose(ours.predict_proba(X), peer(scaled, y, C=0.5).predict_proba(scaled), atol=1e-6)


@pytest.mark.parametrize("bias", [True, False])
def test_row_weights_count_as_repeated_rows(bias):
    X, y = random_problem()
    counts = np.random.default_rng(1).integers(0, 4, len(y))
    weighted = LogisticRegression(bias=bias).fit(X, y, counts)
    repeated = LogisticRegression(bias=bias).fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(weighted.coef_, repeated.coef_, atol=1e-9)
    plain = LogisticRegression(bias=bias, scale="none").fit(X, y, counts)
    np.testing.assert_allclose(plain.coef_, peer(X, y, counts, fit_intercept=bias).coef_, atol=1e-6)


@pytest.mark.parametrize(("classes", "l2"), [(2, 0), (2, 5), (3, 0)])
def test_l1_agrees_with_scikit_learn_and_its_zeros_are_exact(classes, l2):
    X, y = random_problem(300, 12, classes)
    ours = LogisticRegression(l1=10, l2=l2, scale="none").fit(X, y)
    theirs = peer(X, y, solver="saga", C=1 / (10 + l2), l1_ratio=10 / (10 + l2), random_state=0)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    assert ((ours.coef_ == 0) == (theirs.coef_ == 0)).all() and (ours.coef_ == 0).any()


def test_standard_errors_agree_with_statsmodels_in_any_units():
    X, y = random_problem()
    X = X * [1e-4, 1, 1e5, 1, 1] + [0, 10, 0, 0, 0]
    ours = pipeline.run(
        config_for({**dict(zip("abcde", X.T, strict=True)), "y": y}, model={"l2": 0})
    ).coefficients
    theirs = sm.Logit(y, sm.add_constant(X, prepend=False)).fit(disp=False, tol=1e-9)
    np.testing.assert_allclose(
        ours[["value", "std_error", "p_value", "low", "high"]],
        np.column_stack([theirs.params, theirs.bse, theirs.pvalues, theirs.conf_int()]),
        rtol=1e-6,
    )
    np.testing.assert_allclose(np.log(ours.odds_ratio[1:5]), theirs.params[1:5], atol=1e-9)


def test_multiclass_errors_agree_with_statsmodels():
    X, y = random_problem(classes=3, columns=1)
    ours = pipeline.run(config_for({"x": X[:, 0], "y": y}, model={"l2": 0})).coefficients
    theirs = sm.MNLogit(y, sm.add_constant(X, prepend=False)).fit(disp=False, tol=1e-12)
    centring = np.kron((np.eye(3) - 1 / 3)[:, 1:], np.eye(2))  # theirs are differences from the first class
    np.testing.assert_allclose(ours.value, centring @ theirs.params.T.ravel(), atol=1e-7)
    np.testing.assert_allclose(
        ours.std_error, np.sqrt(np.diag(centring @ theirs.cov_params() @ centring.T)), rtol=1e-6
    )


def left_to_gain(model, X, y):
    """Half the Newton decrement, by plain dense algebra: how far the objective is above its optimum."""
    scaler = StandardScaler().fit(X)
    Z, p = (
        np.column_stack([scaler.transform(X), np.ones(len(y))]),
        special.expit(X @ model.coef_[0] + model.intercept_),
    )
    gradient = Z.T @ (p - y) + np.append(model.coef_[0] * scaler.scale_, 0)
    hessian = Z.T * (p * (1 - p)) @ Z + np.diag([1.0] * X.shape[1] + [0])
    return gradient @ np.linalg.solve(hessian, gradient) / 2 / len(y)


@pytest.mark.parametrize(
    "kind", ["plain", "sorted", "rare class", "rare columns", "units", "outliers", "twins", "columns first"]
)
def test_the_sampled_curvature_of_large_fits_reaches_the_optimum(kind):
    X, y = random_problem(60_000, 20)
    random = np.random.default_rng(3)
    if kind == "sorted":
        X, y = X[np.lexsort((X[:, 0], y))], np.sort(y)
    elif kind == "rare class":
        y = y * (random.random(len(y)) < 0.002)
    elif kind == "rare columns":
        X[:, 10:] = random.random((len(y), 10)) < np.geomspace(5e-5, 5e-3, 10)
        y[X[:, 12] == 1] = 1
    elif kind == "units":
        X = (X + 1000) * np.geomspace(1e-8, 1e8, 20)
    elif kind == "outliers":
        X[:, :8] = random.standard_cauchy((len(y), 8))
    elif kind == "twins":
        X[:, 1] = X[:, 0] + 1e-4 * X[:, 1]
    elif kind == "columns first":
        X = np.asfortranarray(X)
    model = LogisticRegression().fit(X, y)
    assert model.converged_ and left_to_gain(model, X, y) < 1e-8


def test_a_large_multiclass_fit_agrees_with_scikit_learn():
    X, y = random_problem(30_000, 12, 5)
    np.testing.assert_allclose(LogisticRegression(scale="none").fit(X, y).coef_, peer(X, y).coef_, atol=2e-4)


def test_the_result_is_the_same_on_one_core(monkeypatch):
    X, y = random_problem(60_000, 20)
    together = LogisticRegression().fit(X, y).coef_
    monkeypatch.setattr(parallel, "cores", lambda: 1)
    assert (LogisticRegression().fit(X, y).coef_ == together).all()


@pytest.mark.parametrize(("classes", "l1"), [(2, 0), (3, 0), (2, 1)])
def test_wide_sparse_fits_agree_with_scikit_learn(classes, l1):
    random = np.random.default_rng(0)
    X = sparse.hstack(
        [
            sparse.eye_array(levels, format="csr")[random.integers(levels, size=1500)]
            for levels in (5, 80, 700)
        ],
        format="csr",
    )
    X = sparse.csr_matrix((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
    y = (X @ random.normal(size=(785, classes)) + random.gumbel(size=(1500, classes))).argmax(axis=1)
    theirs = (
        peer(X, y, solver="saga", C=0.5, l1_ratio=0.5, tol=1e-9)
        if l1
        else peer(X, y, solver="newton-cg", tol=1e-10)
    )
    np.testing.assert_allclose(
        LogisticRegression(l1=l1).fit(X, y).predict_proba(X), theirs.predict_proba(X), atol=1e-6
    )


@pytest.mark.parametrize(
    ("classes", "levels", "l1", "bias"),
    [(2, 110, 0, True), (2, 110, 1, True), (2, 40, 3, False), (3, 30, 1, True), (3, 30, 0, True)],
)
def test_one_hot_fits_beside_powers_meet_the_conditions_of_an_optimum(classes, levels, l1, bias):
    random, rows = np.random.default_rng(1), 60_000
    powers = random.random((rows, 1)) ** np.arange(1, 6)  # nearly duplicates of one another
    codes = random.zipf(1.3, (4, rows)) % levels
    X = sparse.hstack([powers, *(sparse.eye_array(levels, format="csr")[row] for row in codes)], format="csr")
    y = (X @ random.normal(size=(X.shape[1], classes)) + random.gumbel(size=(rows, classes))).argmax(axis=1)
    keys = {"l1": l1, "l2": 0 if l1 else 1, "scale": "none", "bias": bias}
    model = LogisticRegression(**keys, tolerance=1e-14).fit(X, y)

    weights = model.coef_
    errors = (model.predict_proba(X) - np.eye(classes)[y])[:, -len(weights) :]
    slopes = errors.T @ X + keys["l2"] * weights
    np.testing.assert_allclose((slopes + l1 * np.sign(weights))[weights != 0], 0, atol=1e-3)
    assert (np.abs(slopes[weights == 0]) <= l1 + 1e-3).all()
    assert (weights == 0).any() == bool(l1)
    assert LogisticRegression(**keys).fit(X, y).loss_history_[-1] - model.loss_history_[-1] < 1e-8


@pytest.mark.parametrize("classes", [2, 3])
def test_twin_columns_share_their_weight_as_in_a_plain_fit(classes):
    random = np.random.default_rng(0)
    X = sparse.random_array((300, 300), density=0.02, format="csc", rng=random)
    X = sparse.hstack([X, X[:, :200], 2 * X[:, :50], X[:, 100:]], format="csr")
    y = random.integers(classes, size=300)
    np.testing.assert_allclose(
        LogisticRegression(scale="none").fit(X, y).coef_, peer(X.toarray(), y).coef_, atol=1e-6
    )


def test_a_wide_dense_fit_needs_no_hessian():
    X, y = random_problem(40, 30_000)  # its Hessian would take 7 GB
    model = LogisticRegression(scale="none", l2=100, tolerance=1e-13).fit(X, y)
    np.testing.assert_allclose(X.T @ (model.predict_proba(X)[:, 1] - y), -100 * model.coef_[0], atol=1e-6)


@pytest.mark.parametrize("density", [0.02, 0.6])
def test_matrix_products_agree_with_dense_algebra(density):
    random = np.random.default_rng(0)
    raw = Matrix(
        random.normal(size=(50, 3)), sparse.random_array((50, 60), density=density, format="csr", rng=random)
    )
    scaling = Scaling(np.append(random.normal(size=3), np.zeros(60)), random.random(63) + 0.5, True)
    dense = np.column_stack(
        [np.ones(50), (np.hstack([raw.dense, raw.sparse.toarray()]) - scaling.shift) / scaling.scale]
    )
    X, w, r = Scaled(raw, scaling), random.normal(size=(2, 64)), random.random((2, 50))
    np.testing.assert_allclose(X.times(w), w @ dense.T)
    np.testing.assert_allclose(X.transposed_times(r), r @ dense)
    np.testing.assert_allclose(X.take(slice(7, 20)).times(w[0]), dense[7:20] @ w[0])
    np.testing.assert_allclose(X.written_out().gram(r[0]), dense.T * r[0] @ dense, atol=1e-12)


def test_auto_l2_is_strong_for_noise_and_weak_for_signal():
    X, y = random_problem(200, 30)
    noise, signal = np.random.default_rng(1).permutation(y), X[:, 0] > 0
    assert LogisticRegression(l2="auto").fit(X, noise).l2_ >= 100
    assert LogisticRegression(l2="auto").fit(X[:, :2], signal).l2_ <= 0.1


@pytest.mark.parametrize("l2", [1e-6, 1])
def test_a_wide_fit_that_is_too_hard_for_conjugate_gradients_still_ends_at_the_optimum(l2):
    random = np.random.default_rng(0)
    X, y = random_problem(1500, 420)
    X = X * np.geomspace(1, 1e-4, 420) @ np.linalg.qr(random.normal(size=(420, 420))).Q
    ours = LogisticRegression(l2=l2, scale="none").fit(X, y)
    assert ours.converged_
    np.testing.assert_allclose(ours.predict_proba(X), peer(X, y, C=1 / l2).predict_proba(X), atol=1e-6)
