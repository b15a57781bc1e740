"""`init` finds a competition's files, target and form, and what it accepts, `run` accepts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import titanic

import pipeline
from pipeline import InputError

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=120)
EVENT = X + 0.3 * RANDOM.logistic(size=120) > 0.6
NEW = np.array([3.0, -3.0] * 5)  # the event is all but certain in every other row
IDS = range(120, 130)


def write(sample=None, y=EVENT * 1, names=("train.csv", "test.csv", "sample_submission.csv"), id_name="id"):
    Path("in").mkdir(exist_ok=True)
    pd.DataFrame({id_name: range(120), "x": X, "y": y}).to_csv(f"in/{names[0]}", index=False)
    pd.DataFrame({id_name: IDS, "x": NEW}).to_csv(f"in/{names[1]}", index=False)
    if sample is not None:
        pd.DataFrame(sample).to_csv(f"in/{names[2]}", index=False)


@pytest.fixture
def submit(cli):
    def call(*options):
        started = cli("init", "--train", "in", "--out", "c.yaml", *options)
        assert started.status == 0, started.err
        ran = cli("run", "c.yaml", "--set", "validation.folds=0")
        assert ran.status == 0, ran.err
        return pd.read_csv("submissions/c.csv"), started.out + started.err

    return call


@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "test.csv", "gender_submission.csv"),
        ("Train.csv.gz", "Test.csv.zip", "SampleSubmission.csv"),
        ("cs-training.csv", "cs-test.csv", "sampleEntry.csv"),
    ],
)
def test_a_folder_is_enough(submit, names):
    write({"id": IDS[::-1], "answer": 0}, names=names)
    found, _ = submit()
    assert list(found.id) == list(IDS[::-1]) and list(found.answer) == [0, 1] * 5


def test_a_target_that_nothing_shows_is_asked_for(cli):
    write()
    assert "--target" in cli("init", "--train", "in/train.csv", "--out", "c.yaml").err
    pd.DataFrame({"id": IDS}).to_csv("in/test.csv", index=False)
    assert "could be any of x, y" in cli("init", "--train", "in", "--out", "c.yaml").err
    assert not Path("c.yaml").exists()


def test_an_id_with_no_name(submit):
    write({"": IDS, "y": 0.5}, id_name="")
    submit()
    header, first = Path("submissions/c.csv").read_text().splitlines()[:2]
    assert header == ",y" and first.startswith("120,0.9")


@pytest.mark.parametrize(("shown", "expected"), [([1, 0], [1, 0]), ([0, 0], [1, 0]), ([-1, 1], [1, -1])])
def test_a_sample_with_numbers_for_labels(submit, shown, expected):
    write({"id": IDS, "predictions": shown * 5}, np.where(EVENT, "Bad", "Good"))
    assert list(submit()[0].predictions) == expected * 5
    assert "positive: Bad" in Path("c.yaml").read_text()


@pytest.mark.parametrize(("label", "chance"), [("TargetF1", "TargetRAUC"), ("y", "probability")])
def test_a_label_and_a_probability(submit, label, chance):
    write({"id": IDS, label: 0, chance: 0})
    found, _ = submit()
    assert list(found) == ["id", label, chance] and list(found[label]) == [1, 0] * 5
    assert list(found[chance].round()) == [1, 0] * 5 and found[chance].between(0, 1, "neither").all()


def test_a_sample_with_no_ids(submit):
    write({"y": [0] * 10})
    assert submit()[0].to_dict("list") == {"y": [1, 0] * 5}


@pytest.mark.parametrize("form", ["u{} x {}", "u{}_{}"])
def test_an_id_that_joins_columns(submit, form):
    def rows(numbers):
        return {
            "uniqueid": [f"u{at // 2}" for at in numbers],
            "country": ["Kenya", "Uganda"] * (len(numbers) // 2),
        }

    ids = [form.format(at // 2, ["Kenya", "Uganda"][at % 2]) for at in IDS[::-1]]
    write({"unique_id": ids, "y": 0})
    pd.DataFrame({**rows(range(120)), "x": X, "y": EVENT * 1}).to_csv("in/train.csv", index=False)
    pd.DataFrame({**rows(IDS), "x": NEW}).to_csv("in/test.csv", index=False)
    assert submit()[0].to_dict("list") == {"unique_id": ids, "y": [0, 1] * 5}


@pytest.mark.parametrize("options", [[], ["--target", "y"]])
def test_labels_in_another_file(cli, options):
    write()
    rows = pd.read_csv("in/train.csv")
    rows[["id", "y"]].to_csv("in/train_labels.csv", index=False)
    rows[["id", "x"]].to_csv("in/train.csv", index=False)
    result = cli("init", "--train", "in", "--out", "c.yaml", *options)
    assert result.status == 2 and "another file, in/train_labels.csv" in result.err.replace("\\", "/")


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ({"id": range(10), "y": 0}, "is not an id of the test file"),
        ({"id": IDS[:9], "y": 0}, "has 9 rows"),
        ({"id": IDS, "y": ["cat", "dog"] * 5}, "unlike the training file's"),
        ({"id": IDS, "a": 0, "b": 0, "c": 0}, "Leave the sample out"),
    ],
)
def test_a_sample_that_does_not_fit_is_refused_at_once(cli, sample, message):
    write(sample)
    result = cli("init", "--train", "in", "--out", "c.yaml")
    assert result.status == 2 and message in result.err and not Path("c.yaml").exists()


@pytest.mark.parametrize(
    ("labels", "heading", "positive"),
    [
        (("Fraud", "Not Fraud"), "is_fraud", "Fraud"),
        (("Fraud", "Not Fraud"), "not_fraud", "Not Fraud"),
        (("Churned", "Stayed"), "y", "Churned"),
        (("Churned", "Stayed"), "P(stayed)", "Stayed"),
    ],
)
def test_the_positive_class_is_chosen_and_said(submit, labels, heading, positive):
    write({"id": IDS, heading: 0.5}, np.where(EVENT, *labels))
    found, said = submit()
    assert list(found[heading].round()) == ([1, 0] if positive == labels[0] else [0, 1]) * 5
    assert f"positive: {positive} " in Path("c.yaml").read_text() and f"{positive} is positive" in said


@pytest.mark.parametrize("form", ["{}", "${:.2f}"])
def test_an_amount_is_recognised(submit, form):
    write({"id": IDS, "y": 1.5}, [form.format(y) for y in 10 + 2 * X + 0.5 * RANDOM.normal(size=120)])
    found, said = submit()
    np.testing.assert_allclose(found.y, 10 + 2 * NEW, atol=0.5)
    assert "metric: rmse" in Path("c.yaml").read_text() and "amount" in said


@pytest.mark.parametrize("metric", ["qwk", "map@2", "mcc", "balanced_accuracy", "mae", "rmsle", "r2"])
def test_every_kind_of_metric_is_taken(submit, metric):
    write({"id": IDS, "y": 2}, np.digitize(X + 0.3 * RANDOM.normal(size=120), [-0.5, 0.5]) + 1)
    first, second = (float(str(answer).split()[0]) for answer in submit("--metric", metric)[0].y[:2])
    assert first >= 3 and second <= 1


def test_frames_give_the_config_that_files_do():
    write()
    train, test = pd.read_csv("in/train.csv"), pd.read_csv("in/test.csv")
    from_files, from_frames = pipeline.init("in"), pipeline.init(train, test=test)
    assert from_frames.features == from_files.features == ["x"]
    first, second = (
        pipeline.run(config, {"validation.folds": 0}).submission for config in (from_files, from_frames)
    )
    assert first.to_csv() == second.to_csv()


def test_all_stands_for_every_usable_column():
    steps = [{"derive": {"Family": "SibSp + Parch"}}]
    run = pipeline.run(titanic(["all", {"cross": ["Sex", "Pclass"]}], prepare=steps))
    read = {column for term in run.config.features for column in term.reads}
    assert read >= {"Pclass", "Sex", "Age", "Fare", "Embarked", "Family"} and "PassengerId" not in read
    assert (
        pipeline.load()
        .predict("data/raw/titanic/test.csv")
        .Survived.astype(int)
        .equals(run.submission.Survived.astype(int))
    )


def test_a_column_named_all_is_just_that_column():
    config = {"data": {"train": "t.csv", "target": "y"}, "features": ["all"], "validation": {"folds": 0}}
    pd.DataFrame({"all": X, "z": X**2, "y": EVENT}).to_csv("t.csv", index=False)
    assert set(pipeline.run(config).findings.terms) == {"all", "bias"}


def test_one_probability_needs_a_settled_class():
    write(y=np.where(EVENT, "Churned", "Stayed"))
    config = {"data": {"train": "in/train.csv", "test": "in/test.csv", "target": "y"}, "features": ["x"]}
    with pytest.raises(InputError, match=r"data\.positive"):
        pipeline.run(config | {"validation": {"metric": "auc"}})


def submitted(sample, y=EVENT * 1):
    write(sample, y)
    config = pipeline.init("in")
    pipeline.run(
        {
            **config,
            "validation": {**config["validation"], "folds": 0},
            "submission": config.get("submission", {}) | {"path": "s.csv"},
        }
    )
    return pd.read_csv("s.csv", dtype=str)


WORDS = np.where(EVENT, "ill", "well")


def test_the_id_keeps_its_place_in_the_header():
    assert list(submitted({"y": 0, "id": IDS})) == ["y", "id"]


@pytest.mark.parametrize(
    ("shown", "labels"), [("WELL", ["ILL", "WELL"]), ("?", ["ill", "well"]), ("N", ["Y", "N"])]
)
def test_both_labels_are_spelled_as_the_sample_suggests(shown, labels):
    assert list(submitted({"id": IDS, "y": shown}, WORDS).y) == labels * 5


def test_several_labels_in_a_cell_ask_for_the_likeliest():
    found = submitted({"id": IDS, "y": "low high"}, np.select([X < -0.5, X > 0.5], ["low", "high"], "middle"))
    assert list(found.y) == ["high middle", "low middle"] * 5


def test_a_column_of_ranks_is_not_given_probabilities():
    write({"id": IDS, "RankOrder": range(1, 11), "Class": 0})
    with pytest.raises(InputError, match="nor a label and a probability"):
        pipeline.init("in")


def test_a_target_that_the_test_file_fills_with_one_value():
    write({"id": IDS, "y": 0})
    pd.read_csv("in/test.csv").assign(y=-1).to_csv("in/test.csv", index=False)
    assert pipeline.init("in")["data"]["target"] == "y"
