import json
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import config_for, titanic

import pipeline
from pipeline.errors import InputError
from pipeline.evaluation.stopping import stopping_parts
from pipeline.features.trees import boosting
from pipeline.model.family import Binomial
from pipeline.model.outcomes import Outcomes

TREES = {"kind": "trees"}


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(boosting, "MOST_ROUNDS", 60)


def mixed(task="two", rows=300):
    """The outcome follows a number, its being missing, and a category; but not `noise`."""
    random = np.random.default_rng(0)
    x, town = random.normal(size=rows), random.choice(list("abcdefg"), rows)
    x[::5] = np.nan
    z = np.where(np.isnan(x), 2, -np.abs(x)) + np.isin(town, list("bdf")) + random.normal(size=rows) / 5
    y = {"two": z > 0, "many": np.digitize(z, [-0.3, 1.5]), "amounts": 1e9 + z, "logs": np.exp(z + 4)}[task]
    return pd.DataFrame({"x": x, "town": town, "noise": random.normal(size=rows), "y": y})


@pytest.mark.parametrize(
    ("task", "metric"), [("two", "auc"), ("many", "accuracy"), ("amounts", "r2"), ("logs", "rmsle")]
)
def test_trees_learn_each_task_and_explain_what_they_predict(task, metric):
    frame = mixed(task)
    config = config_for(
        frame, test=frame.drop(columns="y"), validation={"folds": 2, "repeats": 1, "metric": metric}
    )
    linear, run = pipeline.run(config), pipeline.run(config | {"model": TREES})
    loss = pipeline.compare(linear, run).log_loss
    assert loss.after < 0.8 * loss.before
    reopened = pipeline.load(run.id)
    predicted = reopened.predict(frame, probabilities=task == "two").iloc[:, -1]
    assert predicted.tolist() == pytest.approx(run.submission["y"].tolist(), abs=1e-5)
    logits = reopened.model.logits(run.study.dataset.train.table)
    for row in (0, 1):
        found = reopened.explanation(row + 1)
        z = np.sort(logits[:, row])[-2:] @ [-1, 1] if task == "many" else logits[row]
        assert found.average + sum(each.contribution for each in found.contributions) == pytest.approx(
            z, abs=1e-5
        )
    assert reopened.explanation(1).contributions[0].feature == "x"
    assert run.summary()["coefficients"] == [] and run.coefficients.empty


def test_trees_read_the_columns_of_curves_and_crosses():
    features = [{"spline": "Age"}, "Age", {"cross": ["Sex", {"onehot": "Pclass"}]}, {"missing": "Cabin"}]
    run = pipeline.run(titanic(features, model=TREES | {"l2": "auto"}))
    predictor = run.model.predictor
    assert [term.label for term in predictor.terms] == ["Age", "Sex", "onehot(Pclass)", "missing(Cabin)"]
    assert run.notes == ["kind: trees does not use l2."]


def test_trees_read_words():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(["red", "green", "awful", "tall", "old", "new"], 3)) for _ in range(300)]
    frame = pd.DataFrame({"text": texts, "x": random.normal(size=300)})
    frame["y"] = frame["text"].str.contains("awful")
    run = pipeline.run(config_for(frame, [{"words": "text"}, "x"], model=TREES))
    new = pd.DataFrame({"text": ["an awful one", "a green one", None], "x": [None, 0, 0]})
    assert run.predict(new)["y"].tolist() == [True, False, False]
    strongest = run.explanation(int(frame["y"].idxmax()) + 1).contributions[0]
    assert strongest.feature == "words(text)" and strongest.value.startswith("awful +")


def test_weights_and_filters_decide_what_trees_learn():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=400), "kept": np.arange(400) % 2})
    frame["y"] = np.where(frame["kept"], 1, -1) * frame["x"]
    frame["w"] = np.where(frame["kept"], 1000, 1)
    plain = config_for(frame, ["x"], model=TREES, validation={"folds": 0, "metric": "rmse"})
    for change in ({"prepare": [{"filter": "kept == 1"}]}, {"data": plain["data"] | {"weight": "w"}}):
        assert pipeline.run(plain | change).predict({"x": 1.0})["y"].item() == pytest.approx(1, abs=0.25)
    assert abs(pipeline.run(plain).predict({"x": 1.0})["y"].item()) < 0.3


def test_early_stopping_keeps_groups_whole():
    """Each group has its own x and a random outcome, so there is something to learn only within groups."""
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 8)
    X, y = random.normal(size=(100, 3))[groups], random.integers(2, size=100)[groups]
    family = Binomial()
    losses = []
    for known in (groups, None):
        outcomes = Outcomes(y, family, groups=known)
        boosted = boosting.boost(X, [], outcomes, stopping_parts(outcomes, 0), seed=0)
        losses.append(family.loss(boosted.logits, outcomes.take(boosted.held_out).y).mean())
    assert losses[0] > 0.6 > losses[1]


