"""From 100,000 rows to 1,000,000: each step, term and command, as a whole process."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import tables
from benchmarks.measure import Row, pipeline, process, scratch, seconds

BASE = """
data: {train: train.csv, test: test.csv, id: PassengerId, target: Transported}
features: [Spa, HomePlanet]
"""
STEPS = {
    "encode": "{name: New, column: HomePlanet, values: {Earth: 0, Mars: 1}, default: 2}",
    "fill": "{name: New, column: Age, with: median, by: [Cabin, HomePlanet]}",
    "extract": "{name: New, column: Name, pattern: 'Family(\\d)'}",
    "derive": '{New: "length(concat(Name, Cabin)) + (Age if VIP else log1p(Spa))"}',
    "bin": "{name: New, column: Age, quantiles: 8}",
    "group": "{name: New, by: Name, column: Age, stat: median}",
    "target_rate": "{name: New, by: Cabin, smoothing: 5}",
}
TERMS = {
    "number": "Age",
    "onehot": "{onehot: Cabin}",
    "missing": "{missing: Age}",
    "cross": "{cross: [Destination, HomePlanet, Age]}",
    "spline": "{spline: Age}",
    "poly": "{poly: {columns: [Age, VRDeck], degree: 3}}",
}
RUN = pipeline("run", "base.yaml")
WORK = {
    **{
        f"step {key}": [*RUN, "--set", f"prepare+={{{key}: {options}}}", "--set", "features+=New"]
        for key, options in STEPS.items()
    },
    **{f"term {key}": [*RUN, "--set", f"features+={term}"] for key, term in TERMS.items()},
    "run": RUN,
    "compare": pipeline("compare"),
    "ablate": pipeline("ablate", "base.yaml"),
    "prepare": pipeline("prepare", "base.yaml", "--out", "prepared.csv"),
    "gradcheck": pipeline("gradcheck", "base.yaml"),
    "predict": pipeline("predict", "latest", "train.csv", "--out", "predicted.csv"),
    "explain": pipeline("explain", "latest", "00000001_01"),
    "report": pipeline("report"),
    "init": pipeline(
        "init", "--train", "train.csv", "--target", "Transported", "--out", "new.yaml", "--force"
    ),
    "search, its fixed costs": pipeline(
        "search", "base.yaml", "--out", "found.yaml", "--minutes", 0, "--force"
    ),
}


def rows() -> Iterator[Row]:
    usages = []
    for count in (100_000, 1_000_000):
        with scratch():
            Path("base.yaml").write_text(BASE)
            tables.spaceship("train.csv", count, seed=21)
            tables.spaceship("test.csv", count // 10, seed=22)
            usages.append([process(*command) for command in WORK.values()])
    for name, small, large in zip(WORK, *usages, strict=True):
        time, memory = large.seconds / small.seconds, large.peak / small.peak
        yield Row(
            f"10x the rows: {name}",
            f"{seconds(small.seconds)} to {seconds(large.seconds)}",
            "",
            f"{time:.1f}x time, {memory:.1f}x memory",
            "12x, 10x",
            time <= 12 and memory <= 10,
        )
