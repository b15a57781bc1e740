"""A huge value, or a wild start, must change no answer that it has no right to change."""

import numpy as np
import pytest
from arrays import fitted, objective_at, random_problem
from sklearn import linear_model

from pipeline.model.fit import Coefficients
from pipeline.model.scaling import centre_and_scale

SOLVERS = ["auto", "newton", "lbfgs"]
SHAPES = [(300, 3), (25_000, 16), (120, 450)]  # for the exact, the sampled and the implicit Hessian


@pytest.mark.parametrize(
    ("solver", "shape"), [*(("auto", s) for s in SHAPES), *((s, SHAPES[0]) for s in SOLVERS[1:])]
)
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_start_changes_no_answer(solver, shape, classes):
    X, y = random_problem(*shape, classes)
    cold = fitted(X, y, classes, solver=solver)
    weights, bias = cold.coefficients
    tilt = np.arange(1, 1 + bias.size).reshape(bias.shape)
    for start in (
        Coefficients(weights, bias + 300 * tilt),  # as when a column far from zero is dropped
        Coefficients(weights * 1.3, bias),
        Coefficients(weights * -1e200, bias),
        Coefficients(weights * np.nan, bias),
    ):
        warm = fitted(X, y, classes, start=start, solver=solver)
        assert warm.converged
        np.testing.assert_allclose(warm.coefficients.weights, weights, atol=1e-4 if len(y) > 1000 else 1e-6)


def test_a_start_does_not_decide_the_odds_of_a_class_without_rows():
    X, y = random_problem(classes=3)
    start = fitted(X, y, 3).coefficients
    cold, warm = (fitted(X[y < 2], y[y < 2], 3, start=guess).logits() for guess in (None, start))
    np.testing.assert_allclose(warm, cold, atol=1e-6)


@pytest.mark.parametrize(("solver", "shape"), [*((s, SHAPES[0]) for s in SOLVERS), ("auto", SHAPES[1])])
@pytest.mark.parametrize("l2", [0, 1])
@pytest.mark.parametrize("huge", [1e9, 1e15])
@pytest.mark.parametrize("agrees", [True, False])
def test_one_huge_value_gives_the_true_optimum(solver, l2, huge, agrees, shape):
    """If its label agrees with the column's trend, the row costs nothing. If not, it forbids the trend."""
    X, y = random_problem(*shape)
    X[:, 0] += y
    rest = X[1:] if agrees else X[1:, 1:]
    peer = linear_model.LogisticRegression(C=1 / max(l2, 1e-12), solver="newton-cholesky", tol=1e-12)
    peer.fit(rest, y[1:])
    optimum = objective_at(rest, y[1:], peer.coef_[0], peer.intercept_, l2) / len(y)
    X[0, 0], y[0] = huge, agrees
    ours = fitted(X, y, solver=solver, l2=l2, scale="none")
    assert ours.converged and not ours.separating
    assert objective_at(X, y, *ours.coefficients, l2) / len(y) == pytest.approx(optimum, abs=3e-8)


@pytest.mark.parametrize("agrees", [True, False])
@pytest.mark.parametrize(("shape", "classes"), [(SHAPES[0], 3), (SHAPES[2], 2)])
def test_the_size_of_a_huge_value_does_not_matter(agrees, shape, classes):
    X, y = random_problem(*shape, classes)
    X[:, 0] += y
    y[0] = (classes - 1) * agrees
    losses = []
    for X[0, 0] in (1e8, 1e11):
        ours = fitted(X, y, classes)
        assert ours.converged
        losses.append(ours.loss)
    assert losses[0] == pytest.approx(losses[1], abs=1e-5)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("huge", [999_999, 999_999_999])
