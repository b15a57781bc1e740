"""What each step and term computes."""

import numpy as np
import pandas as pd
import pytest
from helpers import TRAIN, config_for, prepared, table, titanic, weights
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer

import pipeline
from pipeline import InputError
from pipeline.config.check import check
from pipeline.data.columns import to_list
from pipeline.features import design
from pipeline.features.feature import learn_feature
from pipeline.features.terms import Term


def made(step, name="new", y=None, **columns):
    return to_list(prepared([step], table(**columns), y)[0][name])


def test_encode():
    step = {"encode": {"column": "c", "values": {"Male": 0, "female": 1}}}
    assert made(step, "c", c=["male", "female", None]) == [0, 1, None]
    with pytest.raises(InputError, match=r'"other".*give a default'):
        made(step, "c", c=["male", "other"])
    assert made({"encode": {"column": "c", "values": {"a": "A!"}, "default": "rest"}}, "c", c=["a", "A"]) == [
        "A!",
        "rest",
    ]
    assert made({"encode": {"column": "f", "values": {"true": 5, "false": 7}}}, "f", f=[False, True]) == [
        7,
        5,
    ]


def test_fill_falls_back_to_wider_groups():
    rows = table(x=[1, 3, 10, 100, None, None, None, None], a=[*"pppqppr", None], b=list("uuvuuwuu"))
    (filled,) = prepared([{"fill": {"column": "x", "with": "median", "by": ["a", "b"]}}], rows)
    assert to_list(filled["x"])[4:] == [2, 3, 6.5, 6.5]


def test_fill_takes_several_columns_and_learns_from_training_rows_only():
    rows, test = table(x=[1, 1, 4, None], z=[2, 4, 4, None]), table(x=[None, 900], z=[900, None])
    _, filled = prepared([{"fill": {"columns": ["x", "z"], "with": "mode"}}], rows, others=[test])
    assert (to_list(filled["x"]), to_list(filled["z"])) == ([1, 900], [900, 4])
    with pytest.raises(InputError, match="Fill with a number, median"):
        made({"fill": {"column": "x", "with": "meidan"}}, x=[1])


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        (r", ([^.]+)\.", "Mr"),
        (r"[A-Z]\w+", "Braund"),
        (r"(?i)(MR)\. (\w+)", "Mr"),
        (r"[(,] (?P<x>M.)", "Mr"),
        (r"\((\w+)\)", "Bo"),
        ("z+", None),
    ],
)
def test_extract(pattern, found):
    assert made(
        {"extract": {"name": "new", "column": "t", "pattern": pattern}}, t=["Braund, Mr. Owen (Bo)", None]
    ) == [found, None]


def test_extract_cannot_hang_and_refuses_what_re2_lacks():
    assert made({"extract": {"name": "new", "column": "t", "pattern": "^(a+)+$"}}, t=["a" * 5000 + "b"]) == [
        None
    ]
    with pytest.raises(InputError, match="not valid"):
        made({"extract": {"column": "t", "pattern": "(?<=a)b"}}, t=["ab"])


def test_bin_agrees_with_pandas():
    x = np.random.default_rng(0).integers(0, 50, 200)
    bands = made({"bin": {"name": "new", "column": "x", "quantiles": 11}}, x=x.tolist())
    assert (pd.Categorical(bands).codes == pd.qcut(x, 11, labels=False)).all()
    assert made({"bin": {"name": "new", "column": "x", "edges": [12, 18]}}, x=[12, 13, 99, None]) == [
        "1: up to 12",
        "2: 12 to 18",
        "3: over 18",
        None,
    ]


@pytest.mark.parametrize("stat", ["count", "mean", "median", "min", "max", "sum", "mode", "std"])
def test_group_agrees_with_pandas(stat):
    step = {
        "group": {
            "name": "new",
            "by": ["Pclass", "Parch"],
            "column": "Age",
            "stat": stat,
            "where": "Sex == 'male'",
        }
    }
    ours = pipeline.prepare(titanic(prepare=[step])).new
    rows = pd.read_csv(TRAIN)
    ages = rows.Age.where(rows.Sex == "male").groupby([rows.Pclass, rows.Parch])
    theirs = ages.transform(
        {"mode": lambda x: x.mode().min(), "sum": lambda x: x.sum(min_count=1)}.get(stat, stat)
    )
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    ("scope", "in_train", "in_test"), [("train", [2, 2, 1, 1], [3, 1, 1]), ("all", [3, 3, 1, 1], [3, 2, 2])]
)
def test_group_scope(scope, in_train, in_test):
    step = {"group": {"name": "new", "by": "k", "scope": scope}}
    rows, test = prepared([step], table(k=["a", "a", None, None]), others=[table(k=["a", "b", "b"])])
    assert (to_list(rows["new"]), to_list(test["new"])) == (in_train, in_test)


