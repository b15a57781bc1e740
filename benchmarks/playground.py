"""A competition the size of Kaggle's Playground series, from `init` to `blend`."""

import json
from collections.abc import Iterator

from benchmarks import tables
from benchmarks.measure import Row, pipeline, process, scratch, seconds

STEPS = {
    "`init`": ["init", "--train", ".", "--metric", "auc", "--out", "start.yaml"],
    "`run`": ["run", "start.yaml"],
    "`search`": ["search", "start.yaml", "--out", "found.yaml"],
    "`run` on what it found": ["run", "found.yaml"],
    "`run` with trees": ["run", "found.yaml", "--set", "model.kind=trees"],
}


def rows() -> Iterator[Row]:
    with scratch():
        table = tables.playground(1_000_000, seed=41)
        table[:750_000].to_csv("train.csv", index=False)
        table[750_000:].drop(columns="y").to_csv("test.csv", index=False)
        runs: list[str] = []
        for name, command in {**STEPS, "`blend`": ["blend"]}.items():
            usage = process(*pipeline(*command, *(runs[-2:] if command == ["blend"] else []), "--json"))
            found, result = json.loads(usage.output), f"{usage.peak:.1f} GiB"
            if "run" in found:
                runs.append(found["run"])
                result += f", AUC {found['validation']['mean']:.4f}"
            yield Row(f"750,000 x 20, mixed: {name}", seconds(usage.seconds), "", result)
