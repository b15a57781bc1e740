"""DataFrames in, and the user's own types out."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import TEST, TRAIN, titanic, weights
from pytest import approx

import pipeline
from pipeline import InputError

BEST = "configs/titanic-best.yaml"
PLAIN = {
    "data": {"target": "Survived", "id": "PassengerId"},
    "features": ["Pclass", "Sex", "Age", "Embarked"],
}
UNUSED = {
    "lists": [[1, 2]] * 891,
    "mixed": [1, "a", None] * 297,
    "dicts": [{"a": 1}] * 891,
    "bytes": [b"\xff"] * 891,
    "complex": np.ones(891, complex),
    "periods": pd.period_range("2020-01", periods=891, freq="M"),
    "waits": pd.to_timedelta(range(891), "s"),
    "endless": np.inf,
    "sparse": pd.arrays.SparseArray([0.0] * 891),
}
FORMS = {
    "nullable": lambda rows: rows.convert_dtypes(),
    "arrow": lambda rows: rows.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda rows: rows.astype(
        dict.fromkeys({"Sex", "Embarked", "Survived"} & set(rows), "category")
    ),
    "objects": lambda rows: rows.astype(object),
    "id as index": lambda rows: rows.set_index("PassengerId"),
    "repeated index": lambda rows: rows.set_axis([7] * len(rows)),
    "two-level index": lambda rows: rows.set_index(["PassengerId", "Pclass"]),
    "unused columns": lambda rows: rows.join(pd.DataFrame(UNUSED)).rename(
        columns={"Name": 0, "Cabin": "Ticket"}
    ),
}


def test_a_run_on_frames_is_a_run_like_any_other(cli):
    train, test = pd.read_csv(TRAIN), pd.read_csv(TEST)
    expected = pipeline.run(BEST, "validation.folds=3")
    first = pipeline.run(BEST, ["validation.folds=3", "features-=AllDied"], train=train, test=test)
    run = pipeline.run(BEST, "validation.folds=3", train=train.copy(), test=test)
    assert run.submission.equals(expected.submission) and run.validation == expected.validation
    assert (run.comparison.before, run.comparison.changes) == (first.id, ["+ AllDied"])
    assert cli("explain", "latest", 896).status == cli("report").status == cli("compare").status == 0
    assert train.equals(pd.read_csv(TRAIN))
    assert (
        len(pipeline.run(BEST, "validation.folds=0", train=train[:600], test=train[600:]).submission) == 291
    )


@pytest.mark.parametrize("form", FORMS)
def test_any_ordinary_frame_gives_the_same_model(form):
    config = PLAIN | {"validation": {"folds": 0}}
    expected = pipeline.run(config, train=TRAIN, test=TEST)
    train, test = (FORMS[form](pd.read_csv(path)) for path in (TRAIN, TEST))
    run = pipeline.run(config, train=train, test=test)
    assert weights(run) == approx(weights(expected)) and run.submission.equals(expected.submission)
    predicted = run.predict(test)
    assert predicted.index.equals(test.index) and list(predicted.Survived) == list(
        expected.submission.Survived
    )
    assert run.explain(1).contribution.sum() == approx(expected.explain(1).contribution.sum())


def test_bins_and_dates_are_features():
    train = pd.read_csv(TRAIN)
    days = pd.Timestamp("2024-01-01 10:00") + pd.to_timedelta(train.index, "D")
    train = train.assign(Band=pd.cut(train.Age, [0, 12, 99]), Day=days, Zoned=days.tz_localize("UTC"))
    steps = [{"derive": {"Weekday": "weekday(Day)", "Hour": "hour(Zoned)"}}]
    config = PLAIN | {"prepare": steps, "features": ["Band", "Weekday"], "validation": {"folds": 0}}
    run, table = pipeline.run(config, train=train), pipeline.prepare(config, train=train)
    assert {"Band=(0, 12]", "Band=(12, 99]", "Band=(missing)"} < set(weights(run))
    assert list(table.Weekday) == list(days.day_of_week) and set(table.Hour) == {10}
    assert (run.predict(train).Survived == train.Survived).mean() == approx(run.record.train.accuracy)


def test_a_parquet_file_with_odd_unused_columns_is_read():
    rows = pd.read_csv(TRAIN)
    odd = pd.Series([[1]] * 891, dtype=pd.ArrowDtype(pa.list_(pa.int8())))
    rows.assign(Band=pd.interval_range(0, 891), Lists=odd, Waits=UNUSED["waits"]).to_parquet("t.parquet")
    assert weights(pipeline.run(titanic(data={"train": "t.parquet"}))) == weights(pipeline.run(titanic()))


@pytest.mark.parametrize(
    "labels", [[0, 1], [False, True], ["0", "1"], ["no", "yes"], [0.5, 1.5], ["True", "x"]]
)
@pytest.mark.parametrize("ids", [range(20), [str(at) for at in range(20)]])
def test_results_keep_the_users_types_and_merge(labels, ids):
    rows = pd.DataFrame({"id": ids, "x": [0, 1] * 10, "y": labels * 10}).set_axis(range(20, 0, -1))
    config = {"data": {"target": "y", "id": "id"}, "features": "x", "validation": {"folds": 2}}
    run = pipeline.load(pipeline.run(config, train=rows, test=rows).id)
    assert run.predict(rows).equals(rows[["id", "y"]])
    for found in (run.submission, run.out_of_fold, pipeline.prepare(config, train=rows)):
        assert len(rows.merge(found, on=["id", "y"])) == 20


def test_results_from_files_have_the_types_that_pandas_would_read():
    train, run = pd.read_csv(TRAIN), pipeline.run(titanic(validation={"folds": 2}))
    assert (run.predict(train).Survived == train.Survived).mean() == approx(run.record.train.accuracy)
    assert run.predict(TEST).equals(run.submission) and run.submission.equals(
        pd.read_csv(run.record.submission)
    )
    assert (
        len(train.merge(run.out_of_fold))
        == len(train.merge(pipeline.prepare(titanic())[["PassengerId"]]))
        == 891
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda rows: rows.assign(Age=rows.Age.replace(26, np.inf)),
            'the train DataFrame, row 3, column "Age"',
        ),
        (lambda rows: rows.drop(columns="Survived"), 'the train DataFrame has no column "Survived"'),
        (lambda rows: rows.rename(columns={"Fare": "Age"}), r'no column "Age".*"Age \(\d\)"'),
        (lambda rows: rows[:0], "has no rows"),
        (lambda rows: rows.to_numpy(), "should be a pandas DataFrame"),
    ],
)
def test_a_fault_in_a_frame_is_named(change, message):
    with pytest.raises(InputError, match=message):
        pipeline.run(PLAIN, train=change(pd.read_csv(TRAIN)))
