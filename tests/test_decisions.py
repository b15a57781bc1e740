"""The metrics of labels, and the rule that is learned for each."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arrays import random_problem
from helpers import config_for
from pytest import approx
from sklearn import metrics as sk

import pipeline
from pipeline import InputError
from pipeline.metrics import metric_named
from pipeline.metrics.decision import Rule, learn_rule
from pipeline.model.family import family_for
from pipeline.model.outcomes import Outcomes

PEERS = {
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "qwk": lambda y, guess, **options: sk.cohen_kappa_score(y, guess, weights="quadratic", **options),
}
ONCE = {"folds": 4, "repeats": 1}


def rare(rows=1500, classes=2, seed=0):
    """Ordered classes, of which the higher are the rarer."""
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    y = np.digitize(x + random.logistic(size=rows), [2.5] if classes == 2 else [1.5, 3, 4])
    return pd.DataFrame({"x": x, "y": y})


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize(("classes", "weighted"), [(2, False), (2, True), (5, True)])
def test_metrics_agree_with_scikit_learn(name, classes, weighted):
    random, family = np.random.default_rng(0), family_for(classes)
    y, weights = random.integers(classes, size=300), random.random(300) if weighted else None
    predictions = Rule().apply(family, random.normal(size=(*family.shape, 300)) + family.targets(y))
    ours = metric_named(name).score(predictions, Outcomes(y, family, weights))
    assert ours == approx(PEERS[name](y, predictions.decided, sample_weight=weights))


def test_map_at_k_scores_and_submits_the_likeliest_labels():
    X, y = random_problem(300, 2, 5)
    rows = pd.DataFrame({"id": range(300), "a": X[:, 0], "b": X[:, 1], "y": np.array(list("vwxyz"))[y]})
    Path("sample.csv").write_text("id,Guess\n" + "".join(f"{at},v w x\n" for at in range(300)))
    data = {"id": "id", "sample_submission": "sample.csv"}
    run = pipeline.run(config_for(rows, ["a", "b"], rows, data, validation={"metric": "MAP@3", **ONCE}))
    ranks = run.out_of_fold.filter(like="y_").rank(axis=1, ascending=False).to_numpy()[range(300), y]
    assert run.validation["mean"] == approx(np.mean((ranks <= 3) / ranks))
    chances = run.predict(rows, probabilities=True).filter(like="y_")
    expected = [" ".join(name[2:] for name in row.nlargest(3).index) for _, row in chances.iterrows()]
    assert list(run.submission.Guess) == expected


@pytest.mark.parametrize("name", ["f1", "balanced_accuracy", "mcc"])
def test_the_threshold_is_the_best_that_there_is(name):
    rows, family = rare(90), family_for(2)
    logits, outcomes, metric = rows.x.to_numpy() - 2, Outcomes(rows.y.to_numpy(), family), metric_named(name)
    found = metric.score(learn_rule(metric, logits, outcomes).apply(family, logits), outcomes)
    assert found == approx(max((PEERS | {"f1": sk.f1_score})[name](rows.y, logits >= cut) for cut in logits))


@pytest.mark.parametrize(
    ("name", "classes"),
    [("f1", 2), ("balanced_accuracy", 2), ("mcc", 2), ("balanced_accuracy", 4), ("qwk", 4)],
)
def test_the_rule_is_learned_by_default_gains_is_saved_and_is_shown(name, classes, cli):
    config = config_for(
        rare(classes=classes), test=rare(200, classes, 1), validation={"metric": name, **ONCE}
    )
    plain, tuned = pipeline.run(config, "submission.threshold=0.5"), pipeline.run(config)
    assert tuned.validation["mean"] > plain.validation["mean"] + 0.05
    assert list(pipeline.load().predict("test.csv").y) == list(tuned.submission.y)
    assert list(tuned.submission.y) != list(plain.submission.y)
    Path("c.yaml").write_text(str(config))
    assert "\ndecision    " in cli("run", "c.yaml").out


def test_a_folds_rule_knows_nothing_of_its_validation_labels():
    rows = rare(300).assign(site=np.arange(300) % 2)
    config = config_for(rows, ["x"], validation={"metric": "f1", "folds": 2, "repeats": 1, "group": "site"})
    before = pipeline.run(config).predictions.decided
    rows.assign(y=rows.y.where(rows.site == 0, 1 - rows.y)).to_csv("train.csv", index=False)
    after = pipeline.run(config).predictions.decided
    assert (before == after)[rows.site == 1].all() and (before != after)[rows.site == 0].any()


@pytest.mark.parametrize(
    ("name", "classes", "chance"), [("balanced_accuracy", 2, 0.5), ("mcc", 2, 0), ("qwk", 4, 0)]
)
def test_on_shuffled_labels_a_learned_rule_gains_nothing(name, classes, chance):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(1500, 80))).add_prefix("x").assign(y=rare(classes=classes).y)
    assert (
        pipeline.run(config_for(rows, validation={"metric": name, **ONCE})).validation["mean"] < chance + 0.04
    )


@pytest.mark.parametrize(
    ("labels", "sections", "message"),
    [
        ("012", {"submission": {"threshold": 0.3}}, "there are 3. Write threshold: auto"),
        ("01", {"submission": {"threshold": "auto"}, "validation": {"metric": "auc"}}, "does not depend"),
        ("abc", {"validation": {"metric": "qwk"}}, "needs classes in an order"),
        ("01", {"validation": {"metric": "Normalized Gini"}}, "Use auc"),
        ("01", {"validation": {"metric": "acuracy"}}, 'Did you mean "accuracy"'),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(labels, sections, message):
    with pytest.raises(InputError, match=message):
        pipeline.run(config_for({"x": range(len(labels) * 9), "y": list(labels) * 9}, **sections))