def test_the_threshold_is_learned_from_rows_that_the_trees_did_not_learn_from(monkeypatch):
    seen = []
    monkeypatch.setattr(
        "pipeline.evaluation.rule.learn_rule",
        lambda metric, z, outcomes: seen.append((z, outcomes)) or pipeline.metrics.decision.Rule(0.4),
    )
    run = pipeline.run(config_for(mixed(), model=TREES, validation={"folds": 0, "metric": "f1"}))
    ((z, outcomes),) = seen
    assert run.model.rule.threshold == 0.4 and len(z) == 300
    assert run.record.train.loss < outcomes.family.loss(z, outcomes.y).mean() < run.record.train.initial_loss


@pytest.mark.parametrize("many_rows", [boosting.MANY_ROWS, 200])
def test_the_cores_change_nothing(monkeypatch, many_rows):
    monkeypatch.setattr(boosting, "MANY_ROWS", many_rows)
    monkeypatch.setattr(boosting, "MOST_ROUNDS", 10)
    config, stored = config_for(mixed(), model=TREES), set()
    for count in (1, 2):
        for module in ("pipeline.parallel", "pipeline.features.trees.boosting"):
            monkeypatch.setattr(f"{module}.cores", lambda count=count: count)
        stored.add(pipeline.run(config).file("model.json").read_bytes())
    assert len(stored) == 1


@pytest.mark.parametrize("y", [[0, 1], [0, 1, 2], [0, 0, 0, 1, 1, 1, 1, 2]])
def test_tiny_tables(y):
    frame = {"x": range(len(y)), "same": "a", "y": y}
    run = pipeline.run(config_for(frame, model=TREES, validation={"repeats": 1}))
    assert np.isfinite(run.validation["metrics"]["log_loss"]["mean"])
    assert len(pipeline.load(run.id).explain(1)) == 3


def test_an_edited_model_is_refused_before_lightgbm_sees_it():
    from pipeline.features.trees.stored import Tree, _digest

    run = pipeline.run(config_for(mixed(), model=TREES))
    whole = run.file("model.json").read_text()
    edits = {
        "leaf_value": lambda values: values[1:],
        "split_feature": lambda values: [99, *values[1:]],
        "left_child": lambda values: [0, *values[1:]],
        "right_child": lambda values: [-99, *values[1:]],
        "threshold": lambda values: [99] * len(values),
        "cat_boundaries": lambda values: [*values[:-1], 99],
        "cat_threshold": lambda values: [],
        "internal_count": lambda values: [],
        "leaf_count": lambda values: [],
    }
    for name, edit in [*edits.items(), (None, None)]:
        stored = json.loads(whole)
        booster = stored["predictor"]["boosters"][0]
        tree = next(tree for tree in booster["trees"] if "cat_threshold" in tree)
        if name:  # with a hash to match, so that the check of the structure is what refuses it
            tree[name] = edit(tree[name])
            booster["sha256"] = _digest([Tree(**each) for each in booster["trees"]])
        else:
            tree["leaf_value"][0] += 1
        run.file("model.json").write_text(json.dumps(stored))
        with pytest.raises(InputError, match=r"model.json is damaged \(its trees"):
            pipeline.load(run.id).predict(mixed())
    stored = json.loads(whole)
    del stored["predictor"]["features"][0]
    run.file("model.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="do not fit its features"):
        pipeline.load(run.id).predict(mixed())


def test_without_lightgbm_one_line_says_how_to_install_it(cli, monkeypatch):
    saved = pipeline.run(titanic(model=TREES))
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    for command in (
        ["run", "configs/titanic.yaml", "--set", "model.kind=trees"],
        ["explain", saved.id, "900"],
    ):
        result = cli(*command)
        assert result.status == 2 and "damaged" not in result.err
        assert 'pip install "logit-pipeline[trees]"' in result.err.splitlines()[-1]


def test_gradcheck_refuses_trees(cli):
    assert "no gradient" in cli("gradcheck", "configs/titanic.yaml", "--set", "model.kind=trees").err


def test_a_far_value_is_noted():
    random = np.random.default_rng(0)
    frame = {"income": [1e9, *random.normal(size=499)], "y": random.integers(2, size=500)}
    (note,) = pipeline.run(config_for(frame)).notes
    assert note.startswith("income: 1 far value (1e+09) is left out of its scale")


def test_the_estimator_has_no_kind():
    with pytest.raises(InputError, match="no key"):
        pipeline.LogisticRegression(kind="trees")