@pytest.mark.parametrize(("rows", "scale"), [(300, "standard"), (300, "none"), (40_000, "none")])
def test_huge_values_in_the_same_rows_of_two_columns_leave_their_difference_its_weight(
    classes, huge, rows, scale
):
    X, y = random_problem(rows, 4, classes)
    X[:, 0] += y
    X[1:7, :2], y[1:7] = huge, np.arange(6) % (classes or 6)
    plain = np.column_stack([X[:, 0], X[:, 1] - X[:, 0], X[:, 2:]])  # the same model, with one such column
    ours, theirs = (fitted(columns, y, classes, l2=0, scale=scale) for columns in (X, plain))
    assert ours.converged and theirs.converged
    assert ours.loss == pytest.approx(theirs.loss, abs=2e-8)


@pytest.mark.parametrize("scale", ["standard", "none"])
@pytest.mark.parametrize("final", [True, False])
def test_descent_admits_that_a_huge_value_stops_it(scale, final):
    X, y = random_problem()
    X[:, 0] += y
    X[0, 0], y[0] = 1e9, 1
    ours = fitted(X, y, solver="gradient_descent", scale=scale, l2=0, steps=300, final=final)
    assert not ours.converged and not ours.separating
    if final:
        assert ours.optimum == pytest.approx(fitted(X, y, l2=0).loss, abs=1e-8)


def test_true_separation_is_still_found_beside_a_huge_value():
    X, y = random_problem()
    X[0, 0] = 1e9
    X[:, 3] = y * (np.arange(len(y)) % 10 == 5)
    assert fitted(X, y, l2=0).separating == (3,)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (-1e-9, 0), (1e6, 3e9), (1, -1e8)])
@pytest.mark.parametrize("far", [[1e9], [1e4], [1e9, 1e9, 1e5, -1e7]])
@pytest.mark.parametrize(("rows", "l2"), [(300, 1), (300, 0), (50_000, 1)])
def test_far_values_do_not_erase_a_feature(unit, origin, far, rows, l2):
    X, y = random_problem(rows, 3)
    X[:, 1] += 2 * y
    count = len(far)
    without = fitted(X[count:], y[count:], l2=l2).logits()
    X[:count, 1], y[:count] = far, np.greater(far, 0)
    X[:, 1] = X[:, 1] * unit + origin
    ours = fitted(X, y, l2=l2)
    assert ours.converged and ours.outlying == {1: (count, X[0, 1])}
    np.testing.assert_allclose(ours.logits()[count:], without, atol=5e-3)


@pytest.mark.parametrize("rows", [200, 5000])
def test_ordinary_and_long_tailed_columns_keep_their_standard_deviation(rows):
    random = np.random.default_rng(0)
    columns = np.column_stack(
        [
            random.normal(size=rows),
            random.lognormal(3, 1.5, rows),
            random.lognormal(5, 1.8, rows).round() * (random.random(rows) < 0.3),
            random.poisson(0.1, rows),
            np.arange(rows) == 7,
            1e9 * (np.arange(rows) < 3) + 5,
        ]
    )
    np.testing.assert_allclose(centre_and_scale("standard", columns, None), [columns.mean(0), columns.std(0)])


@pytest.mark.parametrize("seed", range(20))
def test_far_values_count_by_their_weights(seed):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(40, 2)) * (random.random((40, 2)) < [1, 0.4])
    columns[: 1 + seed % 3] = 1e6
    weights = random.integers(0, 4, 40)
    weights[0] = [0, 1, 30, 200][seed % 4]
    np.testing.assert_allclose(
        centre_and_scale("standard", columns, weights.astype(float)),
        centre_and_scale("standard", columns.repeat(weights, axis=0), None),
    )


def test_a_far_value_is_found_in_a_column_of_nearly_all_zeros():
    column = np.zeros(12_800)
    column[:5] = 1
    for row in (6, 50):  # outside the sample that screens the columns, and inside it
        with_far = np.where(np.arange(len(column)) == row, 1e9, column)
        scale = centre_and_scale("standard", with_far[:, None], None)[1]
        assert scale == pytest.approx(np.delete(column, row).std())
