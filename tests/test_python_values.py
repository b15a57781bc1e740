"""The values that a notebook passes to the Python functions, and those that it gets back."""

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline import InputError

CONFIG = {
    "data": {"target": "y", "id": "id"},
    "features": ["x"],
    "validation": {"folds": 2, "repeats": 1},
}
ROWS = pd.DataFrame({"id": range(40), "x": range(40), "y": [0] * 18 + [1, 0, 1, 0] + [1] * 18})


def test_dicts_are_predicted_as_their_frame_is():
    rows = ROWS.assign(bin=pd.cut(ROWS.x, [5, 20, 35]), ratio=ROWS.x / 8, odd=ROWS.x % 2 == 1)
    run = pipeline.run(CONFIG | {"features": ["bin", "ratio", "odd"]}, train=rows)
    pd.testing.assert_frame_equal(run.predict(rows.to_dict("records"), True), run.predict(rows, True))


def test_unused_columns_that_parquet_cannot_hold():
    broken = pd.Series(["\ud800"] * 40, dtype=object)
    rows = ROWS.assign(long=np.longdouble(1), huge=10**30, broken=broken)
    rows.index = pd.MultiIndex.from_arrays([ROWS.x, ROWS.x], names=["key", "key"])
    assert pipeline.run(CONFIG, train=rows).validation == pipeline.run(CONFIG, train=ROWS).validation
