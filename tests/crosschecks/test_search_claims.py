"""What `search` writes and says, on samples of real tables, against other ways of getting it."""

import numpy as np
import pandas as pd
import pytest
from helpers import AMOUNT_TABLES, CLASS_TABLES
from pytest import approx
from scipy import stats
from sklearn.metrics import log_loss, root_mean_squared_error

import pipeline
from pipeline.data.columns import number_column, table_of
from pipeline.data.predictions import Predictions
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.evaluation.paired import paired_test_on_rows
from pipeline.features.feature import learn_feature
from pipeline.features.terms import Curve, Named, Surface
from pipeline.metrics import METRICS
from pipeline.model.family import Binomial, Gaussian
from pipeline.model.outcomes import Outcomes
from pipeline.selection.current import ScoreTest, dense, fit_current


def sample_of(shared, name, rows=350):
    table = pd.read_csv(shared / "tables" / f"{name}.csv.gz").drop_duplicates()
    return table.sample(rows, random_state=0).reset_index(drop=True)


def searched(table, metric="log_loss"):
    start = pipeline.init(table, target="target", metric=metric)
    return start, pipeline.search(start, {"validation.folds": 0}, out="found.yaml", force=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*CLASS_TABLES, *AMOUNT_TABLES])
def test_the_held_out_score_is_that_of_a_run_of_the_written_config_on_the_other_rows(shared, name):
    table, metric = sample_of(shared, name), AMOUNT_TABLES.get(name, "log_loss")
    _, found = searched(table, metric)
    choosing, reserved = (
        table.iloc[rows] for rows in reserve_a_fifth(pipeline.run("found.yaml").study.outcomes)
    )
    run = pipeline.run("found.yaml", train=choosing, test=reserved.drop(columns="target"))
    if name in AMOUNT_TABLES:
        scale = np.log1p if metric == "rmsle" else np.asarray
        expected = root_mean_squared_error(scale(reserved.target), scale(run.predict(reserved).target))
    else:
        labels = sorted(table.target.unique())
        predicted = run.predict(reserved, probabilities=True)[[f"target_{label}" for label in labels]]
        expected = log_loss(reserved.target, predicted, labels=labels)
    assert found.summary["held_out"]["found"][metric] == approx(expected, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["german", "horses", "reservations", "concrete"])
def test_shuffled_labels_give_chance(shared, name):
    table, metric = sample_of(shared, name, 900), AMOUNT_TABLES.get(name, "log_loss")
    table["target"] = np.random.default_rng(0).permutation(table.target)
    scores = searched(table, metric)[1].summary["held_out"]
    assert scores["found"][metric] == approx(scores["baseline"][metric], rel=0.025)


def test_search_leaves_out_the_disguised_targets_that_init_does(shared):
    table = sample_of(shared, "german")
    bad = table.target == 2
    table = table.assign(refund=table.x5 * bad, reason=table.x4.where(bad), copy=bad ^ (table.index == 3))
    start, found = searched(table)
    assert set(found.summary["left_out"]) == set(start.left_out) == {"refund", "reason", "copy"}
    assert found.summary["held_out"]["found"]["log_loss"] > 0.4


def test_repeated_rows_with_random_labels_are_no_better_than_chance(shared):
    table = sample_of(shared, "german", 300)
    table["target"] = np.random.default_rng(0).permutation(table.target)
    scores = searched(pd.concat([table] * 3))[1].summary["held_out"]
    assert scores["found"]["log_loss"] > 0.98 * scores["baseline"]["log_loss"]


def test_gains_are_differences_of_the_evidence_written_out(shared):
    """For amounts the loss is a parabola, so the score test and the gain of a fitted term are both exact."""
    rows = sample_of(shared, "concrete", 200)
    table = table_of({name: number_column(rows[name]) for name in rows}, len(rows))
    terms = [Curve(["age"]), Named(["cement"]), Curve(["water"])]
    learned = [learn_feature(term, table) for term in terms]
    current = fit_current(learned, Outcomes(rows.target.to_numpy(), Gaussian()), {}, None)
    problem, posterior = current.problem, current.posterior
    X, variances = problem.X.to_dense()[:, 1:], posterior.dispersion / posterior.penalties[problem.groups[1:]]

    def log_evidence(columns, variances):
        flat_bias = 1e4
        covariance = posterior.dispersion * np.eye(len(rows)) + columns * variances @ columns.T + flat_bias
        return stats.multivariate_normal(cov=covariance).logpdf(problem.y)

    whole = log_evidence(X, variances)
    for term, gain in current.pruned(dict.fromkeys(terms, -np.inf)).items():
        without = variances.copy()
        without[current.places[term].ravel() - 1] = 0
        assert gain == approx(whole - log_evidence(X, without), abs=0.01)

    new = dense(learn_feature(Surface(["age", "cement"]), table)[1])
    test = ScoreTest(current, new)
    test.noise = 1.0
    gain, penalty = test.best(current.residuals)
    wider = log_evidence(np.hstack([X, new.T]), np.append(variances, np.full(len(new), 1 / penalty)))
    assert gain == approx(wider - whole, abs=0.01) and gain > 0


def test_the_interval_is_that_of_a_paired_t_test_and_calls_noise_better_rarely():
    random, family, verdicts, widths = np.random.default_rng(0), Binomial(), [], []
    for _ in range(100):
        z = random.normal(size=300)
        outcomes = Outcomes((z + random.logistic(size=300) > 0).astype(int), family)
        logits = z + 0.5 * random.normal(size=(2, 300))
        before, after = (Predictions(family, each, (each > 0).astype(int)) for each in logits)
        test = paired_test_on_rows(before, after, outcomes, METRICS["accuracy"])
        low, high = stats.ttest_rel(*family.loss(logits[::-1], outcomes.y)).confidence_interval()
        assert test.loss.change == approx((low + high) / 2)
        widths.append((test.loss.high - test.loss.low) / (high - low))
        verdicts.append(test.verdict)
    assert np.mean(widths) == approx(1.03, abs=0.05) and verdicts.count("better") <= 9
