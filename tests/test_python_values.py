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


DAYS = pd.date_range("2020-03-01", periods=40)


@pytest.mark.parametrize(
    "ids",
    [DAYS, DAYS.tz_localize("Europe/Paris"), ROWS.id + 2**62, ROWS.id.astype("uint64") + np.uint64(2**63)],
    ids=["days", "zoned", "int64", "uint64"],
)
def test_dates_and_long_numbers_merge_as_ids(ids):
    rows = ROWS.assign(id=ids)
    run = pipeline.run(CONFIG, train=rows, test=rows.drop(columns="y"))
    for result in run.out_of_fold, run.submission:
        assert result.merge(rows, on="id").x.tolist() == rows.x.tolist()


def test_labels_come_back_with_their_spaces():
    rows = ROWS.assign(y=ROWS.y.map({0: " <=50K", 1: " >50K"}))
    run = pipeline.load(pipeline.run(CONFIG, train=rows).id)
    assert run.out_of_fold.y.tolist() == rows.y.tolist()
    assert (run.predict(rows).y == rows.y).mean() == 38 / 40


def test_an_id_taken_from_a_row_of_floats_is_explained():
    run = pipeline.run(CONFIG, train=ROWS)
    assert run.explain(np.float64(7)).equals(run.explain(7))


def test_the_estimator_scores_only_one_label_for_each_row():
    model = pipeline.LogisticRegression().fit(ROWS[["x"]], ROWS.y)
    assert "kind" not in model.get_params()
    with pytest.raises(InputError, match="40 rows but y has 1"):
        model.score(ROWS[["x"]], [1])


def test_numpy_and_pandas_values_serve_in_a_config():
    settings = {"validation.folds": np.int64(3), "model.l2": np.float32(0.5)}
    run = pipeline.run(CONFIG | {"features": ROWS.columns[1:2]}, settings, train=ROWS)
    assert (len(run.scores), run.findings.l2, run.coefficients.iloc[0, 0]) == (3, 0.5, "x")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pipeline.run(CONFIG, ROWS, ROWS), "Tables are passed by name"),
        (lambda: pipeline.run(ROWS), "config should be a path or a dict"),
        (lambda: pipeline.describe(ROWS.x), "not of type Series"),
        (lambda: pipeline.blend(1, 2), "its id in quotes"),
        (lambda: pipeline.run(CONFIG, train=ROWS).predict(ROWS.to_numpy()), "need column names"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_functions_are_offered_for_completion():
    assert {"run", "init", "LogisticRegression"} <= set(dir(pipeline))
