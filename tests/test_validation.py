"""Folds, metrics, and the test behind a verdict."""

import numpy as np
import pandas as pd
import pytest
from arrays import random_problem
from helpers import TRAIN, config_for, titanic
from pytest import approx
from scipy import stats
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pipeline
from pipeline import InputError
from pipeline.config.source import read_config
from pipeline.evaluation import validate
from pipeline.evaluation.paired import difference, paired_test
from pipeline.evaluation.scores import Scores
from pipeline.metrics import METRICS
from pipeline.metrics.decision import Rule
from pipeline.model import fit
from pipeline.model.family import family_for
from pipeline.model.outcomes import Outcomes
from pipeline.stages import load_and_prepare


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_agree_with_scikit_learn(classes, weighted):
    random = np.random.default_rng(0)
    y, counts = random.integers(classes, size=300), random.random(300) if weighted else None
    logits = (
        random.normal(size=300).round(1) + 0.01 if classes == 2 else random.normal(size=(3, 300))
    )  # with ties
    family = family_for(classes)
    p = family.probabilities(logits).T
    theirs = {
        "accuracy": sk.accuracy_score(y, p.argmax(axis=1), sample_weight=counts),
        "log_loss": sk.log_loss(y, p, sample_weight=counts),
        "auc": sk.roc_auc_score(y, p[:, 1] if classes == 2 else p, multi_class="ovr", sample_weight=counts),
        "f1": sk.f1_score(
            y, p.argmax(axis=1), average="binary" if classes == 2 else "macro", sample_weight=counts
        ),
    }
    assert {
        name: METRICS[name].score(Rule().apply(family, logits), Outcomes(y, family, counts))
        for name in theirs
    } == approx(theirs)


@pytest.mark.parametrize("warm_rows", [0, 5000])
def test_every_fold_refits_as_a_scikit_learn_pipeline_does(warm_rows, monkeypatch):
    monkeypatch.setattr(validate, "WARM_ROWS", warm_rows)
    config = titanic(
        ["Age", "Fare", {"onehot": "Parch"}],
        prepare=[{"fill": {"column": "Age", "with": "mean"}}],
        validation={"folds": 5},
    )
    ours, rows = pipeline.run(config).out_of_fold, pd.read_csv(TRAIN)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["Age", "Fare"]),
        (OneHotEncoder(handle_unknown="ignore"), ["Parch"]),
    )
    model = make_pipeline(columns, LogisticRegression(solver="newton-cholesky", tol=1e-12))
    theirs = cross_val_predict(
        model, rows, rows.Survived, cv=PredefinedSplit(ours.fold), method="predict_proba"
    )
    np.testing.assert_allclose(ours.Survived_1, theirs[:, 1], atol=1e-6)


def test_folds_are_stratified_and_depend_only_on_data_and_validation():
    first = pipeline.run(titanic(validation={"folds": 7})).out_of_fold
    assert (pd.crosstab(first.fold, first.Survived).agg(np.ptp) <= 1).all()
    other_model = pipeline.run(titanic(["Fare"], validation={"folds": 7}, model={"seed": 5})).out_of_fold
    other_seed = pipeline.run(titanic(validation={"folds": 7, "seed": 1})).out_of_fold
    assert first.fold.equals(other_model.fold) and not first.fold.equals(other_seed.fold)


def test_a_group_stays_in_one_fold():
    config = titanic(
        prepare=[{"derive": {"Surname": "split(Name, ',', 0)"}}], validation={"folds": 5, "group": "Surname"}
    )
    folds = pipeline.run(config).out_of_fold
    assert (folds.fold.groupby(pipeline.prepare(config).Surname).nunique() == 1).all()
    assert np.ptp(folds.fold.value_counts()) < 10
    assert np.ptp((folds.Survived == 1).groupby(folds.fold).mean()) < 0.06


@pytest.mark.parametrize(("rows", "shape"), [(5000, (10, 3)), (5001, (5, 1)), (6, (6, 3))])
def test_default_folds(rows, shape):
    scores = pipeline.run(
        config_for({"x": np.arange(rows) % 7, "y": np.arange(rows) % 2}, validation={})
    ).record.scores
    assert (scores.folds, scores.repeats) == shape


