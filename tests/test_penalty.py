"""`l2: auto`, against the evidence written out, scikit-learn, and fixed penalties on held-out rows."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, sparse, stats
from sklearn.linear_model import BayesianRidge

from pipeline.model import evidence
from pipeline.model.family import Binomial, Gaussian, Multinomial, family_for
from pipeline.model.fit import fit
from pipeline.model.outcomes import Outcomes
from pipeline.model.penalty import tune_penalties
from pipeline.model.problem import Problem
from pipeline.model.settings import Settings
from pipeline.model.solvers.matrix import Matrix
from pipeline.model.solvers.newton import auto

GROUPS = np.repeat([0, 1, 2], 20)


def drawn(family, rows=300, deviations=(1, 0.3, 0), seed=0):
    """Rows whose true weights have one standard deviation in each group."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, len(GROUPS)))
    z = (random.normal(size=(*family.shape, len(GROUPS))) * np.array(deviations)[GROUPS]) @ X.T
    return X, outcomes_of(z, family, random)


def outcomes_of(z, family, random):
    if not family.classes:
        return z + 2 * random.normal(size=len(z))
    return (family.probabilities(z).cumsum(axis=0) < random.random(z.shape[-1])).sum(axis=0)


def problem_of(X, y, family, groups=GROUPS, weights=None):
    matrix = Matrix(np.empty((len(y), 0)), X) if sparse.issparse(X) else Matrix(X)
    return Problem(matrix, Outcomes(y, family, weights), np.ones(X.shape[1]), groups)


def penalties(problem):
    return tune_penalties(problem, Settings()).objective.l2[1:] * problem.outcomes.total


def held_out_losses(X, y, family, groups, fixed):
    """Under `auto`, and the least under any of the fixed penalties."""
    half = len(y) // 2
    problem = problem_of(X[:half], y[:half], family, groups)
    tuned = tune_penalties(problem, Settings()).objective
    fits = [tuned.coefficients(auto(tuned, None, None).weights)]
    fits += [fit(problem, Settings(l2=l2)).coefficients for l2 in fixed]
    logits = [(X[half:] @ weights.T + bias).T for weights, bias in fits]
    losses = [family.loss(z, family.targets(y[half:])).mean() for z in logits]
    return losses[0], min(losses[1:])


def test_one_group_of_amounts_gets_the_penalty_of_bayesian_ridge():
    X, y = drawn(Gaussian())
    theirs = BayesianRidge(tol=1e-9).fit(X, y)
    assert penalties(problem_of(X, y, Gaussian(), None)) == approx(theirs.lambda_ / theirs.alpha_, rel=0.01)


def test_without_the_pull_the_penalties_maximise_the_evidence(monkeypatch):
    monkeypatch.setattr(evidence, "PULL", 0)
    X, y = drawn(Gaussian(), rows=150, deviations=(2, 1, 0.5))
    X, y = X - X.mean(axis=0), y - y.mean()
    contrasts = np.linalg.svd(np.ones((1, len(y))))[2][1:]  # what is left of the rows once the bias is fitted
    X_left, y_left = contrasts @ X, contrasts @ y

    def minus_log_evidence(logs):
        variances = np.exp(logs)
        covariance = variances[3] * np.eye(len(y_left)) + X_left * variances[GROUPS] @ X_left.T
        return -stats.multivariate_normal(
            cov=stats.Covariance.from_cholesky(np.linalg.cholesky(covariance))
        ).logpdf(y_left)

    best = np.exp(optimize.minimize(minus_log_evidence, np.zeros(4)).x)
    assert penalties(problem_of(X, y, Gaussian())) == approx(best[3] / best[GROUPS], rel=0.01)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_a_penalty_for_each_group_beats_any_one_for_all(classes):
    family = family_for(classes)
    X, y = drawn(family, rows=800, deviations=(0.7, 0.1, 0))
    ours, theirs = held_out_losses(X, y, family, GROUPS, [1, 3, 10, 30, 100])
    assert ours < 0.97 * theirs


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_counts_give_the_penalties_of_their_expansion(classes):
    family = family_for(classes)
    X, y = drawn(family, rows=150)
    counts = np.random.default_rng(1).integers(1, 4, len(y))
    expanded = problem_of(X.repeat(counts, axis=0), y.repeat(counts), family)
    assert penalties(problem_of(X, y, family, weights=counts * 1.0)) == approx(penalties(expanded), rel=1e-6)


def test_the_unit_of_an_amount_changes_no_penalty():
    X, y = drawn(Gaussian())
    assert penalties(problem_of(X, 1e6 * y + 1e9, Gaussian())) == approx(
        penalties(problem_of(X, y, Gaussian()))
    )


def test_two_classes_as_many_get_the_same_prior():
    """The log odds are then the difference of two weights, with twice the variance of each."""
    X, y = drawn(Binomial(), rows=1000, deviations=(0.5, 0.3, 0.2))
    assert penalties(problem_of(X, y, Multinomial(2))) == approx(
        2 * penalties(problem_of(X, y, Binomial())), rel=0.02
    )


def levels(classes, rows, count=600):
    random, family = np.random.default_rng(2), family_for(classes)
    codes = random.integers(count, size=(rows, 2)) + np.array([0, count])
    X = sparse.csr_array((np.ones(2 * rows), codes.ravel(), np.arange(0, 2 * rows + 1, 2)), (rows, 2 * count))
    weights = random.normal(size=(*family.shape, 2 * count)) * np.repeat([3, 1], count)
    return X, outcomes_of((X @ weights.T).T, family, random), family, np.repeat([0, 1], count)


def test_groups_too_wide_to_invert_get_nearly_the_exact_penalties(monkeypatch):
    problem = problem_of(*levels(0, 3000, count=400))
    exact = penalties(problem)
    monkeypatch.setattr(evidence, "MOST_INVERTED", 10)
    assert penalties(problem) == approx(exact, rel=0.15)


@pytest.mark.parametrize("classes", [2, 5])
def test_rare_levels_do_as_well_as_under_the_best_fixed_penalty(classes, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_INVERTED", 10)
    ours, theirs = held_out_losses(*levels(classes, 6000), [0.1, 0.3, 1, 3])
    assert ours < theirs


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_separable_constant_and_repeated_columns_get_finite_penalties(classes, bias):
    y = np.arange(12) % (classes or 5)
    X = np.column_stack([y, y, np.ones(12), np.zeros(12)]).astype(float)
    problem = Problem(Matrix(X), Outcomes(y, family_for(classes)), np.full(4, np.nan), np.arange(4))
    tuned = tune_penalties(problem, Settings(bias=bias))
    assert np.isfinite(tuned.weights).all() and (tuned.objective.l2[bias:] > 0).all()
