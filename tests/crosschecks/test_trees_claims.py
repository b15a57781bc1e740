"""What trees and blends show, against other ways of getting it."""

import numpy as np
import pandas as pd
import pytest
from helpers import TEST, TRAIN, config_for, titanic
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss

import pipeline
from pipeline import stages
from pipeline.config.source import read_config
from pipeline.evaluation.blending import fitted_weights
from pipeline.evaluation.stopping import fit_trees
from pipeline.model.family import Binomial
from pipeline.model.outcomes import Outcomes

TREES = {"kind": "trees"}


def test_stored_trees_predict_and_explain_as_lightgbm_grew_them():
    config = titanic(["Sex", "Age", "Cabin", {"onehot": "SibSp"}, {"words": "Name"}], model=TREES)
    study = stages.load_and_prepare(read_config(config))
    grown, _ = fit_trees(study.config, study.config.terms, study.prepared.ready)
    stored = pipeline.run(config).model.predictor
    assert stored.logits(study.test).tolist() == grown.logits(study.test).tolist()
    some = study.test.head(20)
    assert np.allclose(stored.contributions(some), grown.contributions(some), atol=1e-12)
    assert np.allclose(stored.average + sum(stored.contributions(some)), stored.logits(some))
    assert stored.average == pytest.approx(stored.logits(study.table).mean(), abs=0.05)


def test_a_fold_of_trees_is_a_run_that_never_had_its_rows():
    features, table = ["Pclass", "Sex", "Age", "Embarked"], pd.read_csv(TRAIN)
    run = pipeline.run(titanic(features, model=TREES, validation={"folds": 2, "repeats": 1}))
    held_out = run.arrays["folds"] == 0
    alone = pipeline.run(titanic(features, model=TREES), train=table[~held_out], test=pd.read_csv(TEST))
    chances = alone.predict(table[held_out], probabilities=True).iloc[:, -1]
    expected = log_loss(table["Survived"][held_out], chances)
    assert run.scores["log_loss"][0] == pytest.approx(expected)


def test_trees_score_at_chance_on_shuffled_labels():
    table = pd.read_csv(TRAIN)
    y = np.random.default_rng(0).permutation(table.pop("Survived"))
    config = config_for(
        table.assign(y=y),
        ["Sex", "Age", "Fare", "Ticket", "Rate"],
        prepare=[{"target_rate": {"name": "Rate", "by": "Ticket", "smoothing": 2}}],
        model=TREES,
        validation={"folds": 3, "repeats": 1, "metric": "auc"},
    )
    scores = pipeline.run(config).validation["metrics"]
    assert scores["auc"]["mean"] == pytest.approx(0.5, abs=0.06)
    assert scores["log_loss"]["mean"] > log_loss(y, np.full(len(y), y.mean())) - 0.005


def test_every_fold_of_a_blend_scores_as_the_mean_of_scikit_learns_logits():
    table, sets = pd.read_csv(TRAIN), (["Pclass", "SibSp"], ["Pclass", "Parch"])
    runs = [
        pipeline.run(titanic(each, model={"l2": 0}, validation={"folds": 3, "repeats": 2})) for each in sets
    ]
    blend, y = pipeline.blend(runs), table["Survived"]
    assert list(blend.record.members.values()) == [0.5, 0.5]
    for number, (train, validation) in enumerate(runs[0].study.splits()):
        z = 0
        for columns in sets:
            peer = LogisticRegression(C=1e12, tol=1e-10).fit(table[columns].iloc[train], y[train])
            z = z + peer.decision_function(table[columns].iloc[validation]) / 2
        scores = blend.scores.iloc[number]
        assert scores["log_loss"] == pytest.approx(log_loss(y[validation], 1 / (1 + np.exp(-z))), abs=1e-5)
        assert scores["accuracy"] == pytest.approx(accuracy_score(y[validation], z > 0))


def test_fitted_weights_are_the_best_of_a_grid():
    random = np.random.default_rng(0)
    truth = random.normal(size=2000)
    y, counts = (truth + random.logistic(size=2000) > 0).astype(int), random.integers(1, 5, 2000)
    logits = truth + random.normal(size=(2, 2000)) * [[0.5], [1.0]]
    grid = np.linspace(0, 1, 201)
    losses = [log_loss(y, 1 / (1 + np.exp([-w, w - 1] @ logits)), sample_weight=counts) for w in grid]
    found = fitted_weights(logits, Outcomes(y, Binomial(), counts.astype(float)))
    assert found[0] == pytest.approx(grid[np.argmin(losses)], abs=0.005)
