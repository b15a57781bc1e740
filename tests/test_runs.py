"""The commands around a run: history, comparison, prediction and explanation."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arrays import random_problem
from helpers import QUICK, TEST, TRAIN, config_for, edit, titanic
from pytest import approx
from scipy.special import expit

import pipeline

BEST, CLASSIC = "configs/titanic-best.yaml", "configs/titanic.yaml"


def test_run_prints_its_stages_scores_weights_and_files(cli):
    result = cli("run", CLASSIC, "--set", "validation.repeats=1", "--set", "report=false")
    assert [line.split()[0] for line in result.err.splitlines()] == ["load", "prepare", "train", "note"]
    for expected in (
        "Pclass",
        "bias",
        "training    accuracy 0.7946",
        "validation  accuracy 0.79",
        "submissions/submission.csv",
        "runs/",
    ):
        assert expected in result.out


def test_json_is_one_document_with_the_promised_keys_and_python_agrees(cli):
    found = cli("run", BEST, "--json").json
    assert found.keys() >= {
        "run",
        "rows",
        "train",
        "converged",
        "validation",
        "coefficients",
        "examples",
        "submission",
        "report",
    }
    assert found["train"].keys() == {"initial_loss", "loss", "accuracy"} and found["report"] is None
    reopened, fresh = pipeline.load(found["run"][:5]), pipeline.run(BEST)
    assert reopened.summary() == found
    for name in ("coefficients", "scores", "history", "out_of_fold", "submission"):
        pd.testing.assert_frame_equal(getattr(reopened, name), getattr(fresh, name))
    assert fresh.scores.accuracy.mean() == approx(found["validation"]["mean"])
    assert "AllDied" in fresh._repr_html_()


def test_every_table_fits_80_columns_and_every_command_has_json(cli):
    long = "A_very_long_name_" * 6
    Path(BEST).write_text(Path(BEST).read_text().replace("repeats: 3", "repeats: 1"))
    cli("run", BEST)
    cli("run", BEST, "--set", f"prepare+={{derive: {{{long}: Fare}}}}", "--set", f"features+={long}")
    for command in (
        ["run", BEST],
        ["runs"],
        ["compare"],
        ["ablate", BEST],
        ["explain", "latest", 1],
        ["prepare", BEST],
        ["gradcheck", BEST],
        ["predict", "latest", TEST, "--out", "p.csv"],
    ):
        result = cli(*command)
        assert (
            result.status == 0 and max(map(len, result.out.splitlines())) <= 80 and "\x1b" not in result.err
        ), command
        assert isinstance(cli(*command, "--json").json, dict)


def test_each_run_is_compared_with_the_one_before_on_the_same_folds(cli):
    assert "compared" not in cli("run", CLASSIC, *QUICK, "--set", "features-=Pclass").out
    assert "compared" not in cli("run", CLASSIC, *QUICK, "--set", "validation.seed=9").out
    cli("run", BEST)
    assert "compared    better, by log loss: -0.0" in cli("run", CLASSIC, *QUICK).out
    assert (
        "compared    within noise, by log loss: +0.00"
        in cli("run", CLASSIC, *QUICK, "--set", "features+=Fare").out
    )
    assert "compared    worse" in cli("run", CLASSIC, *QUICK, "--set", "features-=Sex").out


def test_compare_counts_what_changed(cli):
    before, after = (
        pipeline.run(titanic(features, validation={})) for features in (["Sex"], ["Sex", "Pclass", "Age"])
    )
    found = cli("compare", "--json").json
    was, now = (
        (rows.Survived_1 >= 0.5) == (rows.Survived == 1) for rows in (before.out_of_fold, after.out_of_fold)
    )
    assert (found["corrected"], found["newly_wrong"]) == ((now & ~was).sum(), (was & ~now).sum())
    assert found["test_differences"] == (before.submission.Survived != after.submission.Survived).sum() > 0
    assert (found["changes"], found["verdict"], found["evidence"]) == (
        ["+ Pclass", "+ Age"],
        "better",
        "strong",
    )
    assert cli("compare", after.id, before.id, "--json").json["verdict"] == "worse"
    assert cli("compare", after.id, after.id, "--json").json["verdict"] == "within noise"


def test_runs_on_other_folds_or_data_are_not_paired(cli):
    cli("run", BEST)
    cli("run", BEST, "--set", "validation.seed=1")
    assert cli("compare").status == 2 and "different folds" in cli("compare").err
    edit(TRAIN, "female,26,", "female,27,")
    assert "compared" not in cli("run", BEST, "--set", "validation.seed=1").out
    assert "different training data" in cli("compare").err


def test_an_unconverged_fit_gets_no_verdict_on_a_feature(cli):
    short = ["--set", "report=false", "--set", "validation={folds: 3, repeats: 1}"]
    cli("run", CLASSIC, *short)
    found = cli("run", CLASSIC, *short, "--set", "features+=Fare", "--json").json["comparison"]
    assert (
        found["verdict"] is None and "solver: auto" in found["advice"] and found["log_loss"]["change"] > 0.01
    )
    assert {row["verdict"] for row in cli("ablate", CLASSIC, *short, "--json").json["features"]} == {None}


def test_runs_lists_what_changed_and_any_config_can_be_had_back(cli):
    first = cli("run", BEST, "--json").json["run"]
    second = cli("run", BEST, "--set", "model.l2=0.5", "--json").json
    assert [row["changed"] for row in cli("runs", "--json").json["runs"]] == [None, ["model.l2: 1 -> 0.5"]]
    assert cli("config", first).out == Path(BEST).read_text()
    Path("again.yaml").write_text(cli("config", second["run"]).out)
    assert cli("run", "again.yaml", "--json").json["coefficients"] == second["coefficients"]


def test_predict_needs_only_model_json(cli, tmp_path, monkeypatch):
    run = pipeline.run(BEST, "submission.output=probability")
    expected = run.submission
    (tmp_path / "moved").mkdir()
    for file in (run.folder / "model.json", TEST):
        shutil.copy(file, tmp_path / "moved")
    shutil.rmtree("data")
    monkeypatch.chdir(tmp_path / "moved")
    assert cli("predict", "model.json", "test.csv", "--out", "p.csv", "--probabilities").status == 0
    found = pd.read_csv("p.csv")
    assert list(found) == ["PassengerId", "Survived_0", "Survived_1"]
    np.testing.assert_allclose(found.Survived_1, expected.Survived, atol=1e-12, rtol=0)
    assert cli("predict", ".", "test.csv", "--out", "p.csv").status == 0
    assert list(pd.read_csv("p.csv").Survived) == list(expected.Survived >= 0.5)
    alone = run.predict(pd.read_csv("test.csv").iloc[[4]], probabilities=True)
    assert run.predict(pd.read_csv("test.csv").iloc[4].to_dict(), True).Survived_1[0] == alone.Survived_1[4]
    assert "End its name in .csv" in cli("predict", ".", "test.csv", "--out", "other.yaml").err
    assert alone.Survived_1[4] == approx(expected.Survived[4], abs=1e-12)


def test_the_contributions_sum_to_the_probability_and_average_zero(cli):
    run = pipeline.run(BEST)
    found = cli("explain", "latest", 896, "--json").json
    assert found["raw"]["Sex"] == "female" and found["derived"]["Role"] == "woman"
    expected = run.predict(TEST, probabilities=True).Survived_1[4]
    assert (
        expit(found["average"] + sum(each["contribution"] for each in found["contributions"]))
        == approx(expected)
        == found["probability"]
    )
    small = pipeline.run(config_for({"x": [1, 2, 3, 7], "c": list("aabb"), "y": [0, 1, 0, 1]}))
    contributions = pd.concat([small.explain(row)[1:] for row in range(1, 5)]).groupby("feature").contribution
    assert list(contributions.mean()) == approx([0, 0], abs=1e-12) and contributions.max()["x"] > 0


def test_explain_names_an_unknown_id_and_changed_data(cli):
    cli("run", BEST)
    assert 'no row has the PassengerId "9999"' in cli("explain", "latest", 9999).err
    edit(TRAIN, "female,26,", "female,27,")
    assert "has changed since run" in cli("explain", "latest", 1).err


def test_three_classes_all_the_way(cli):
    X, y = random_problem(300, 2, 3)
    rows = {"id": range(300), "a": X[:, 0], "b": X[:, 1], "y": np.array(["C", "CL", "D"])[y]}
    run = pipeline.run(
        config_for(
            rows,
            [{"spline": "a"}, "b"],
            rows,
            {"id": "id"},
            validation={"metric": "log_loss"},
            examples={"a": 1, "b": 2},
            report=True,
        )
    )
    summary = run.summary()
    assert {row["class"] for row in summary["coefficients"]} == {"C", "CL", "D"} and summary["report"]
    chances = run.predict(pd.DataFrame({"a": [1], "b": [2]}), probabilities=True).iloc[0]
    assert (summary["examples"][0]["probability"], f"y_{summary['examples'][0]['label']}") == (
        approx(chances.max()),
        chances.idxmax(),
    )
    runner_up, winner = np.sort(run.submission.iloc[7, 1:].to_numpy(float))[1:]
    assert run.explain(7).contribution.sum() == approx(np.log(winner / runner_up))


@pytest.mark.parametrize(
    ("classes", "sample", "metric", "expected"),
    [
        ("01", "Id,Action\nb,0\na,0", "accuracy", r"Id,Action\nb,1\na,0"),
        ("01", "Id,Action\nb,0\na,0", "auc", r"Id,Action\nb,0\.[5-9]\d+\na,0\.[0-4]\d+"),
        ("01", "id,y\na,0.5\nb,0.5", "accuracy", r"id,y\na,0\.\d+\nb,0\.\d+"),
        ("01", "id,y\na,False\nb,False", "log_loss", r"id,y\na,False\nb,True"),
        ("pqr", "id,r,p,q\na,0,0,0\nb,0,0,0", "log_loss", r"id,r,p,q\na,0\.0\d+,0\.[5-9]\d+,0\.\d+\nb,.*"),
        ("pqr", "id,y\na,q\nb,q", "accuracy", r"id,y\na,p\nb,q"),
    ],
)
def test_the_submission_takes_its_form_from_the_sample_and_the_metric(classes, sample, metric, expected):
    Path("sample.csv").write_text(sample)
    rows = {"c": [f"k{at}" for at in range(len(classes))] * 20, "y": list(classes) * 20}
    config = config_for(
        rows,
        test={"id": ["a", "b"], "c": ["k0", "k1"]},
        data={"id": "id", "sample_submission": "sample.csv"},
        validation={"folds": 0, "metric": metric},
    )
    assert re.fullmatch(expected, Path(pipeline.run(config).record.submission).read_text().strip())


def test_a_sample_with_other_ids_is_refused():
    edit("data/raw/titanic/gender_submission.csv", "892,", "7,")
    with pytest.raises(pipeline.InputError, match='"7" is not an id of the test file'):
        pipeline.run(BEST)


def test_threshold_and_positive():
    chances = pipeline.run(titanic()).predict(TEST, probabilities=True).Survived_0
    run = pipeline.run(titanic(data={"positive": 0}, submission={"threshold": 0.8}))
    assert list(run.submission.Survived == 0) == list(chances >= 0.8)


def test_gradcheck_passes_on_a_configs_own_data(cli):
    found = cli("gradcheck", CLASSIC, "--set", "features+=Fare", "--json").json
    assert found["passed"] and [slope["term"] for slope in found["slopes"]] == [
        "bias",
        "Pclass",
        "Sex",
        "Age",
        "Fare",
    ]


def test_users_text_stays_text_in_the_terminal_and_in_a_spreadsheet(cli):
    config = config_for({"[bold]c": ["=1+1", "\x1b[2Jx"] * 5, "y": [0, 1] * 5})
    Path("c.yaml").write_text(str(config))
    shown = cli("run", "c.yaml").out
    assert "[bold]c" in shown and "=1+1" in shown and "\\x1b[2Jx" in shown and "\x1b" not in shown
    cli("prepare", "c.yaml", "--out", "p.csv")
    assert Path("p.csv").read_text().splitlines()[1] == "'=1+1,0"


def test_long_work_shows_a_bar_on_a_terminal():
    ours, theirs = pytest.importorskip("pty").openpty()
    code = "import pipeline.cli.console as c; c.PATIENCE = 0; from pipeline.cli import main; main()"
    command = [
        sys.executable,
        "-c",
        code,
        "run",
        CLASSIC,
        "--set",
        "report=false",
        "--set",
        "validation.repeats=1",
    ]
    with subprocess.Popen(
        command, stderr=theirs, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(theirs)
        shown = b""
        with pytest.raises((OSError, EOFError)):
            while chunk := os.read(ours, 4096):
                shown += chunk
            raise EOFError
    assert b"validate" in shown and b"%" in shown


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        (["--help"], {"numpy", "pandas", "kaggle"}),
        (["runs"], {"numpy", "pandas", "kaggle"}),
        (["run", BEST], {"kaggle", "scipy", "sklearn", "matplotlib"}),
    ],
)
def test_a_command_imports_only_what_it_needs(command, unwanted, process):
    result = process(
        *command, before="import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    )
    assert result.status == 0 and "click" in result.err.split() and not unwanted & set(result.err.split())


def test_runs_are_grouped_by_competition_and_can_be_filtered(cli):
    first, other, last = (
        pipeline.run(titanic(data={"competition": name})) for name in ("titanic", None, "titanic")
    )
    shown = cli("runs").out
    places = [shown.index(part) for part in ("(no competition)", other.id, "titanic\n", first.id, last.id)]
    assert places == sorted(places)
    assert [row["run"] for row in cli("runs", "--competition", "titanic", "--json").json["runs"]] == [
        first.id,
        last.id,
    ]
    assert 'Did you mean "titanic"' in cli("runs", "--competition", "titanc").err
