import numpy as np
import pandas as pd
import pytest
from helpers import TEST, TRAIN, save

import pipeline


def test_a_config_a_file_and_a_frame_are_described_alike(cli):
    by_config = cli("describe", "configs/titanic.yaml", "--json").json
    by_file = cli("describe", TRAIN, "--target", "survived", "--test", TEST, "--json").json
    by_frame = pipeline.describe(pd.read_csv(TRAIN), "Survived", pd.read_csv(TEST)).summary()
    assert by_file == by_frame
    for part in ("columns", "levels", "differences"):
        assert by_config[part] == [row for row in by_file[part] if row["column"] != "PassengerId"]


def test_the_terminal_shows_types_rates_and_differences(cli):
    lines = [" ".join(line.split()) for line in cli("describe", "configs/titanic.yaml").out.splitlines()]
    assert {"Age number 20% 0.42 to 80, median 28", "Sex female 35% 74%"} <= set(lines)
    assert "test Fare: missing in 1 of the test rows, and never in training" in lines
    alone = cli("describe", TRAIN).out
    assert "Survived" in alone and max(map(len, alone.splitlines())) <= 80


def test_an_amount_gets_means_and_many_classes_a_rate_each():
    train = pd.read_csv(TRAIN)
    means = pipeline.describe(train, "Age").levels.set_index(["column", "level"])["mean"]
    assert means["Sex"].to_dict() == pytest.approx(train.groupby("Sex").Age.mean().to_dict())
    assert pipeline.describe(train, "Pclass").rates == ["rate_1", "rate_2", "rate_3"]


def test_what_differs_in_the_test_rows_is_named_and_chance_is_not():
    random = np.random.default_rng(0)
    train, test = (pd.DataFrame(random.normal(size=(500, 30))).add_prefix("x") for _ in range(2))
    test = test.assign(x0=test.x0 + 1, x1=test.x1.where(test.index % 2 == 0), x2="word").drop(columns="x3")
    found = dict(pipeline.describe(train, test=test).differences.to_numpy().tolist())
    assert list(found) == ["x0", "x1", "x2", "x3"]
    assert found["x0"].startswith("over ") and found["x1"] == "missing in 50% of test rows, against 0%"


def test_awkward_columns_are_described_as_text_and_stay_text(cli):
    save("odd.csv", "empty,one,mixed,<b>\n,1,1.5,\x1b[31m\n,1,two,<script>\n,1,3,<script>\n")
    assert "\x1b" not in cli("describe", "odd.csv").out
    assert "<script>" not in pipeline.describe("odd.csv")._repr_html_()
    assert [row["distinct"] for row in cli("describe", "odd.csv", "--json").json["columns"]] == [0, 1, 3, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([TRAIN, "--target", "Survivd"], 'Did you mean "Survived"?'),
        (["configs/titanic.yaml", "--target", "Sex"], "names its own target"),
        (["nowhere.csv"], "nowhere.csv"),
    ],
)
def test_a_mistake_gets_its_remedy(cli, arguments, message):
    result = cli("describe", *arguments)
    assert result.status == 2 and message in result.err
