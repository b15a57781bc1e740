"""Small inputs that break similar tools."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import TEST, TRAIN, config_for, titanic, weights
from pytest import approx
from scipy.special import logit

import pipeline
from pipeline import InputError
from pipeline.features import design

TITLE = {"extract": {"name": "Title", "column": "Name", "pattern": r", ([^.]+)\."}}


def test_a_missing_number_gets_the_training_median_and_is_counted():
    run = pipeline.run(titanic(["Age", "Fare"]))
    assert "Fare: 1 missing test cell got the training median, 14.4542." in run.notes
    assert "Age: 86 missing test cells got the training median, 28." in run.notes
    test = pd.read_csv(TEST)
    filled = run.predict(test.fillna({"Age": 28, "Fare": 14.4542}), probabilities=True)
    pd.testing.assert_frame_equal(run.predict(TEST, probabilities=True), filled)
    assert list(run.submission.PassengerId) == list(test.PassengerId)


@pytest.mark.parametrize("l2", [0, 1])
def test_an_unseen_level_is_counted_and_gets_an_average_effect(l2):
    rows = {"c": ["a"] * 10 + ["b"] * 10, "y": [1] + [0] * 9 + [1] * 7 + [0] * 3}
    run = pipeline.run(config_for(rows, test={"c": ["a", "b", "new"]}, model={"l2": l2}))
    a, b, new = logit(run.predict("test.csv", probabilities=True).y_1)
    assert new == approx((a + b) / 2) and a < new < b
    assert "c: 1 test row with an unseen level got an average effect." in run.notes
    assert list(weights(run)) == (["c=a", "c=b", "bias"] if l2 else ["c=b", "bias"])


def test_levels_are_frozen_at_fit():
    run = pipeline.run(
        titanic(
            ["Title", {"onehot": "Parch"}, "Deck"],
            prepare=[TITLE, {"derive": {"Deck": "slice(Cabin, 0, 1)"}}],
        )
    )
    assert "Deck=T" in weights(run) and not {"Title=Dona", "Parch=9"} & set(weights(run))
    assert "onehot(Parch): 2 test rows with an unseen level got an average effect." in run.notes


def test_test_columns_are_matched_by_name_and_a_missing_one_is_named():
    expected, test = pipeline.run(titanic()).submission, pd.read_csv(TEST)
    test[test.columns[::-1]].to_csv(TEST, index=False)
    pd.testing.assert_frame_equal(pipeline.run(titanic()).submission, expected)
    test.drop(columns="Age").to_csv(TEST, index=False)
    with pytest.raises(InputError, match=r'test\.csv has no column "Age"'):
        pipeline.run(titanic())


@pytest.mark.parametrize(
    ("negative", "positive"),
    [("0", "1"), ("False", "True"), ("No", "Yes"), ("bot", "human"), ("-1", "1"), ("2", "10"), ("no", "Yes")],
)
def test_ids_and_labels_are_written_back_as_they_came(negative, positive):
    rows = {"x": [0, 0, 1, 1], "y": [negative, negative, positive, positive]}
    run = pipeline.run(config_for(rows, test={"id": ["007", "0013_01"], "x": [1, 0]}, data={"id": "id"}))
    assert run.summary()["positive"] == positive
    assert Path(run.record.submission).read_text() == f"id,y\n007,{positive}\n0013_01,{negative}\n"


def test_one_class_is_refused_and_unlabelled_rows_are_left_out():
    with pytest.raises(InputError, match="only one class"):
        pipeline.run(config_for({"x": [0, 1], "y": [1, 1]}))
    run = pipeline.run(config_for({"x": [0, 1, 2], "y": [0, None, 1]}, test={"x": [2]}))  # pandas writes 1.0
    assert run.record.rows == 2 and "Left out 1 training row with no y." in run.notes
    assert Path(run.record.submission).read_text() == "y\n1\n"


def test_fare_makes_the_classic_recipe_halve_its_rate():
    run = pipeline.run("configs/titanic.yaml", ["features+=Fare", "report=false", "validation.folds=0"])
    assert (np.diff(run.history.loss) <= 0).all()
    assert any("halved" in note and "scale" in note for note in run.notes)


@pytest.mark.parametrize("solver", ["auto", "newton", "lbfgs", "gradient_descent"])
def test_separation_by_a_column_is_named(solver):
    run = pipeline.run(config_for({"x": [0, 1], "y": [0, 1]}, model={"l2": 0, "solver": solver}))
    assert not run.converged and any("separated by x" in note for note in run.notes)
    assert run.coefficients[["std_error", "low", "p_value"]].isna().all(axis=None)


def test_separation_by_a_level_is_named():
    rare = {"derive": {"Title": "Title if Title in ['Mr', 'Mrs', 'Miss', 'Rev'] else 'Other'"}}
    run = pipeline.run(titanic(["Title", "Fare"], prepare=[TITLE, rare], model={"l2": 0}))
    assert not run.converged and any("separated by Title=Rev, so" in note for note in run.notes)


@pytest.mark.parametrize("l2", [0, 1])
def test_duplicate_columns_predict_and_are_named(l2):
    steps = [{"derive": {"FamilySize": "SibSp + Parch + 1"}}]
    run = pipeline.run(titanic(["Sex", "SibSp", "Parch", "FamilySize"], prepare=steps, model={"l2": l2}))
    assert [
        note
        for note in run.notes
        if "duplicate" in note and "SibSp, Parch, FamilySize" in note and "Sex" not in note
    ]
    assert run.record.train.loss == approx(
        pipeline.run(titanic(["Sex", "SibSp", "Parch"], model={"l2": l2})).record.train.loss, abs=1e-5
    )
    assert run.coefficients.set_index("term").std_error.isna()["SibSp"] == (l2 == 0)


def test_a_penalty_is_stated_beside_the_coefficients(cli):
    shown = cli("run", "configs/titanic-best.yaml", "--set", "validation.folds=0").out
    assert "Penalty l2 = 1, so the intervals are approximate." in " ".join(shown.split())


@pytest.mark.parametrize(
    "change",
    [
        {"features": ["Survived"]},
        {"features": [{"cross": ["Sex", "survived"]}]},
        {"prepare": [{"derive": {"Copy": "Survived * 1"}}]},
        {"prepare": [{"group": {"name": "Rate", "by": "Ticket", "column": "Survived", "stat": "mean"}}]},
        {"prepare": [{"fill": {"column": "Age", "with": "mean", "by": "Survived"}}]},
    ],
)
def test_the_target_is_refused_as_a_feature(change):
    with pytest.raises(InputError, match="is the target"):
        pipeline.run(titanic() | change)


def test_a_weight_column_counts_as_repeated_rows():
    rows = pd.read_csv(TRAIN).rename(columns={"Survived": "y"})
    weighted = pipeline.run(config_for(rows, ["Sex", "Fare"], data={"weight": "SibSp"}))
    repeated = pipeline.run(config_for(rows.loc[rows.index.repeat(rows.SibSp)], ["Sex", "Fare"]))
    pd.testing.assert_frame_equal(weighted.coefficients, repeated.coefficients)


def test_a_hundred_thousand_levels_are_never_made_dense():
    random = np.random.default_rng(0)
    a, b = random.integers(400, size=(2, 170_000))
    config = config_for(
        {"a": a, "b": b, "y": a % 2 ^ (random.random(len(a)) < 0.2)},
        [{"onehot": "a"}, {"cross": [{"onehot": ["a", "b"]}]}],
    )
    run = pipeline.run(config)  # dense, it would take 140 GB
    assert run.converged and len(run.findings.terms) > 100_000


def test_under_a_penalty_a_levels_error_is_that_of_its_distance_from_the_others():
    free, penalised = (
        pipeline.run(titanic(["Sex", "Age"], model={"l2": l2})).coefficients.set_index("term")
        for l2 in (0, 0.01)
    )
    assert penalised.std_error["Sex=male"] == approx(free.std_error["Sex=male"] / 2, rel=1e-3)
    assert penalised.std_error["Age"] == approx(free.std_error["Age"], rel=1e-3)


@pytest.mark.parametrize("small", [0, 10**6])
@pytest.mark.parametrize(
    ("features", "formula"),
    [
        (["Sex", "Fare", {"cross": ["Sex", "Fare"]}], "Sex * Fare"),
        (["Sex", {"onehot": "Pclass"}, {"cross": ["Sex", {"onehot": "Pclass"}]}], "Sex * C(Pclass)"),
        (["Fare", {"cross": [{"onehot": "Pclass"}, "Fare"]}], "Fare + C(Pclass):Fare"),
    ],
)
def test_with_no_penalty_an_interaction_is_coded_as_in_r(features, formula, small, monkeypatch):
    monkeypatch.setattr(design, "SMALL", small)
    ours = pipeline.run(titanic(features, model={"l2": 0})).coefficients
    theirs = smf.logit(f"Survived ~ {formula}", pd.read_csv(TRAIN)).fit(disp=False)
    np.testing.assert_allclose(
        ours[["value", "std_error"]],
        np.roll(np.column_stack([theirs.params, theirs.bse]), -1, axis=0),
        atol=1e-6,
    )


def test_a_constant_is_said_to_duplicate_the_bias():
    notes = pipeline.run(titanic(["Fare", "c", "z"], prepare=[{"derive": {"c": 22, "z": 0}}])).notes
    assert notes[0].startswith("bias, c duplicate") and notes[1] == "z is always 0."


def test_a_model_may_have_no_weights_at_all():
    config = titanic(["Sex"], {"target": "Pclass"}, model={"bias": False}, validation={"folds": 3})
    assert pipeline.ablate(config).log_loss_change[0] > 0


def with_sample(sample, labels, test):
    Path("sample.csv").write_text(sample)
    data = {"sample_submission": "sample.csv"} | ({"id": "id"} if "id" in test else {})
    return pipeline.run(config_for({"x": [0, 1] * 9, "y": labels * 9}, test=test, data=data)).submission


def test_a_samples_column_that_names_a_class_holds_that_class():
    assert with_sample("id,fraud\na,0.5", ["fraud", "not_fraud"], {"id": ["a"], "x": [0]}).fraud[0] > 0.5


def test_a_sample_with_other_labels_is_refused():
    with pytest.raises(InputError, match="unlike the training file"):
        with_sample("id,y\na,0\nb,1", ["Left", "Stayed"], {"id": ["a", "b"], "x": [0, 1]})


def test_a_test_file_with_no_ids_takes_the_samples_and_loses_no_row():
    found = with_sample("ImageId,y\n1,0\n2,0\n3,0", [0, 1], {"x": [1, None, 0]})
    assert list(found.ImageId) == [1, 2, 3] and (found.y[0], found.y[2]) == (1, 0)


@pytest.mark.parametrize("labels", [["No", "Yes", "None"] * 20, ["3", "4", "5"] * 20 + ["9"]])
def test_odd_but_real_labels_are_classes(labels):
    assert set(pipeline.run(config_for({"x": range(len(labels)), "y": labels})).summary()["classes"]) == set(
        labels
    )


def test_a_code_that_pandas_made_a_float_is_the_same_level():
    config = config_for(
        {"c": [1, 2, None] * 9, "y": [0, 1, 0] * 9}, test={"c": [1, 2]}, data={"types": {"c": "text"}}
    )
    assert list(pipeline.run(config).submission.y) == [0, 1]


def test_separation_is_named_among_thousands_of_levels():
    levels = np.arange(12_000) // 4
    y = (np.arange(12_000) % 2) * (levels != 7)
    run = pipeline.run(config_for({"c": levels, "y": y}, [{"onehot": "c"}], model={"l2": 0}))
    assert not run.converged and "separated by c=7, so" in run.notes[0]
