"""Given a key and its rate without one row, trees can work out that row's label."""

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

import pipeline


def test_trees_learn_nothing_from_the_rate_of_a_random_key():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"key": random.integers(100, size=2000), "y": random.integers(2, size=2000)})
    config = {
        "data": {"target": "y"},
        "prepare": [{"target_rate": {"name": "rate", "by": "key", "smoothing": 2}}],
        "features": ["key", "rate"],
        "model": {"kind": "trees"},
        "validation": {"folds": 0},
    }
    predicted = pipeline.run(config, train=rows[:700]).predict(rows[700:], probabilities=True)
    assert log_loss(rows.y[700:], predicted.y_1) < 1.02 * np.log(2)
