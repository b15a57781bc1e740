import numpy as np
import pandas as pd
import pytest
from helpers import TRAIN, config_for, titanic

import pipeline
from pipeline.inspection import probe
from pipeline.inspection.effects import Effects
from pipeline.inspection.ratios import ratios

TITLE = {"extract": {"name": "Title", "column": "Name", "pattern": r", ([^.]+)\."}}


def changes(run):
    return [(ratio.feature, ratio.change) for ratio in ratios(run.model, run.findings, 50).shown]


def test_the_json_holds_the_mean_prediction_at_each_value(cli):
    steps = [{"derive": {"Root": "sqrt(Fare)"}}]
    run = pipeline.run(titanic(["Sex", "Fare", "Root", "Age"], prepare=steps))
    found, train = cli("effects", run.id, "fare", "--json").json["effects"], pd.read_csv(TRAIN)
    assert len(found) > 10 and all(row.keys() == {"column", "value", "prediction"} for row in found)
    for row in found[::6]:
        predicted = run.predict(train.assign(Fare=row["value"]), probabilities=True)
        assert row["prediction"] == pytest.approx(predicted.iloc[:, -1].mean())
    everything = cli("effects", run.id, "--json").json
    assert [row["column"] for row in everything["ranking"]] == ["Sex", "Fare", "Age"]
    assert [(row["column"], row["value"]) for row in everything["missing"]] == [("Age", None)]
    assert run.effects("Fare").to_dict("records") == found
    for arguments in ([], ["Age"], ["Root"]):
        lines = cli("effects", run.id, *arguments).out.splitlines()
        assert any("%" in line for line in lines) and max(map(len, lines)) <= 80


def test_each_of_many_classes_has_a_row(cli):
    run = pipeline.run(titanic(["Sex", "Fare"], {"target": "Pclass"}))
    found = pd.DataFrame(cli("effects", run.id, "Sex", "--json").json["effects"])
    assert found["class"].tolist() == ["1", "2", "3"] * 2
    assert np.allclose(found.groupby("value").prediction.sum(), 1)


def test_a_name_is_shown_by_what_is_made_from_it(cli):
    run = pipeline.run(titanic(["Title", "Pclass"], prepare=[TITLE]))
    assert set(run.effects("Name").column) == {"Title"}
    assert "Through Title" in cli("effects", run.id).out
    assert 'does not read "Fare"' in cli("effects", run.id, "Fare").err
    assert 'Did you mean "Pclass"?' in cli("effects", run.id, "Pclas").err


def test_a_text_is_shown_by_its_words(cli):
    texts = ["a fire, a FIRE at sea", "smoke and fire", "a calm sea", "calm and quiet"] * 10
    run = pipeline.run(config_for({"t": texts, "y": [1, 1, 0, 0] * 10}, [{"words": "t"}]))
    words = run.effects("t").set_index("word")
    assert words.change["fire"] > 0 > words.change["calm"] and words.rows["fire"] == 20
    assert "fire" in cli("effects", run.id, "t").out and "Through its words" in cli("effects", run.id).out
    assert cli("effects", run.id, "--json").json["effects"] == []


def test_a_column_that_cannot_change_by_itself_is_left_out_and_named(cli):
    days = pd.date_range("2021-01-01", periods=200)
    rows = {"Month": days.month, "Day": days.day, "x": np.arange(200) % 7, "y": np.arange(200) % 7 > 2}
    steps = [{"derive": {"When": "date(concat('2021-', Month, '-', Day), '%Y-%m-%d')"}}]
    run = pipeline.run(config_for(rows, ["When", "x"], prepare=steps))
    assert set(run.effects().column) == {"x"}
    assert "changes by itself: Month, Day." in run.report().read_text(encoding="utf-8")
    assert "Day cannot be changed by itself" in cli("effects", run.id, "Day").err


