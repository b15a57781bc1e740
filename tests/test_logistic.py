"""The sigmoid, the loss, the gradient check and gradient descent."""

import numpy as np
import pytest
from arrays import fitted, random_problem
from scipy import special

from pipeline import LogisticRegression
from pipeline.model.family import family_for
from pipeline.model.gradcheck import check_gradient
from pipeline.model.logistic import cross_entropy, sigmoid, sigmoid_derivative, softmax
from pipeline.model.outcomes import Outcomes
from pipeline.model.problem import Problem
from pipeline.model.settings import Settings
from pipeline.model.solvers.hessian import hessian
from pipeline.model.solvers.matrix import Matrix

RANDOM = np.random.default_rng(0)


def objective_of(X, y, l2=0.0, counts=None):
    problem = Problem(Matrix(X), Outcomes(y, family_for(y.max() + 1), counts), np.full(X.shape[1], np.nan))
    return problem.objective(Settings(), l2)


def test_sigmoid_and_softmax_agree_with_scipy():
    z = np.linspace(-690, 690, 1001)
    np.testing.assert_allclose(sigmoid(z), special.expit(z), rtol=1e-14)
    z = RANDOM.normal(size=(4, 50)) * 300
    np.testing.assert_allclose(softmax(z), special.softmax(z, axis=0), rtol=1e-12)


@pytest.mark.parametrize("logit", [37.0, -37.0, 710.0, -710.0, 1e6, -1e300])
@pytest.mark.parametrize("label", [0.0, 1.0])
def test_extreme_logits_give_a_finite_loss_and_no_warning(logit, label):
    z = np.array([logit])
    assert cross_entropy(z, np.array([label]))[0] == pytest.approx(
        -special.log_expit(logit if label else -logit), abs=1e-13
    )
    assert family_for(2).probabilities(z).sum() == pytest.approx(1)


@pytest.mark.parametrize("x", [123.456, RANDOM.normal(size=3), RANDOM.normal(size=(4, 5))])
def test_gradient_check_passes_on_a_quadratic(x):
    assert check_gradient(lambda x: np.sum(x**2), lambda x: 2 * x, x).passed


@pytest.mark.parametrize(
    "x", [RANDOM.normal(size=5), RANDOM.normal(size=(3, 4)), np.linspace(-800, 800, 321)]
)
def test_gradient_check_passes_on_the_sigmoid(x):
    assert check_gradient(sigmoid, sigmoid_derivative, x).passed


@pytest.mark.parametrize(("classes", "l2", "weighted"), [(2, 0, False), (2, 3, True), (4, 1, True)])
def test_gradient_and_hessian_of_the_loss_match_finite_differences(classes, l2, weighted):
    X, y = random_problem(100, 10, classes)
    objective = objective_of(X, y, l2, RANDOM.random(100) if weighted else None)
    at = RANDOM.normal(size=objective.shape)
    assert check_gradient(lambda w: objective.at(w).loss, objective.gradient, at).passed
    along = RANDOM.normal(size=objective.shape)
    curvature = (hessian(objective, at) @ along.ravel()).reshape(at.shape)
    assert check_gradient(lambda w: np.vdot(objective.gradient(w), along), lambda w: curvature, at).passed


@pytest.mark.parametrize("error", [1e-4, np.nan])
def test_a_wrong_gradient_fails_and_its_index_is_named(error):
    def wrong(x):
        gradient = 2 * x
        gradient[1, 2] += error
        return gradient

    result = check_gradient(lambda x: np.sum(x**2), wrong, np.ones((2, 3)))
    assert not result.passed
    assert "failed at index (1, 2)" in str(result)


def textbook(X, y, rate, steps):
    X, w, losses, accuracies = np.column_stack([X, np.ones(len(X))]), np.zeros(X.shape[1] + 1), [], []

    def loss(w):
        return np.mean(np.logaddexp(0, X @ w) - y * (X @ w))

    while True:
        losses.append(loss(w))
        accuracies.append(np.mean((X @ w >= 0) == y))
        if len(losses) > steps:
            return w, losses, accuracies
        gradient = X.T @ (special.expit(X @ w) - y) / len(y)
        while loss(w - rate * gradient) > losses[-1]:
            rate /= 2
        w = w - rate * gradient


@pytest.mark.parametrize(("rows", "rate"), [(300, 0.001), (300, 5.0), (40_000, 1.0)])
def test_descent_follows_the_textbook_and_halves_its_rate_only_on_a_rise(rows, rate):
    X, y = random_problem(rows, 3)
    X = X.round() * [1, 5, 20]  # with many duplicate rows
    model = LogisticRegression(
        solver="gradient_descent", scale="none", l2=0, steps=120, learning_rate=rate
    ).fit(X, y)
    w, losses, accuracies = textbook(X, y, rate, 120)
    np.testing.assert_allclose([*model.coef_[0], *model.intercept_], w, atol=1e-9)
    np.testing.assert_allclose(
        [model.loss_history_, model.accuracy_history_], [losses, accuracies], atol=1e-9
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_descent_reaches_the_penalised_optimum_given_time(classes):
    X, y = random_problem(classes=classes)
    slow = LogisticRegression(solver="gradient_descent", steps=600, learning_rate=1, l2=5, init="normal").fit(
        X, y
    )
    assert slow.converged_
    np.testing.assert_allclose(slow.coef_, LogisticRegression(l2=5).fit(X, y).coef_, atol=1e-3)


@pytest.mark.parametrize("init", ["uniform", "normal"])
def test_a_start_depends_on_its_seed_alone(init):
    X, y = random_problem()
    first, again, other = (
        LogisticRegression(solver="gradient_descent", steps=0, init=init, seed=seed).fit(X, y).coef_
        for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).all()


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_each_family_is_consistent_with_its_own_loss(classes):
    family, (X, values) = family_for(classes), random_problem(6, 2, classes)
    y = family.targets(values)
    z, change = RANDOM.normal(size=(2, *y.shape))
    assert check_gradient(lambda z: family.loss(z, y), lambda z: family.mean(z) - y, z).passed
    np.testing.assert_allclose(family.exact_errors(z, y), family.mean(z) - y)
    np.testing.assert_allclose(family.mean(family.link(family.mean(z))), family.mean(z))
    response = family.curvature_times(z, np.ones(len(X)))
    assert check_gradient(lambda z: family.mean(z) * change, lambda z: response(change), z).passed
    for at in np.ndindex(z.shape):
        only = np.zeros(z.shape)
        only[at] = 1
        assert response(only)[at] == pytest.approx(family.curvature(z)[at])


@pytest.mark.parametrize(("steps", "converged"), [(0, False), (20, False), (600, True)])
def test_a_fold_of_descent_knows_whether_it_converged_with_no_second_fit(steps, converged, monkeypatch):
    X, y = random_problem()
    keys = {"solver": "gradient_descent", "steps": steps, "learning_rate": 1}
    assert fitted(X, y, **keys).converged == converged
    if not converged:
        monkeypatch.setattr("pipeline.model.fit.auto", None)
    assert fitted(X, y, final=False, **keys).converged == converged