def test_target_rate_of_a_family():
    step = {"target_rate": {"name": "new", "by": "k", "where": "ok", "default": -1, "count": "n"}}
    rows = table(k=["a", "a", "a", "b", None, None], ok=[True, True, False, True, True, True])
    own, test = prepared([step], rows, [1, 0, 1, 1, 1, 1], [table(k=["a", "b", "c", None], ok=[True] * 4)])
    assert (to_list(own["new"]), to_list(own["n"])) == ([0, 1, 0.5, -1, -1, -1], [1, 1, 2, 0, 0, 0])
    assert (to_list(test["new"]), to_list(test["n"])) == ([0.5, 1, -1, -1], [2, 1, 0, 0])


def test_target_rate_is_smoothed_towards_the_overall_rate():
    step = {"target_rate": {"name": "new", "by": "k", "smoothing": 2}}
    _, test = prepared([step], table(k=list("aabbb")), [1, 1, 0, 0, 0], [table(k=["a", "z"])])
    assert to_list(test["new"]) == approx([(2 + 2 * 0.4) / 4, 0.4])


@pytest.mark.parametrize(("levels", "classes"), [(3, 2), (20, 2), (150, 2), (20, 3)])
def test_flipping_a_label_leaves_that_rows_own_rate_alone(levels, classes):
    random = np.random.default_rng(0)
    k, y = random.integers(levels, size=200).tolist(), random.integers(classes, size=200)
    step, name = (
        {"target_rate": {"name": "new", "by": "k", "smoothing": 3}},
        "new" if classes == 2 else "new_1",
    )
    before = made(step, name, y, k=k)
    for row in range(0, 200, 7):
        flipped = y.copy()
        flipped[row] = y[row] != 1
        after = made(step, name, flipped, k=k)
        assert after[row] == before[row] and after != before


def test_the_rate_of_a_large_level_does_not_betray_the_label():
    random = np.random.default_rng(0)
    k, y = random.integers(3, size=6000), random.integers(2, size=6000)
    config = config_for(
        {"k": k, "y": y},
        [{"cross": [{"onehot": "k"}, {"spline": "rate"}]}],
        prepare=[{"target_rate": {"name": "rate", "by": "k"}}],
    )
    assert pipeline.run(config).record.train.accuracy < 0.55  # leaving out one row would give 1.0


def numbers(term, rows):
    return learn_feature(check(term, Term), rows)[1].numbers.values.T


def test_poly_and_spline_agree_with_scikit_learn():
    X = np.random.default_rng(0).normal(size=(101, 2))
    rows = table(a=X[:, 0].tolist(), b=X[:, 1].tolist())
    np.testing.assert_allclose(
        numbers({"poly": {"columns": ["a", "b"], "degree": 4}}, rows),
        PolynomialFeatures(4, include_bias=False).fit_transform(X),
    )
    ours = np.column_stack([numbers({"spline": {"column": "a", "knots": 5}}, rows), np.ones(101)])
    theirs = SplineTransformer(5, knots="quantile").fit_transform(X[:, :1])
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-9)  # the same curves


def test_terms_have_readable_names():
    features = [
        {"cross": ["Sex", "Pclass"]},
        {"missing": "Cabin"},
        {"poly": ["Age", "Fare"]},
        {"onehot": {"column": "Parch", "min_count": 50}},
        "Embarked",
    ]
    assert list(weights(pipeline.run(titanic(features)))) == [
        *(
            "Sex=female * Pclass",
            "Sex=male * Pclass",
            "missing(Cabin)",
            "Age",
            "Fare",
            "Age^2",
            "Age * Fare",
            "Fare^2",
        ),
        *(
            "Parch=0",
            "Parch=1",
            "Parch=2",
            "Parch=(rare)",
            "Embarked=C",
            "Embarked=Q",
            "Embarked=S",
            "Embarked=(missing)",
            "bias",
        ),
    ]