def test_text_that_is_read_as_a_number_or_a_date_gets_a_line(cli):
    at = np.arange(200)
    days = pd.date_range("2021-01-01", periods=200).strftime("%Y-%m-%d")
    rows = {"price": [f"${10 * (each % 12)}" for each in at], "when": days, "y": at % 12 + at / 20 > 10}
    steps = [{"derive": {"price": "number(price)", "day": "date(when)"}}]
    run = pipeline.run(config_for(rows, ["price", "day"], prepare=steps))
    found = run.effects("price")
    assert found.value.tolist() == list(range(0, 120, 10))
    assert found.prediction[3] == pytest.approx(run.predict(rows | {"price": "$30"}, True).iloc[:, -1].mean())
    assert "as day goes from 2021-01-02 to 2021-07-17" in " ".join(cli("effects", run.id, "when").out.split())


def test_codes_get_no_values_between_them():
    rows = {"code": np.arange(400) % 20 * 1000 + 7, "y": np.arange(400) % 3 == 0}
    assert set(pipeline.run(config_for(rows, [{"onehot": "code"}])).effects("code").value) == set(
        rows["code"]
    )


def test_a_curve_is_split_only_by_a_true_interaction():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=900), "g": random.choice(["a", "b"], 900)})
    rows["h"] = np.where(random.random(900) < 0.8, rows.g, "a")  # goes with g, and does not interact
    rows["y"] = np.where(rows.g == "a", rows.x, 2 - rows.x) + random.logistic(size=900) > 0
    crossed, plain = (
        Effects.of(pipeline.run(config_for(rows, ["h", "g", term]))).curve("x").split
        for term in ({"cross": ["g", "x"]}, {"spline": "x"})
    )
    assert crossed.column == "g" and plain is None


def test_weighted_rows_count_as_so_many_rows():
    counts = pd.DataFrame({"x": [0, 0, 1, 1] * 2, "g": list("aaaabbbb"), "y": [0, 1] * 4})
    counts["n"] = [90, 10, 60, 40, 5, 5, 2, 8]
    weighted = pipeline.run(config_for(counts, ["x", "g"], data={"weight": "n"})).effects("x")
    expanded = pipeline.run(config_for(counts.loc[counts.index.repeat(counts.n)], ["x", "g"])).effects("x")
    assert np.allclose(weighted.prediction, expanded.prediction)


def test_only_a_weight_that_can_be_read_alone_gets_a_ratio():
    steps = [
        {"encode": {"column": "Sex", "values": {"male": 0, "female": 1}}},
        {"derive": {"Root": "sqrt(Fare)", "NoAge": "is_missing(Age)", "Never": "Parch * 0"}},
        {"fill": {"column": "Age", "with": "median", "by": "Pclass"}},
    ]
    terms = ["Sex", "Fare", "Root", "Age", "NoAge", "Never", {"missing": "Age"}, {"spline": "SibSp"}]
    assert changes(pipeline.run(titanic([*terms, {"onehot": "Pclass"}], prepare=steps))) == [
        ("Sex", "female, against male"),
        ("Age", "per 10"),
        ("NoAge", "True, against False"),
        ("Pclass", "1, against 3"),
        ("Pclass", "2, against 3"),
    ]


def test_a_replaced_column_is_not_read_in_its_old_units():
    run = pipeline.run(titanic(["Fare"], prepare=[{"derive": {"Fare": "log1p(Fare)"}}]))
    assert changes(run) == [("Fare", "per 1 of log1p(Fare)")]


def test_the_terminal_shows_a_few_ratios_and_no_p_values(cli):
    out = cli(
        "run",
        "configs/titanic.yaml",
        "--set",
        "features+=Cabin",
        "--set",
        "model={}",
        "--set",
        "validation.folds=0",
        "--set",
        "report=false",
    ).out
    assert "female, against male" in out and "per 10" in out and "<0.001" not in out
    assert len(out.splitlines()) < 25


def test_a_wide_table_has_the_leaders_that_a_full_ranking_gives(monkeypatch):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(300, 110))).add_prefix("x")
    config = config_for(
        rows.assign(y=rows @ 0.9 ** np.arange(110)), validation={"metric": "rmse", "folds": 0}
    )
    wide = probe.Probe(pipeline.run(config).model, rows, np.ones(300))
    found = wide.importances()
    monkeypatch.setattr(probe, "MOST_COLUMNS", 110)
    full = wide.importances()
    assert found.keys() == full.keys() and list(found)[:25] == list(full)[:25]
    assert list(found.values())[:25] == pytest.approx(list(full.values())[:25])
