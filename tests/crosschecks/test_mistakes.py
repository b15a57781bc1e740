"""What the report says of errors and of the data, against pandas; and its tips, by following them."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import TEST, TRAIN, config_for, titanic
from pages import agrees, figure, page_of, rows_of, text_of, within
from ruamel.yaml import YAML

import pipeline
from pipeline.inspection.mistakes import Review
from pipeline.inspection.suggestions import suggestions
from pipeline.inspection.wording import percent

QUICK = {"validation": {"folds": 5, "repeats": 1}}


def out_of_fold(run):
    """The training rows, with whether each is predicted wrongly."""
    train = pd.read_csv(TRAIN)
    chance = run.out_of_fold.iloc[:, -1]
    return train.assign(chance=chance, wrong=(chance >= 0.5) != train.Survived)


def test_errors_gather_among_first_class_men_and_third_class_women():
    run = pipeline.run("configs/titanic-best.yaml", ["validation.repeats=1"])
    page, train = page_of(run), out_of_fold(run)
    is_man = (train.Sex == "male") & ~train.Name.str.contains(", Master.")
    men, women = is_man & (train.Pclass == 1), (train.Sex == "female") & (train.Pclass == 3)
    assert "Role: 'woman' if Sex" in text_of(figure(page, "groups"))
    rows = rows_of(figure(page, "groups"))
    assert rows[0].startswith(f"Pclass is 1 and Role is man {train.wrong[men].sum()} of {men.sum()} ")
    assert rows[1].startswith(f"Pclass is 3 and Sex is female {train.wrong[women].sum()} of {women.sum()} ")
    assert f"{train.wrong[men | women].sum()} of the {train.wrong.sum()} errors" in text_of(page)

    worst = train.loc[(train.chance - train.Survived).abs().nlargest(1).index[0]]
    first = text_of(within("div", figure(page, "mistakes"), 'class="record"')[0])
    assert first.startswith(f"{worst.PassengerId} : Survived is {worst.Survived}") and worst.Name in first
    assert '<span class="unused"><small>Age</small>' in page and '"unused"><small>Sex' not in page

    changes = pipeline.ablate("configs/titanic-best.yaml", ["validation.repeats=1"])
    for row, (_, result) in zip(rows_of(figure(page, "ablation")), changes.iterrows(), strict=True):
        assert row.startswith(result.feature) and agrees(
            row.removeprefix(result.feature).split()[0], result.log_loss_change
        )


def test_the_captions_of_calibration_and_confusion():
    run = pipeline.run(titanic(["Sex", "Age", "Fare"], **QUICK))
    text, train = text_of(page_of(run)), out_of_fold(run)
    bins = train.groupby(pd.qcut(train.chance, 10), observed=True)
    distance = (bins.chance.sum() - bins.Survived.sum()).abs().sum() / len(train)
    assert f"is {100 * distance:.1f} points from the observed rate" in text
    assert "where it settled" in text and "last stretch" not in text
    mistakes = train.Survived[train.wrong].value_counts()
    assert f"is {mistakes.idxmax()} taken for {1 - mistakes.idxmax()}: {mistakes.max()} rows" in text


def test_noise_shows_no_group_and_no_tip():
    train, shown = pd.read_csv(TRAIN).drop(columns=["Survived", "Name", "Ticket"]), 0
    for seed in range(5):
        rows = train.assign(y=np.random.default_rng(seed).random(len(train)) < 0.38)
        run = pipeline.run(config_for(rows, ["Sex", "Fare"], validation={"folds": 3, "repeats": 1}))
        review = Review(run.study, run.predictions)
        shown += len(review.error_groups()[0]) + len(suggestions(review))
    assert shown <= 1


def followed(config, tip):
    place, feature = re.search(
        r"this (first|last) under prepare , and add (\S+) to features", text_of(tip)
    ).groups()
    step = YAML(typ="safe").load(text_of(within("pre", tip)[0]))
    steps = step + config["prepare"] if place == "first" else config["prepare"] + step
    return config | {"prepare": steps, "features": [*config["features"], feature]}, feature


def test_every_tip_works_when_followed():
    steps = [
        {"encode": {"column": "Sex", "values": {"male": 0, "female": 1}}},
        {"fill": {"column": "Age", "with": 0}},
        {"extract": {"name": "Title", "column": "Name", "pattern": r", ([^.]+)\."}},
    ]
    config = titanic(["Pclass", "Sex", "Age"], prepare=steps, **QUICK)
    run = pipeline.run(config)
    page, train = page_of(run), out_of_fold(run)
    tips = within("div", figure(page, "suggestions"), 'class="record"')
    assert "Where Title is Master" in text_of(tips[0]) and "no steps yet" not in page
    for tip in tips:
        edited, feature = followed(config, tip)
        members = pipeline.prepare(edited)[feature].astype(bool)
        rows, predicted, observed = re.search(
            r"\((\d+) rows\).* in (\S+), and the data has (\S+)\. ", text_of(tip)
        ).groups()
        assert int(rows) == members.sum()
        assert agrees(predicted, train.chance[members].mean()) and agrees(
            observed, train.Survived[members].mean()
        )
        assert pipeline.run(edited).record.scores.mean("log_loss") < run.record.scores.mean("log_loss")
    edited, feature = followed(config, figure(page, "missing"))
    assert pipeline.prepare(edited)[feature].tolist() == train.Age.isna().tolist()
    assert not figure(page_of(pipeline.run(edited)), "missing")


def test_a_line_that_should_bend_gets_one_spline_which_beats_marking_its_band():
    random = np.random.default_rng(0)
    age = random.uniform(20, 70, 600).round()
    rows = pd.DataFrame({"age: years": age, "y": random.normal(size=600) - ((age - 45) / 15) ** 2})
    config = config_for(rows, ["age: years"], validation={"folds": 3, "repeats": 1, "metric": "rmse"})
    (tip,) = within("div", figure(page_of(pipeline.run(config)), "suggestions"), 'class="record"')
    added = YAML(typ="safe").load(text_of(within("pre", tip)[0]))
    assert added == [{"spline": "age: years"}] and "prepare" not in tip
    bent = pipeline.run(config | {"features": ["age: years", *added]})
    assert not suggestions(Review(bent.study, bent.predictions))
    rows["young"] = age <= np.quantile(age, 0.25)
    marked = pipeline.run(config_for(rows, ["age: years", "young"], validation=config["validation"]))
    assert bent.record.scores.mean("rmse") < marked.record.scores.mean("rmse")


def test_a_fit_that_stopped_short_gets_no_tip_since_its_own_features_would_be_suggested():
    run = pipeline.run("configs/titanic.yaml", ["model.steps=300", "validation={folds: 2, repeats: 1}"])
    page = page_of(run)
    assert suggestions(Review(run.study, run.predictions)) and not figure(page, "suggestions")
    assert "The last stretch gained" in page


def test_no_tip_uses_a_column_that_gives_the_answer_away_or_that_the_test_rows_lack():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=600), "it's": random.choice(["a'b", 'c"d', "e"], 600)})
    rows["later"] = random.choice(["p", "q", "r"], 600)
    rows["y"] = random.random(600) < 0.15 + 0.35 * (rows["it's"] == "a'b") + 0.35 * (rows.later == "p")
    rows["reason"] = np.where(rows.y, "left", "stayed")
    config = config_for(rows, ["x"], rows.drop(columns=["y", "later"]), prepare=[], **QUICK)
    tips = within("div", figure(page_of(pipeline.run(config)), "suggestions"), 'class="record"')
    assert tips and not any(name in text_of(tip) for tip in tips for name in ("later", "reason"))
    assert "start the list with a line prepare:" in text_of(tips[0])
    edited, feature = followed(config, tips[0])
    assert pipeline.prepare(edited)[feature].tolist() == (rows["it's"] == "a'b").tolist()


def test_describe_agrees_with_pandas():
    train, test = pd.read_csv(TRAIN), pd.read_csv(TEST)
    found = pipeline.describe(TRAIN, target="Survived", test=TEST)
    columns, numeric = found.columns.set_index("column"), ["Age", "Fare", "SibSp"]
    assert columns.missing.to_dict() == pytest.approx(train.drop(columns="Survived").isna().mean().to_dict())
    assert columns.test_missing.to_dict() == pytest.approx(test.isna().mean().to_dict())
    assert columns.distinct.to_dict() == train.drop(columns="Survived").nunique().to_dict()
    statistics = ["min", "median", "mean", "max"]
    assert np.allclose(columns.loc[numeric, statistics], train[numeric].agg(statistics).T)

    levels = found.levels.set_index(["column", "level"])
    assert np.allclose(levels.groupby("column")[["share", "test_share"]].sum(), 1)
    by_port = train.groupby(train.Embarked.fillna("missing")).Survived
    assert levels.rate["Embarked"].to_dict() == pytest.approx(by_port.mean().to_dict())
    edges = [float(label.split()[1]) for label in levels.rate["Age"].index[1:-1]]
    bands = train.groupby(pd.cut(train.Age, [-1, *edges, 200]), observed=True).Survived
    assert np.allclose(levels.loc["Age"].iloc[:-1][["rows", "rate"]], bands.agg(["size", "mean"]))

    differences = dict(found.differences.to_numpy().tolist())
    assert f"in {(~test.Ticket.isin(train.Ticket)).sum()} of the test rows" in differences["Ticket"]
    assert "missing in 1 of" in differences["Fare"] and not {"Age", "Sex", "Pclass"} & set(differences)


@pytest.mark.parametrize(
    ("share", "text"),
    [(1 / 3340, "0.03%"), (2e-5, "0.002%"), (0.0006, "0.1%"), (0.9998, "99.98%"), (1e-12, "0.0%")],
)
def test_one_row_among_many_is_not_written_as_none(share, text):
    assert percent(share) == text


def test_under_mae_a_tip_is_about_the_median_and_works_when_followed():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=1500), "shop": random.choice(["a", "b", "c"], 1500)})
    skewed, validation = random.lognormal(size=1500), {"metric": "mae", "folds": 3, "repeats": 1}
    for right in (rows.x + skewed, np.floor(skewed / 3)):
        run = pipeline.run(config_for(rows.assign(y=right), ["x"], validation=validation))
        assert not suggestions(Review(run.study, run.predictions))
    rows["y"] = rows.x + skewed + (rows.shop == "a")
    config = config_for(rows, ["x"], prepare=[], validation=validation)
    run = pipeline.run(config)
    tip = within("div", figure(page_of(run), "suggestions"), 'class="record"')[0]
    predicted, observed = re.search(r"about (\S+), and the data has (\S+), as medians", text_of(tip)).groups()
    members = run.out_of_fold[rows.shop == "a"]
    assert float(predicted) == pytest.approx(members.y_predicted.median(), abs=0.02)
    assert float(observed) == pytest.approx(members.y.median(), abs=0.02)
    assert pipeline.run(followed(config, tip)[0]).validation["mean"] < 0.97 * run.validation["mean"]
