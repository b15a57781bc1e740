"""The classic Titanic fit, against the loop that anyone would write."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import Row, in_turns, speed_row
from benchmarks.tables import titanic
from pipeline import LogisticRegression


def plain_loop(X: np.ndarray, y: np.ndarray) -> tuple[list[float], list[float]]:
    X, weights = np.column_stack([X, np.ones(len(X))]), np.zeros(X.shape[1] + 1)
    losses, accuracies = [], []
    for _ in range(4001):
        p = 1 / (1 + np.exp(-(X @ weights)))
        losses.append(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
        accuracies.append(np.mean((p >= 0.5) == y))
        weights -= 0.005 * (X.T @ (p - y)) / len(y)
    return losses, accuracies


def rows() -> Iterator[Row]:
    table = titanic()
    X = np.column_stack([table.Pclass, table.Sex == "female", table.Age.fillna(0)])
    y = table.Survived.to_numpy(float)
    model = LogisticRegression(solver="gradient_descent", steps=4000, learning_rate=0.005, scale="none", l2=0)
    model.fit(X, y)
    np.testing.assert_allclose([model.loss_history_, model.accuracy_history_], plain_loop(X, y), atol=1e-10)
    ours, theirs = in_turns(lambda: model.fit(X, y), lambda: plain_loop(X, y), turns=15)
    yield speed_row("Titanic, 4000 steps of descent with history", ours, theirs, "plain NumPy loop", 2)
