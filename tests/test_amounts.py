"""Linear regression under the same solvers, against scikit-learn and statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from arrays import fitted, problem_of, random_problem
from scipy import sparse
from sklearn.linear_model import ElasticNet, Ridge

from pipeline.model.gradcheck import check_gradient
from pipeline.model.inference import critical_value, infer, p_value
from pipeline.model.settings import Settings

MAGNITUDES = [(1, 0), (1e-9, 0), (1e12, 5e12), (1, 1e6)]  # the target's unit and origin


@pytest.mark.parametrize("solver", ["auto", "newton", "lbfgs", "gradient_descent"])
@pytest.mark.parametrize(("unit", "origin"), MAGNITUDES)
@pytest.mark.parametrize("bias", [True, False])
def test_l2_is_ridges_alpha(solver, unit, origin, bias):
    X, y = random_problem(classes=0)
    y, weights = y * unit + origin * bias, np.random.default_rng(1).random(len(y))
    ours = fitted(
        X, y, 0, weights, solver=solver, l2=7, scale="none", bias=bias, steps=300, learning_rate=0.5
    )
    theirs = Ridge(7, fit_intercept=bias).fit(X, y, weights)
    assert ours.converged and ours.accuracies is None
    np.testing.assert_allclose(ours.coefficients.weights, theirs.coef_, atol=1e-6 * unit)
    np.testing.assert_allclose(ours.logits(), theirs.predict(X), rtol=0, atol=1e-6 * unit)
    squares = np.average((y - theirs.predict(X)) ** 2, weights=weights)
    assert ours.loss == pytest.approx(squares / 2, rel=1e-6, abs=0)
    penalty = 7 * theirs.coef_ @ theirs.coef_ / 2 / weights.sum()
    assert ours.losses[-1] == pytest.approx(squares / 2 + penalty, rel=1e-6, abs=0)


@pytest.mark.parametrize("shape", ["tall", "wide", "sparse"])
def test_every_shape_agrees_with_ridge(shape):
    X, y = random_problem(*{"tall": (60_000, 20), "wide": (100, 900), "sparse": (800, 600)}[shape], 0)
    X = X * (np.abs(X) > 2.5) if shape == "sparse" else X
    ours = fitted(sparse.csr_array(X) if shape == "sparse" else X, y, 0, scale="none")
    assert ours.converged
    np.testing.assert_allclose(ours.coefficients.weights, Ridge().fit(X, y).coef_, atol=1e-6)


@pytest.mark.parametrize(("columns", "l2"), [(12, 0), (12, 20), (150, 0), (700, 5)])
@pytest.mark.parametrize("unit", [1, 1e8])
def test_l1_agrees_with_the_lasso(columns, l2, unit):
    X, y = random_problem(200, columns, 0)
    ours = fitted(X, y * unit, 0, l1=30 * unit, l2=l2, scale="none")
    theirs = ElasticNet((30 + l2) / 200, l1_ratio=30 / (30 + l2), tol=1e-13, max_iter=100_000).fit(X, y)
    weights = ours.coefficients.weights / unit
    assert ours.converged and ((weights == 0) == (theirs.coef_ == 0)).all() and (weights == 0).any()
    np.testing.assert_allclose(weights, theirs.coef_, atol=1e-6)


@pytest.mark.parametrize(("unit", "origin"), MAGNITUDES)
@pytest.mark.parametrize("duplicate", [False, True])
def test_standard_errors_and_intervals_agree_with_statsmodels(unit, origin, duplicate):
    X, y = random_problem(30, 3, 0)
    X, y = X * [1e-4, 1, 1e5] + [0, 10, 0], y * unit + origin
    counts = np.random.default_rng(1).integers(1, 4, 30)
    theirs = sm.OLS(y.repeat(counts), sm.add_constant(X.repeat(counts, axis=0))).fit(method="qr")
    ours = fitted(np.column_stack([X, 2 * X[:, 2]]) if duplicate else X, y, 0, counts.astype(float), l2=0)
    found, shown = infer(ours, counts.sum()), slice(3 if duplicate else 4)
    assert found.degrees_of_freedom == theirs.df_resid and found.duplicates == [[2, 3]] * duplicate
    values, errors = np.append(*ours.coefficients[::-1])[shown], found.errors[shown]
    np.testing.assert_allclose([values, errors], [theirs.params[shown], theirs.bse[shown]], rtol=1e-6)
    highs = values + critical_value(found.degrees_of_freedom) * errors
    np.testing.assert_allclose(highs, theirs.conf_int()[shown, 1], rtol=1e-6)
    p_values = [p_value(t, found.degrees_of_freedom) for t in values / errors]
    np.testing.assert_allclose(p_values, theirs.pvalues[shown], atol=1e-6)


def test_a_penalty_leaves_the_residuals_more_degrees_of_freedom():
    X, y = random_problem(40, 60, 0)
    assert infer(fitted(X, y, 0, l2=0), 40).errors is None
    values = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    found = infer(fitted(X, y, 0, l2=30, scale="none"), 40)
    assert found.degrees_of_freedom == pytest.approx(40 - 1 - (values / (values + 30)).sum())


@pytest.mark.parametrize(("unit", "origin"), MAGNITUDES)
def test_the_gradient_check_passes(unit, origin):
    X, y = random_problem(classes=0)
    objective = problem_of(X, y * unit + origin, 0).objective(Settings(), 2.0)
    assert check_gradient(objective.loss, objective.gradient, np.linspace(-1, 1, 6)).passed
    assert not check_gradient(objective.loss, lambda w: 1.001 * objective.gradient(w), np.ones(6)).passed


@pytest.mark.parametrize("value", [0.0, 1e9 / 3])
@pytest.mark.parametrize("l2", [0, 1])
def test_a_constant_or_exact_target_is_no_separation(value, l2):
    X, _ = random_problem()
    constant = fitted(X, np.full(len(X), value), 0, l2=l2)
    assert constant.converged and constant.logits() == pytest.approx(value)
    exact = fitted(X, X[:, 0], 0, l2=0)
    assert exact.converged and exact.coefficients.weights == pytest.approx([1, 0, 0, 0, 0], abs=1e-9)


def test_a_folds_sampled_hessian_reaches_the_loss_of_the_exact_one():
    X, y = random_problem(rows=20_000, columns=80, classes=0)
    final, fold = (fitted(X, y, classes=0, final=final) for final in (True, False))
    assert len(fold.losses) > len(final.losses) and fold.converged
    assert fold.optimum == pytest.approx(final.optimum, rel=1e-8)