def test_numbers_are_scaled_and_indicators_are_not():
    rows = pd.read_csv(TRAIN)
    ours = pipeline.run(
        titanic(["Fare", "Sex", "Alone"], prepare=[{"derive": {"Alone": "SibSp == 0"}}], model={"l2": 30})
    )
    X = np.column_stack(
        [rows.Fare / rows.Fare.std(ddof=0), rows.Sex == "female", rows.Sex == "male", rows.SibSp == 0]
    )
    theirs = LogisticRegression(C=1 / 30, solver="newton-cholesky", tol=1e-12).fit(X, rows.Survived)
    np.testing.assert_allclose(
        ours.coefficients.value,
        [*theirs.coef_[0] / [rows.Fare.std(ddof=0), 1, 1, 1], *theirs.intercept_],
        atol=1e-6,
    )


@pytest.mark.parametrize("model", [{"l2": 1}, {"l2": 0}, {"l2": 0, "bias": False}, {"l1": 1, "l2": 0.1}])
def test_sparse_blocks_give_what_dense_ones_do(model, monkeypatch):
    config = titanic(
        [{"onehot": "Pclass"}, "Sex", {"cross": [{"onehot": "Pclass"}, {"poly": "Age"}]}, "Fare"], model=model
    )
    dense = pipeline.run(config).coefficients
    monkeypatch.setattr(design, "SMALL", 0)
    pd.testing.assert_frame_equal(pipeline.run(config).coefficients, dense, atol=1e-7)


def test_encode_can_keep_the_values_that_it_does_not_list():
    step = {"encode": {"column": "c", "values": {"Mlle": "Miss", "x": None}, "keep": True}}
    assert made(step, "c", c=["Mlle", "Mr", "x", None]) == ["Miss", "Mr", None, None]
    assert made({"encode": {"column": "c", "values": {-9: None}, "keep": True}}, "c", c=[-9, 2]) == [None, 2]


@pytest.mark.parametrize(
    ("step", "remedy"),
    [
        ({"encode": {"column": "Sex", "values": {"male": "m"}, "default": "Sex"}}, "keep: true"),
        ({"encode": {"column": "Sex", "values": {"male": "m"}, "default": "name"}}, "derive"),
        ({"fill": {"column": "Cabin", "with": "Ticket"}}, r"derive: \{Cabin: 'coalesce\(Cabin, Ticket\)'\}"),
        ({"fill": {"column": "Age", "with": "Fare"}}, r"coalesce\(Age, Fare\)"),
    ],
)
def test_a_columns_name_where_a_constant_belongs_is_refused(step, remedy):
    with pytest.raises(InputError, match=f"is a column.*{remedy}"):
        pipeline.run(titanic(prepare=[step]))


def test_filter_drops_training_rows_but_no_validation_or_test_row():
    rows = pd.read_csv(TRAIN).rename(columns={"Survived": "y"}).assign(site=lambda rows: rows.index % 2)
    passes = (rows.Parch < 3) & ~((rows.y == 0) & (rows.Fare > 50))
    fill, rate = {"fill": {"column": "Age", "with": "mean"}}, {"target_rate": {"name": "r", "by": "Ticket"}}
    steps = [{"filter": "Parch < 3"}, {"filter": "not (y == 0 and Fare > 50)"}, fill, rate]
    features, test = ["Age", "Fare", "r"], rows[["Age", "Fare", "Ticket"]]
    validation = {"folds": 2, "repeats": 1, "group": "site"}
    run = pipeline.run(config_for(rows, features, test, prepare=steps, validation=validation))
    assert len(run.submission) == len(run.out_of_fold) == 891
    assert f"filter left out {(~passes).sum()} of the 891 training rows." in run.notes
    by_hand = pipeline.run(config_for(rows[passes], features, prepare=[fill, rate]))
    assert weights(run) == approx(weights(by_hand))
    one_fold = pipeline.run(config_for(rows[passes & (rows.site == 0)], features, prepare=[fill, rate]))
    expected = one_fold.predict(rows, probabilities=True).y_1
    np.testing.assert_allclose(run.out_of_fold.y_1[rows.site == 1], expected[rows.site == 1], atol=1e-6)
    with pytest.raises(InputError, match="does not vary among the rows that pass"):
        pipeline.run(titanic(prepare=[{"filter": "Age > 200"}]))


def test_bins_as_numbers_are_those_of_pandas():
    values = [3.0, None, 10.0, 10.5, 40.0]
    (binned,) = prepared([{"bin": {"column": "x", "edges": [10, 20], "output": "number"}}], table(x=values))
    expected = pd.cut(pd.Series(values), [-np.inf, 10, 20, np.inf], labels=False)
    np.testing.assert_array_equal(binned["x"], expected)
