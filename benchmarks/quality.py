"""`init` then `search` at their defaults, against CatBoost at its own, on rows kept from both."""

import os
from collections.abc import Iterable, Iterator
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error, root_mean_squared_log_error
from sklearn.model_selection import train_test_split

import pipeline as api
from benchmarks import tables
from benchmarks.measure import DATA, Row, needs_data, peer, pipeline, process, scratch, seconds

FIRST_SEED, SPLITS = int(os.environ.get("BENCH_SEED", 1)), 3
CLASSES = "card-default churn fetal german grid horses phoneme reservations spambase telescope".split()  # noqa: SIM905
AMOUNTS = {"california": "rmse", "concrete": "rmse", "diamond": "rmsle"}
SCORERS = {"log_loss": log_loss, "rmse": root_mean_squared_error, "rmsle": root_mean_squared_log_error}
# Each target, and the log loss of the first release's search on the fifth that seed 2027 holds out.
RELEASED = {
    "spaceship-titanic": ("Transported", 0.3895),
    "adult": ("income", 0.2801),
    "amazon-employee-access": ("ACTION", 0.1446),
    "cirrhosis": ("Status", 0.4306),
}
NO_FOLDS = ["validation.folds=0"]
# A blend needs some folds. The final models do not depend on them.
FEW_FOLDS = ["validation.folds=2", "validation.repeats=1"]


class Result(NamedTuple):
    start: float
    found: float
    blend: float
    peer: float
    seconds: float
    peer_seconds: float


def split(table: pd.DataFrame, target: str, metric: str, share: float, seed: int) -> pd.DataFrame:
    """Write train.csv and test.csv, and return the test rows with their target."""
    stratify = table[target] if metric == "log_loss" else None
    train, test = train_test_split(table, test_size=share, stratify=stratify, random_state=seed)
    train.to_csv("train.csv", index=False)
    test.drop(columns=target).to_csv("test.csv", index=False)
    return test


def init_and_search(target: str, metric: str, train: str = "train.csv", test: str = "test.csv") -> float:
    """The seconds that the two commands take."""
    files = ["--train", train, "--test", test, "--out", "start.yaml"]
    init = process(*pipeline("init", *files, "--target", target, "--metric", metric))
    return init.seconds + process(*pipeline("search", "start.yaml", "--out", "found.yaml")).seconds


def score(run, actual: pd.Series, metric: str) -> float:
    if metric != "log_loss":
        return SCORERS[metric](actual, run.predict("test.csv")[actual.name])
    predicted = run.predict("test.csv", probabilities=True)
    return log_loss(actual, predicted[[f"{actual.name}_{label}" for label in sorted(actual.unique())]])


def mean_of(results: Iterable[Result]) -> Result:
    return Result(*map(geometric_mean, zip(*results, strict=True)))


def contest(name: str, metric: str, seed: int) -> Result:
    with scratch():
        actual = split(pd.read_csv(DATA / f"tables/{name}.csv.gz"), "target", metric, 0.25, seed).target
        our_seconds = init_and_search("target", metric)
        peer_seconds = process(*peer("boosting", metric)).seconds
        start, found = api.run("start.yaml", NO_FOLDS), api.run("found.yaml", FEW_FOLDS)
        blend = api.blend(found, api.run("found.yaml", [*FEW_FOLDS, "model.kind=trees"]))
        ours = (score(run, actual, metric) for run in (start, found, blend))
        return Result(*ours, SCORERS[metric](actual, np.load("predicted.npy")), our_seconds, peer_seconds)


def at_most(work: str, value: float, target: float, goal: str = "") -> Row:
    return Row(work, "", "", f"{value:.3f}", f"{target:g}{goal}", value <= target)


def against_catboost() -> Iterator[Row]:
    results = {}
    for name, metric in (dict.fromkeys(CLASSES, "log_loss") | AMOUNTS).items():
        results[name] = result = mean_of(contest(name, metric, FIRST_SEED + at) for at in range(SPLITS))
        ratio, is_amount = result.found / result.peer, name in AMOUNTS
        yield Row(
            f"Held-out {metric.replace('_', ' ')}, {name}",
            f"{result.found:.4f} in {seconds(result.seconds)}; start {result.start:.4f},"
            f" blend {result.blend:.4f}",
            f"{result.peer:.4f} in {seconds(result.peer_seconds)} CatBoost",
            f"{ratio:.3f}",
            "1.1" if is_amount else "",
            ratio <= 1.1 if is_amount else None,
        )
    mean = mean_of(results[name] for name in CLASSES)
    yield at_most("Log loss of `search` over CatBoost's", mean.found / mean.peer, 0.99, "; goal 0.97")
    yield at_most("The same, blended with trees", mean.blend / mean.peer, 0.95, "; goal 0.93")
    yield at_most(
        "Time of `init` and `search` over CatBoost's", mean.seconds / mean.peer_seconds, 1, "; goal 0.5"
    )
    yield at_most(
        "The worst result over its start", max(each.found / each.start for each in results.values()), 1.01
    )


def against_the_first_release() -> Iterator[Row]:
    for name, (target, released) in RELEASED.items():
        with scratch():
            actual = split(tables.real(name), target, "log_loss", 0.2, 2027)[target]
            elapsed = init_and_search(target, "log_loss")
            loss = score(api.run("found.yaml", NO_FOLDS), actual, "log_loss")
        ours, theirs = f"{loss:.4f} in {seconds(elapsed)}", f"{released} first release"
        yield Row(f"Held-out log loss, {name}", ours, theirs, f"{loss / released:.3f}", "1", loss <= released)


def rows() -> Iterator[Row]:
    with scratch():
        init_and_search("Survived", "log_loss", "data/raw/titanic/train.csv", "data/raw/titanic/test.csv")
        yield at_most(
            "Validated log loss, Titanic (optimistic)", api.run("found.yaml").validation["mean"], 0.385
        )
    if not DATA:
        yield needs_data("Search against CatBoost")
        return
    yield from against_catboost()
    yield from against_the_first_release()
