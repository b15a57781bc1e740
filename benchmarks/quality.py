"""`init` then `search` at their defaults, against default LightGBM, on a fifth of the rows kept from both."""

import json
import os
from collections.abc import Iterator

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from benchmarks import tables
from benchmarks.measure import DATA, Row, needs_data, pipeline, process, scratch

SEED = int(os.environ.get("BENCH_SEED", 2027))
TARGETS = {
    "spaceship-titanic": "Transported",
    "adult": "income",
    "amazon-employee-access": "ACTION",
    "cirrhosis": "Status",
}


def lightgbm_loss(train: pd.DataFrame, test: pd.DataFrame, target: str) -> float:
    """The best of the ways that a user would hand it the columns."""
    both = pd.concat([train, test]).drop(columns=[target, "PassengerId", "Name", "id"], errors="ignore")
    if "Cabin" in both:
        both[["Deck", "Number", "Side"]] = both.pop("Cabin").str.split("/", expand=True)
        both["Number"] = both.Number.astype(float)
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    forms = [both, both.astype("category")] if (both.dtypes == "int64").all() else [both]
    models = [
        (LGBMClassifier(verbose=-1).fit(form[: len(train)], train[target]), form[len(train) :])
        for form in forms
    ]
    return min(log_loss(test[target], model.predict_proba(rows)) for model, rows in models)


def contest(name: str, table: pd.DataFrame, target: str) -> tuple[Row, float]:
    train, test = train_test_split(table, test_size=0.2, stratify=table[target], random_state=SEED)
    with scratch():
        train.to_csv("train.csv", index=False)
        test.drop(columns=target).to_csv("test.csv", index=False)
        process(
            *pipeline(
                "init",
                "--train",
                "train.csv",
                "--test",
                "test.csv",
                "--target",
                target,
                "--out",
                "start.yaml",
            )
        )
        search = process(*pipeline("search", "start.yaml", "--out", "found.yaml", "--json"))
        process(*pipeline("run", "found.yaml", "--set", "validation.folds=0"))
        process(*pipeline("predict", "latest", "test.csv", "--out", "predicted.csv", "--probabilities"))
        ours = log_loss(test[target], pd.read_csv("predicted.csv").filter(like=f"{target}_"))
    theirs, gains = lightgbm_loss(train, test, target), len(json.loads(search.output)["gains"])
    found = f"{ours:.4f} ({gains} gains, {search.seconds:.0f} s)"
    return Row(
        f"Held-out log loss, {name}", found, f"{theirs:.4f} LightGBM", f"{ours / theirs - 1:+.1%}"
    ), ours / theirs


def rows() -> Iterator[Row]:
    if not DATA:
        yield needs_data("Search against LightGBM")
        return
    ratios = []
    for name, target in TARGETS.items():
        row, ratio = contest(name, tables.real(name), target)
        ratios.append(ratio)
        yield row
    wins = sum(ratio <= 1 for ratio in ratios)
    yield Row(
        "Tables matched or beaten",
        "",
        "",
        f"{wins} of 4; worst {max(ratios) - 1:+.1%}",
        "3; +2%",
        wins >= 3 and max(ratios) <= 1.02,
    )
