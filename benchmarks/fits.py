"""`LogisticRegression.fit` against the fastest peer that reaches the same optimum."""

import os
import statistics
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor
from scipy.special import logsumexp
from sklearn import linear_model
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import tables
from benchmarks.measure import DATA, Row, in_turns, needs_data, speed_row, timed
from pipeline import LogisticRegression

SEED = int(os.environ.get("BENCH_SEED", 2027))
SHAPES = ((100_000, 30), (150_000, 300), (400_000, 120), (1_000_000, 40))
AWKWARD = ("sorted by label", "1% positives", "rare binary columns", "wildly different units")
GAP = 1e-8
Line = tuple[np.ndarray, np.ndarray]


class Case:
    """One objective: the mean log loss, plus a penalty on the weights of the (perhaps scaled) columns."""

    def __init__(self, X: Any, y: np.ndarray, l1: float = 0, scaled: bool = True) -> None:
        self.X, self.y, self.l1, self.l2, self.scaled = X, y, l1, 0.0 if l1 else 1.0, scaled
        self.units = StandardScaler().fit(X).scale_ if scaled else 1

    def objective(self, line: Line) -> float:
        slopes, bias = line
        z = self.X @ slopes.T + bias
        z = np.column_stack([np.zeros(len(z)), z]) if len(slopes) == 1 else z
        weights = slopes * self.units
        penalty = self.l2 * (weights**2).sum() / 2 + self.l1 * np.abs(weights).sum()
        return float((logsumexp(z, axis=1) - z[np.arange(len(z)), self.y]).mean() + penalty / len(z))

    def ours(self, **keys: Any) -> Line:
        model = LogisticRegression(
            l1=self.l1, l2=self.l2, scale="standard" if self.scaled else "none", **keys
        ).fit(self.X, self.y)
        return model.coef_, model.intercept_

    def sklearn(self, solver: str, tolerance: float, every: int = 1) -> Line:
        X, y = (self.X, self.y) if every == 1 else (self.X[::every], self.y[::every])
        scaler = StandardScaler() if self.scaled else None
        # liblinear penalises the bias too; a large intercept_scaling all but undoes that.
        model = linear_model.LogisticRegression(
            C=1 / (self.l1 or 1),
            l1_ratio=float(self.l1 > 0),
            solver=solver,
            tol=tolerance,
            max_iter=3000,
            intercept_scaling=100,
        )
        model.fit(scaler.fit_transform(X) if scaler else X, y)
        slopes = model.coef_ / (scaler.scale_ if scaler else 1)
        return slopes, model.intercept_ - (slopes @ scaler.mean_ if scaler else 0)

    def glum(self, solver: str, tolerance: float, every: int = 1) -> Line:
        X, y = (self.X, self.y) if every == 1 else (self.X[::every], self.y[::every])
        model = GeneralizedLinearRegressor(
            family="binomial",
            alpha=(self.l1 or 1) / len(y),
            l1_ratio=float(self.l1 > 0),
            solver=solver,
            gradient_tol=tolerance,
            scale_predictors=self.scaled,
            max_iter=1000,
        )
        model.fit(X, y)
        return model.coef_[None], np.array([model.intercept_])

    def peers(self) -> dict[str, Callable[..., Line]]:
        """All that can solve it. Those that form a dense Hessian sit out when it would not fit."""
        binary, narrow = self.y.max() == 1, self.X.shape[1] < 5_000
        glum = ["irls-cd"] if self.l1 else ["irls-ls"] * narrow + ["lbfgs"]
        sklearn = ["saga"] if self.l1 else ["newton-cg", "lbfgs"] + ["newton-cholesky"] * narrow
        peers = {f"glum {solver}": partial(self.glum, solver) for solver in glum * int(binary)}
        return peers | {
            f"scikit-learn {solver}": partial(self.sklearn, solver)
            for solver in sklearn + ["liblinear"] * int(binary)
        }