def test_too_many_folds_are_refused():
    with pytest.raises(InputError, match="10 folds need as many groups, and there are 3"):
        pipeline.run(titanic(validation={"folds": 10, "group": "Pclass"}))


def test_repeats_do_not_shrink_the_standard_error():
    scores = [0.7, 0.8, 0.85, 0.9]
    assert Scores("f1", 4, {"f1": scores * 25}, True).std_error() == approx(stats.sem(scores))


def test_auto_l2_is_chosen_inside_each_fold(monkeypatch):
    seen, choose = [], fit.tune_penalties
    monkeypatch.setattr(
        fit,
        "tune_penalties",
        lambda problem, settings: seen.append(problem.X.rows) or choose(problem, settings),
    )
    X, y = random_problem(100, 1)
    pipeline.run(
        config_for({"x": X[:, 0], "y": y}, model={"l2": "auto"}, validation={"folds": 4, "repeats": 1})
    )
    assert seen == [100, 75, 75, 75, 75]


def test_the_corrected_t_is_the_plain_one_with_a_wider_error():
    before, after = np.random.default_rng(0).random((2, 30)).tolist()
    found = difference(*(Scores("f1", 10, {"f1": scores}, True) for scores in (before, after)), METRICS["f1"])
    assert found.t == approx(stats.ttest_rel(after, before).statistic / np.sqrt(1 + 30 / 9))
    assert found.p == approx(2 * stats.t.sf(abs(found.t), 29))
    assert found.high - found.change == approx(stats.t.ppf(0.975, 29) * found.change / found.t)


def test_a_noise_feature_is_rarely_called_better():
    rows = pd.read_csv(TRAIN).rename(columns={"Survived": "y"})
    rows = rows.assign(Sex=rows.Sex.eq("female").astype(int), Age=rows.Age.fillna(28))  # quicker in folds
    verdicts, both = [], [METRICS["log_loss"], METRICS["accuracy"]]
    for seed in range(100):
        config = config_for(
            rows[["Sex", "Age", "y"]].assign(noise=np.random.default_rng(seed).normal(size=891)),
            validation={"seed": seed},
        )
        study = load_and_prepare(read_config(config))
        without, with_it = (each.scores for each in validate.cross_validate(study, [[0, 1], [0, 1, 2]], both))
        verdicts.append(paired_test(without, with_it, study.config.metric).verdict)
    assert study.config.terms[2].label == "noise" and verdicts.count("better") <= 5


@pytest.mark.parametrize("seed", range(20))
def test_adding_pclass_to_sex_and_age_is_always_better(seed):
    pipeline.run(titanic(["Sex", "Age"], validation={"seed": seed}))
    assert pipeline.run(titanic(validation={"seed": seed})).comparison.verdict == "better"


def test_ablate_gives_what_separate_runs_do():
    config = titanic(["Fare", "Sex", "Pclass"], validation={"folds": 5})
    ranking = pipeline.ablate(config)
    assert list(ranking.feature) == ["Sex", "Pclass", "Fare"]
    assert list(ranking.verdict) == ["helps", "helps", "within noise"]
    comparison = pipeline.compare(pipeline.run(config), pipeline.run(config, "features-=Pclass"))
    assert (ranking.log_loss_change[1], ranking.t[1]) == approx(
        (comparison.log_loss.change, comparison.log_loss.t)
    )
    assert pipeline.ablate(titanic(["Sex"], validation={"folds": 5})).verdict[0] == "helps"


@pytest.mark.parametrize("classes", [2, 3])
def test_log_loss_is_clipped_as_kaggles_is(classes):
    family, y = family_for(classes), np.arange(99) % classes
    logits = np.random.default_rng(0).normal(size=(*family.shape, 99))
    logits[..., 0] = 5000 if classes == 2 else [-5000, 0, 0]
    chances = np.clip(family.probabilities(logits)[y, range(99)], 1e-15, 1 - 1e-15)
    ours = METRICS["log_loss"].score(Rule().apply(family, logits), Outcomes(y, family))
    assert ours == approx(-np.log(chances).mean())
