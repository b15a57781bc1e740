"""What a run says beside its scores."""

import numpy as np
import pandas as pd
from helpers import config_for

import pipeline


def test_many_notes_alike_become_one_that_keeps_the_counts():
    random = np.random.default_rng(0)
    numbers, texts = ["a", "b", "c", "d"], ["p", "q", "r", "s"]
    rows = pd.DataFrame(random.normal(size=(40, 4)), columns=numbers)
    rows[texts] = random.choice(["left", "right"], size=(40, 4))
    test = rows.head(10).copy()
    for at, (number, text) in enumerate(zip(numbers, texts, strict=True)):
        test.loc[:at, [number, text]] = [np.nan, "new"]
    run = pipeline.run(config_for(rows.assign(y=[0, 1] * 20).to_dict("list"), test=test.to_dict("list")))
    assert run.notes == [
        "Missing test cells got the training median: 4 in d, 3 in c, 2 in b, 1 in a.",
        "Test rows with an unseen level got an average effect: 4 in s, 3 in r, 2 in q, 1 in p.",
    ]


def test_the_rows_behind_a_verdict_are_named_under_it(cli):
    settings = "--set", "validation={optimistic: true, folds: 3, repeats: 1}", "--set", "model.solver=auto"
    cli("run", "configs/titanic.yaml", *settings)
    lines = cli("run", "configs/titanic.yaml", *settings, "--set", "features+=Fare").out.splitlines()
    against = next(at for at, line in enumerate(lines) if "against run" in line)
    assert lines[against + 1].startswith(" " * 12 + "These figures are from the 17")
