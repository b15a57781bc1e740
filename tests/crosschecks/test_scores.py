"""Scores and predictions against other ways of getting them, for every shipped config and real table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from pytest import approx
from scipy.special import expit

import pipeline
from pipeline.config.source import read_config
from pipeline.evaluation import validate
from pipeline.options import as_written

ROWS = 300
SHIPPED = sorted(path.stem for path in (ROOT / "configs").glob("*.yaml"))
COMPETITIONS = {
    "amazon-employee-access": ("ACTION", "auc"),
    "cirrhosis": ("Status", "log_loss"),
    "wine-quality": ("quality", "qwk"),
}
TABLES = {
    **dict.fromkeys(["card-default", "churn", "german", "grid", "phoneme", "reservations"], "accuracy"),
    **{"spambase": "f1", "telescope": "mcc", "fetal": "balanced_accuracy", "horses": "map@2"},
    **{"california": "rmse", "concrete": "mae", "diamond": "rmsle"},
}
ADULT = "age work weight school years marital job relation race sex gain loss hours country income"


def real_table(shared, name):
    if name == "adult":
        return (
            pd.read_csv(shared / "adult/adult.data", names=ADULT.split(), skipinitialspace=True),
            "income",
            "auc",
        )
    if name in COMPETITIONS:
        return pd.read_csv(shared / name / "train.csv"), *COMPETITIONS[name]
    return pd.read_csv(shared / "tables" / f"{name}.csv.gz"), "target", TABLES[name]


@pytest.fixture(params=[*SHIPPED, "adult", *COMPETITIONS, *TABLES])
def subject(request):
    """A config that fits to the optimum, and a sample of its rows."""
    name = request.param
    if name in SHIPPED:
        config = as_written(read_config(f"configs/{name}.yaml").config)
        data = config["data"]
        if not Path(data["train"]).exists():
            request.getfixturevalue("real")
        rows = pd.read_csv(data["train"], names=data.get("columns"), keep_default_na=False, na_values=[""])
        rows = rows.sample(min(ROWS, len(rows)), random_state=0)
    else:
        rows, target, metric = real_table(request.getfixturevalue("shared"), name)
        rows = rows.sample(ROWS, random_state=0)
        rows.to_csv("sample.csv", index=False)
        result = request.getfixturevalue("cli")(
            "init", "--train", "sample.csv", "--target", target, "--metric", metric, "--out", "c.yaml"
        )
        assert result.status == 0, result.err
        config = as_written(read_config("c.yaml").config)
    data = {
        key: value for key, value in config["data"].items() if key in ("target", "id", "types", "positive")
    }
    validation = config.get("validation", {}) | {"folds": 3, "repeats": 1}
    model = {"l2": 1, "scale": "standard"}
    config |= {"data": data, "validation": validation, "model": model, "report": False, "examples": []}
    return config | {"submission": {}}, rows.reset_index(drop=True)


def test_scores_and_predictions_agree_with_other_ways_of_getting_them(subject, monkeypatch):
    config, rows = subject
    run = pipeline.run(config, train=rows)
    check_that_ablate_equals_a_rerun(config, rows, run)
    check_that_explain_sums_to_predict(config, rows)
    check_that_shuffled_outcomes_give_chance(config, rows, run)
    if not config.get("prepare") and "poly" not in json.dumps(
        config["features"]
    ):  # those depend on the origin
        check_that_units_and_origin_change_nothing(config, rows, run)
    monkeypatch.setattr(validate, "WARM_ROWS", 0)
    warm = pipeline.run(config, train=rows)
    np.testing.assert_allclose(warm.predictions.logits, run.predictions.logits, rtol=1e-3, atol=2e-3)


def check_that_ablate_equals_a_rerun(config, rows, run):
    terms = [as_written(term) for term in run.config.terms][:4]
    if len(terms) < 2:
        return
    config, loss = config | {"features": terms}, run.config.metric.loss.name
    ranking = pipeline.ablate(config, train=rows).set_index("feature").loc[run.config.terms[0].label]
    rerun = pipeline.compare(
        *(pipeline.run(config | {"features": own}, train=rows) for own in (terms, terms[1:]))
    )
    assert ranking[f"{loss}_change"] == approx(rerun.log_loss.change, abs=1e-4 * rerun.log_loss.before)
    assert ranking.metric_change == approx(rerun.metric.change, abs=1e-3 * abs(rerun.metric.before) + 1e-9)


def check_that_explain_sums_to_predict(config, rows):
    rows = rows.assign(key=range(len(rows)))
    data = config["data"] | {"id": config["data"].get("id", "key")}
    run = pipeline.run(config | {"data": data}, "validation.folds=0", train=rows[5:], test=rows[:5])
    target, total = run.model.target, run.explain(rows[data["id"]][2]).contribution.sum()
    predicted = run.predict(rows[2:3], probabilities=bool(target.classes)).iloc[0, 1:].astype(float)
    if target.outputs:
        assert total == approx(np.log(predicted.nlargest(2).iloc[0] / predicted.nlargest(2).iloc[1]))
    elif target.classes:
        assert expit(total) == approx(predicted[f"{target.name}_{target.positive}"])
    else:
        assert (np.expm1(total) if target.log else total) == approx(predicted.iloc[0])


def check_that_shuffled_outcomes_give_chance(config, rows, run):
    """No better than knowing only how common each outcome is, beyond what luck allows."""
    name = run.model.target.name
    shuffled = rows.assign(**{name: np.random.default_rng(0).permutation(rows[name])})
    scores = pipeline.run(config, train=shuffled).scores.mean()
    if run.model.target.classes:
        shares = rows[name].value_counts(normalize=True)
        assert scores.log_loss > -shares @ np.log(shares) - 3 / len(rows)
    else:
        amounts = np.log1p(rows[name]) if run.model.target.log else rows[name]
        assert scores["rmsle" if run.model.target.log else "rmse"] > 0.97 * amounts.std()


def check_that_units_and_origin_change_nothing(config, rows, run):
    numeric = [name for name in run.model.columns if rows[name].dtype.kind in "if"]
    moved = rows.assign(
        **{name: (rows[name] + 1000) * 10.0 ** (3 * (at % 5) - 6) for at, name in enumerate(numeric)}
    )
    again = pipeline.run(config, train=moved)
    np.testing.assert_allclose(again.predictions.logits, run.predictions.logits, rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize(
    ("name", "columns"), [("adult", ["sex", "race", "relation"]), ("cirrhosis", ["Drug", "Edema"])]
)
def test_counts_of_a_real_table_score_as_its_rows(shared, name, columns):
    rows, target, _ = real_table(shared, name)
    rows = rows[[*columns, target]][:3000].sort_values([*columns, target])
    counts = rows.value_counts(sort=False).reset_index()
    steps = [{"target_rate": {"name": "rate", "by": columns, "smoothing": 5}}]
    features = [columns[0], "rate_D" if name == "cirrhosis" else "rate"]
    config = {
        "data": {"target": target},
        "prepare": steps,
        "features": features,
        "validation": {"repeats": 1},
    }
    counted, whole = pipeline.run(config, "data.weight=count", train=counts), pipeline.run(config, train=rows)
    pd.testing.assert_frame_equal(counted.scores, whole.scores)
    pd.testing.assert_frame_equal(counted.coefficients, whole.coefficients)
