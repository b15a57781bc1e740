"""Every config that `init` writes runs, and a column's spelling changes no prediction."""

import numpy as np
import pandas as pd
import pytest
from helpers import AMOUNT_TABLES, CLASS_TABLES
from hypothesis import given, settings
from hypothesis import strategies as st

import pipeline

ONE_FIT = {"validation.folds": 0}


@pytest.mark.parametrize("name", [*CLASS_TABLES, *AMOUNT_TABLES])
def test_every_table_runs_unedited(shared, name):
    rows = pd.read_csv(shared / "tables" / f"{name}.csv.gz", dtype=str, keep_default_na=False).sample(
        700, random_state=0
    )
    rows[:500].to_csv("train.csv", index=False)
    rows[500:].drop(columns="target").to_csv("test.csv", index=False)
    config = pipeline.init("train.csv", test="test.csv")
    answers, truth = pipeline.run(config, ONE_FIT).submission.target, rows.target[500:].to_numpy()
    assert config["validation"]["metric"] == ("rmse" if name in AMOUNT_TABLES else "accuracy")
    assert all(rows[column][:500].nunique() == 1 for column in config.left_out)
    if name in AMOUNT_TABLES:
        assert np.corrcoef(answers, truth.astype(float))[0, 1] > 0.5
    else:
        assert (answers.astype(str) == truth).mean() > pd.Series(truth).value_counts(
            normalize=True
        ).max() - 0.04


@pytest.mark.parametrize("name", ["spaceship-titanic", "cirrhosis", "house-prices", "disaster-tweets"])
def test_every_competition_gets_its_sample_s_form(shared, name):
    sample = pd.read_csv(shared / name / "sample_submission.csv")
    config = pipeline.init(shared / name)
    submission = pipeline.run(config, ONE_FIT).submission
    assert list(submission) == list(sample) and submission.notna().all(axis=None)
    assert list(submission.iloc[:, 0].astype(str)) == list(sample.iloc[:, 0].astype(str))
    if name == "house-prices":  # NA is a missing number in one, and "no alley" in the other
        table = pipeline.prepare(config)
        assert table.LotFrontage.isna().sum() == 259 and (table.Alley == "NA").sum() == 1369
    if name == "disaster-tweets":
        assert {"words": "text"} in config.features


def test_wine_quality_needs_no_edit(shared):
    assert pipeline.run(pipeline.init(shared / "wine-quality", metric="qwk")).validation["mean"] >= 0.5


def predictions(cells, y, separator=","):
    rows = pd.DataFrame({"id": range(len(y)), "v": cells, "y": y})
    rows[:100].to_csv("train.csv", index=False, sep=separator)
    rows[100:].drop(columns="y").to_csv("test.csv", index=False, sep=separator)
    return pipeline.run(pipeline.init("train.csv", test="test.csv", metric="auc"), ONE_FIT).submission.y


def known_column(seed, odd):
    random = np.random.default_rng(seed)
    values = random.integers(-400, 4000, 120)
    return values, (values + 700 * random.logistic(size=120) > 1800) * 1, random.choice(120, 3 * bool(odd))


def replaced(cells, rows, cell):
    return [cell if row in rows else each for row, each in enumerate(cells)]


@settings(max_examples=12)
@given(
    seed=st.integers(0, 99),
    decimals=st.sampled_from([0, 2]),
    marks=st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
    around=st.sampled_from(["{}", "${}", "{} €", "EUR {}", "{}%", "{} kg", " {} "]),
    negative=st.sampled_from(["-{}", "({})", "\u2212{}"]),
    odd=st.sampled_from([None, "N/A", "unknown", "#DIV/0!", "inf"]),
    separator=st.sampled_from(",;\t"),
)
def test_a_dressed_amount_predicts_as_the_plain_one(seed, decimals, marks, around, negative, odd, separator):
    values, y, rows = known_column(seed, odd)

    def dress(value):
        text = around.format(f"{abs(value):,.{decimals}f}".translate(str.maketrans(",.", marks)))
        return text if value >= 0 else negative.format(text.strip())

    plain = predictions(replaced(values, rows, ""), y)
    np.testing.assert_allclose(
        predictions(replaced(map(dress, values), rows, odd), y, separator), plain, atol=1e-9
    )


@settings(max_examples=6)
@given(
    seed=st.integers(0, 99),
    order=st.sampled_from(["dmY", "mdY", "Ymd", "dmy", "mdy", "dbY", "BdY", "dby"]),
    between=st.sampled_from("/.- "),
    time=st.sampled_from(["", " %H:%M", " %I:%M:%S %p", "T%H:%M:%SZ"]),
    odd=st.sampled_from([None, "N/A", "never", "9999-12-31", "1900-01-01"]),
)
def test_a_dressed_date_predicts_as_the_plain_one(seed, order, between, time, odd):
    values, y, rows = known_column(seed, odd)
    days = pd.Timestamp("1995-01-01") + pd.to_timedelta(values, "D")
    dressed = days.strftime(between.join(f"%{part}" for part in order) + time)
    plain = predictions(replaced(days.strftime("%Y-%m-%d"), rows, ""), y)
    np.testing.assert_allclose(predictions(replaced(dressed, rows, odd), y), plain, atol=1e-9)
