import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, TEST, config_for, titanic

import pipeline
from pipeline.errors import InputError

FOLDS = {"folds": 4, "repeats": 2}
TITLE = {"extract": {"name": "Title", "column": "Name", "pattern": r", (\w+)\."}}


def two_members(**validation):
    """They share a step, and then fill Age in different ways."""
    settings = FOLDS | validation
    return [
        pipeline.run(titanic(features, prepare=[TITLE, {"fill": fill}], validation=settings))
        for features, fill in (
            (["Sex", "Age", "Pclass"], {"column": "Age", "with": 0}),
            (["Title", "Age", "Fare"], {"column": "Age", "with": "median", "by": "Pclass"}),
        )
    ]


def log_odds(run):
    chances = run.predict(TEST, probabilities=True).iloc[:, -1].to_numpy()
    return np.log(chances / (1 - chances))


def test_a_blend_is_the_mean_of_its_members_and_outlives_them(cli):
    members = two_members()
    expected = np.mean([log_odds(member) for member in members], axis=0)
    summary = cli("blend", *(member.id for member in members), "--json").json
    assert summary["members"] == {member.id: 0.5 for member in members}
    assert summary["comparison"]["before"] in summary["members"]
    for member in members:
        shutil.rmtree(member.folder)

    blend = pipeline.load()
    assert log_odds(blend) == pytest.approx(expected)
    assert len(blend.model.steps) == 1
    assert pd.read_csv("submissions/blend.csv")["Survived"].tolist() == (expected >= 0).tolist()
    explained = blend.explain(892)
    assert explained["contribution"].sum() == pytest.approx(expected[0])
    assert explained["feature"].tolist().count("Age") == 1
    assert set(blend.effects()["column"]) == {"Sex", "Age", "Pclass", "Title", "Fare"}
    assert "(blend)" in cli("runs").out
    assert cli("run", blend.file("config.yaml")).status == 2


@pytest.mark.parametrize("metric", ["log_loss", "rmse"])
def test_fitted_weights_win_where_one_member_is_noise(metric):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 2)), columns=["signal", "noise"])
    amount = 3 * frame["signal"] + random.normal(size=600)
    frame["y"] = 1e9 + amount if metric == "rmse" else np.digitize(amount, [-1, 1])
    validation = FOLDS | {"metric": metric}
    good, bad = (
        pipeline.run(config_for(frame, [name], validation=validation)) for name in ("signal", "noise")
    )
    blend = pipeline.blend(bad, good)
    assert blend.record.members[good.id] > 0.95
    assert blend.comparison.before == good.id and blend.comparison.verdict == "within noise"


def test_a_blend_with_trees_and_of_blends():
    linear, other = two_members(folds=2, repeats=1)
    trees = pipeline.run(titanic(model={"kind": "trees"}, validation={"folds": 2, "repeats": 1}))
    inner = pipeline.blend([linear, trees])
    outer = pipeline.blend(inner, other)
    for blend, members in ((inner, [linear, trees]), (outer, [inner, other])):
        expected = sum(blend.record.members[member.id] * log_odds(member) for member in members)
        assert log_odds(blend) == pytest.approx(expected)
        assert blend.explain(892)["contribution"].sum() == pytest.approx(expected[0])


def test_a_blend_of_an_optimistic_run_is_optimistic():
    plain = pipeline.run(titanic(["Sex", "Fare"], validation=FOLDS))
    chosen = pipeline.run(titanic(validation=FOLDS | {"optimistic": True}))
    blend = pipeline.blend(plain, chosen)
    assert blend.validation["optimistic"]
    assert blend.arrays["reserved"].tolist() == chosen.arrays["reserved"].tolist()
    assert "did not see" in blend.comparison.advice


def test_a_blend_learns_its_own_threshold():
    blend = pipeline.blend(two_members(metric="f1"))
    assert 0.2 < blend.model.rule.threshold < 0.6 and blend.model.rule.threshold != 0.5


def test_a_later_run_is_not_compared_with_a_blend():
    first, second = two_members()
    pipeline.blend(first, second)
    assert two_members()[0].comparison.before == first.id


def test_runs_that_cannot_be_blended():
    run = pipeline.run(titanic(validation=FOLDS))
    as_text = titanic(data={"types": {"Pclass": "text"}}, validation=FOLDS)
    for others, message in [
        ([], "at least two"),
        ([run], "named twice"),
        ([pipeline.run(titanic())], "no validation scores to blend"),
        ([pipeline.run(titanic(validation=FOLDS | {"seed": 1}))], "different folds"),
        ([pipeline.run(as_text)], 'read the column "Pclass" in different ways'),
    ]:
        with pytest.raises(InputError, match=message):
            pipeline.blend(run, *others)
    with pytest.raises(InputError, match=r"earlier release.*Run it again"):
        pipeline.blend(ROOT / "tests/stored/format-1/titanic-best", run)


def test_a_blend_that_lost_a_member_is_damaged():
    path = pipeline.blend(two_members()).file("model.json")
    stored = json.loads(path.read_text())
    del stored["predictor"]["members"][0]
    path.write_text(json.dumps(stored))
    with pytest.raises(InputError, match="damaged"):
        pipeline.load().predict(TEST)
