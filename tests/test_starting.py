"""`init`, from a starter or from any table, and the package as it is installed."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, TRAIN, edit

import pipeline


def test_a_built_wheel_works_in_an_empty_folder(tmp_path, process, monkeypatch):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    installed = f"import pipeline; assert pipeline.__file__.startswith({str(tmp_path)!r})"
    assert process("init", "titanic", before=installed).status == 0
    assert Path(process("run", "configs/titanic.yaml", "--json", before=installed).json["report"]).exists()
    assert Path("configs/schema.json").exists() and Path("submissions/submission.csv").exists()
    assert (
        process("init", "admissions").status
        == process("prepare", "configs/admissions-simulated.yaml").status
        == 0
    )


def test_init_never_replaces_an_edited_config(cli):
    edit("configs/titanic.yaml", "4000", "5000")
    result = cli("init", "titanic")
    assert (
        result.status == 2 and "--force" in result.err and "5000" in Path("configs/titanic.yaml").read_text()
    )
    assert (
        "exists already"
        in cli("init", "--train", TRAIN, "--target", "Survived", "--out", "configs/titanic.yaml").err
    )
    assert 'Did you mean "titanic"' in cli("init", "titanc").err


def test_init_finds_what_each_column_is(cli):
    random, count = np.random.default_rng(0), 2000
    shop, amount = random.integers(40, size=count), random.integers(100, size=count)
    y = random.normal(size=40)[shop] * 2 + amount / 30 + random.logistic(size=count) > 1.5
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(500, size=count), "D")
    rows = pd.DataFrame(
        {
            "Row ID": range(count),
            "amount": amount,
            "shop": shop * 7 + 1000,
            "colour\n#x": random.choice(["red", "blue"], count),
            "when": days.strftime("%d/%m/%Y"),
            "remark": [" ".join(random.choice(list("abcdefgh"), 8)) for _ in range(count)],
            "token": [f"t{at}" for at in range(count)],
            "same": 1,
            "alive": np.where(y, "yes", "no"),
            "later": random.normal(size=count),
            "y": y,
        }
    )
    rows.to_csv("train.csv", index=False)
    rows.drop(columns=["y", "later"]).to_csv("test.csv", index=False)
    found = cli(
        "init", "--train", "train.csv", "--test", "test.csv", "--target", "y", "--out", "c.yaml", "--json"
    ).json
    assert found["id"] == "Row ID"
    assert found["features"] == [
        "amount",
        {"onehot": "shop"},
        "colour\n#x",
        "when_day",
        {"onehot": "when_month"},
        {"onehot": "when_weekday"},
        {"words": "remark"},
    ]
    text = Path("c.yaml").read_text()
    for reason in (
        "token: it is an id",
        "same: it has the same value",
        "alive: it is a copy of the target",
        "later: the test file does not",
    ):
        assert f"# Left out {reason}" in text
    assert "%d/%m/%Y" in text and cli("run", "c.yaml", "--json").json["validation"]["mean"] > 0.7


@pytest.mark.parametrize(
    ("name", "target", "more", "header"),
    [
        (
            "cirrhosis",
            "Status",
            ["--sample-submission", "sample_submission.csv"],
            "id,Status_C,Status_CL,Status_D",
        ),
        ("amazon-employee-access", "ACTION", ["--metric", "auc"], "id,ACTION"),
    ],
)
def test_init_on_real_competitions(shared, cli, name, target, more, header):
    more = [shared / name / part if part.endswith(".csv") else part for part in more]
    cli(
        "init",
        "--train",
        shared / name / "train.csv",
        "--test",
        shared / name / "test.csv",
        "--target",
        target,
        "--out",
        "c.yaml",
        *more,
    )
    score = cli("run", "c.yaml", "--json").json["validation"]["mean"]
    assert score < 0.55 if name == "cirrhosis" else score > 0.85
    first, second = Path("submissions/c.csv").read_text().splitlines()[:2]
    assert first == header and 0 < float(second.split(",")[1]) < 1


def test_init_on_awkward_columns(cli):
    random = np.random.default_rng(0)
    y, days = (
        random.integers(2, size=200),
        pd.Timestamp("1999-06-01") + pd.to_timedelta(random.integers(500, size=200), "D"),
    )
    forms = {"short": "%m/%d/%y", "named": "%d-%b-%Y", "timed": "%m/%d/%Y %I:%M:%S %p"}
    rows = pd.DataFrame(
        {
            "customer": [f"c{at}" for at in range(200)],
            "plan": random.choice(["default", "gold"], 200),
            "income": [f"${amount:,}" for amount in random.integers(10**6, size=200)],
            **{name: days.strftime(form) for name, form in forms.items()},
            "reason": np.where(y, "moved", None),
            "status": np.where(y, random.choice(["late", "lost"], 200), "paid"),
            "default": y,
        }
    )
    rows.to_csv("train.csv", index=False)
    rows.drop(columns="default").to_csv("test.csv", index=False)
    found = cli(
        "init",
        "--train",
        "train.csv",
        "--test",
        "test.csv",
        "--target",
        "default",
        "--out",
        "c.yaml",
        "--json",
    ).json
    assert found["id"] == "customer" and list(found["left_out"]) == ["customer", "reason", "status"]
    table = pipeline.prepare("c.yaml")
    assert all(list(table[f"{name}_day"]) == list((days - pd.Timestamp(0)).days) for name in forms)
    assert list(table.income_number.map("${:,.0f}".format)) == list(rows.income)