def race(work: str, case: Case, target: float | None) -> Row:
    optimum = case.objective(case.ours(solver="newton", tolerance=1e-14))
    gap = case.objective(case.ours()) - optimum
    finalists: list[tuple[float, str, Callable[[], Line]]] = []
    for name, solve in case.peers().items():
        best = min(finalists)[0] if finalists else np.inf
        if 0.05 < best < np.inf and timed(partial(solve, 1e-3, every=10)) > best / 2:
            continue  # hopeless even on a tenth of the rows
        for tolerance in 10 ** -np.arange(3, 11, 0.5):
            lines: list[Line] = []
            elapsed = timed(lambda: lines.append(solve(tolerance)))  # noqa: B023
            excess = case.objective(lines[0]) - optimum
            assert excess > -1e-10, f"{name} found a lower objective than our optimum"
            if excess <= GAP:
                finalists.append((elapsed, name, partial(solve, tolerance)))
            if excess <= GAP or elapsed > 2 * best + 0.02:
                break
    finalists = [entry for entry in finalists if entry[0] < 1.5 * min(finalists)[0] + 0.01]
    quick = min(finalists)[0] < 0.02
    ours, *theirs = in_turns(
        case.ours, *(solve for _, _, solve in finalists), turns=101 if quick else 5, rest=0 if quick else 0.15
    )
    row = speed_row(work, ours, min(theirs), finalists[int(np.argmin(theirs))][1], target)
    return (
        row
        if gap <= GAP
        else row._replace(result=f"{row.result}, but {gap:.0e} above the optimum", met=False)
    )


def rows() -> Iterator[Row]:
    warnings.simplefilter("ignore")
    ratios = []
    for kind in ("independent", "correlated"):
        for count, columns in SHAPES:
            row = race(
                f"Fit {count:,} x {columns}, {kind}", Case(*tables.dense(count, columns, SEED, kind)), 3
            )
            ratios.append(float(row.result.partition("x")[0]))
            yield row
    mean = statistics.geometric_mean(ratios)
    yield Row("Geometric mean of those", "", "", f"{mean:.1f}x", "6x; goal 10x", mean >= 6)
    yield race(
        "Fit 300,000 x 60, neither side scaling", Case(*tables.dense(300_000, 60, SEED), scaled=False), 3
    )
    for kind in AWKWARD:
        yield race(f"Fit 300,000 x 60, {kind}", Case(*tables.dense(300_000, 60, SEED, kind)), 2)
    yield from special_rows()


def special_rows() -> Iterator[Row]:
    table = tables.titanic()
    X = np.column_stack(
        [
            table.Pclass,
            table.Sex == "female",
            table.Age.fillna(28),
            table.SibSp,
            table.Parch,
            table.Fare,
            table.Embarked == "S",
        ]
    )
    yield race("Fit Titanic, 891 x 7", Case(X, table.Survived.to_numpy()), 2)
    for classes in (3, 10):
        yield race(
            f"Fit 120,000 x 40, {classes} classes",
            Case(*tables.dense(120_000, 40, SEED, "correlated", classes)),
            2,
        )
    yield race("Fit 120,000 x 80, l1 = 100", Case(*tables.dense(120_000, 80, SEED, "correlated"), l1=100), 2)
    for count, l1 in ((10_000, 0), (60_000, 0), (60_000, 1)):
        case = Case(*tables.one_hot(count, 9, 70, SEED), l1=l1, scaled=False)
        yield race(f"Fit one-hot {count:,} x 630{', l1 = 1' * l1}", case, 2)
    if not DATA:
        yield needs_data("Fit one-hot Adult and Amazon")
        return
    adult = tables.real("adult").drop(columns="fnlwgt")
    y = (adult.pop("income") == ">50K").to_numpy(int)
    X = OneHotEncoder().fit_transform(adult)
    yield race(f"Fit one-hot Adult, {X.shape[1]:,} columns", Case(X, y, scaled=False), 2)
    yield race("The same, l1 = 1", Case(X, y, l1=1, scaled=False), 2)
    amazon = tables.real("amazon-employee-access")
    y = amazon.pop("ACTION").to_numpy()
    pairs = {f"{a} {b}": amazon[a] * 10**6 + amazon[b] for a, b in combinations(amazon, 2)}
    X = OneHotEncoder().fit_transform(pd.concat([amazon, pd.DataFrame(pairs)], axis=1))
    yield race(f"Fit one-hot Amazon with pairs, {X.shape[1]:,} columns", Case(X, y, scaled=False), 2)
