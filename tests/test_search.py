"""`search`, on tables with known structure."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import config_for
from pytest import approx

import pipeline
from pipeline import parallel
from pipeline.config.source import read_config
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.model.family import Binomial
from pipeline.model.outcomes import Outcomes
from pipeline.selection import greedy, search

SEARCH = ["search", "start.yaml", "--out", "found.yaml", "--force", "--json"]


def start_from(rows, features=None, metric="auc", **more):
    config = config_for(rows, features, validation={"folds": 3, "repeats": 1, "metric": metric}, **more)
    Path("start.yaml").write_text(json.dumps(config))
    return config


def validated(config):
    return pipeline.run(config).validation["mean"]


def planted(count=2500):
    """A curve, a cross and a part of a code, among noise."""
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, count))
    a, b, side = (random.choice(list(letters), count) for letters in ("pq", "uv", "PS"))
    logits = 2 * np.cos(2 * x) + 2 * ((a == "p") ^ (b == "u")) + 1.5 * (side == "S") - 2
    code = [
        f"B/{number}/{letter}" for number, letter in zip(random.integers(5000, size=count), side, strict=True)
    ]
    return pd.DataFrame(
        {"x": x, "noise": noise, "a": a, "b": b, "code": code, "y": logits + random.logistic(size=count) > 0}
    )


def test_it_finds_what_was_planted_on_any_number_of_cores_and_run_reproduces_it(cli, monkeypatch):
    start_from(planted(), ["x", "a", "b"])
    result, text = cli(*SEARCH).json, Path("found.yaml").read_text()
    assert (result["stopped"], result["verdict"], result["submit"]) == (
        "nothing more to gain",
        "better",
        "found",
    )
    assert result["held_out"]["found"]["auc"] > 0.8 > result["held_out"]["start"]["auc"]
    for wanted in ("curve: x", "cross: [a, b]", "code_3"):
        assert any(wanted in line and "gain" in line.partition("#")[2] for line in text.splitlines()), text
    assert "split(code, '/', 2)" in text and "noise" not in text and len(text.splitlines()) < 35
    run = cli("run", "found.yaml")
    assert "optimistic" in run.out
    assert float(run.out.split("AUC ")[1][:6]) == approx(result["held_out"]["found"]["auc"], abs=0.04)
    monkeypatch.setattr(parallel, "cores", lambda: 1)
    assert cli(*SEARCH).json["held_out"] == result["held_out"] and Path("found.yaml").read_text() == text


def test_the_reserved_rows_play_no_part_in_the_choice():
    rows = planted(1900)
    first = pipeline.search(start_from(rows, ["x"])).summary
    reserved = reserve_a_fifth(Outcomes(rows.y.to_numpy(int), Binomial()))[1]
    rows.loc[reserved, "x"] = np.random.default_rng(1).permutation(rows.x[reserved])
    second = pipeline.search(start_from(rows, ["x"])).summary
    assert second["gains"] == first["gains"]
    assert second["held_out"]["found"]["auc"] < first["held_out"]["found"]["auc"] - 0.1


def test_on_random_labels_it_reports_chance_and_says_that_it_did_no_better(cli):
    random = np.random.default_rng(0)
    noise = {f"n{at}": random.normal(size=2000) for at in range(8)}
    noise |= {f"c{at}": random.integers(4 + 20 * at, size=2000) for at in range(4)}
    start_from(noise | {"y": random.integers(2, size=2000)})
    found = cli(*SEARCH).json["held_out"]["found"]
    assert found["auc"] == approx(0.5, abs=0.07) and found["log_loss"] > 0.685
    words = " ".join(cli(*SEARCH[:-1]).out.split())
    assert "no better than its start" in words and "95% interval" in words and " submit " in words


def test_on_random_labels_beating_an_overfitted_start_is_not_called_better(cli):
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(400, 60))).add_prefix("x")
    start_from(noise.assign(y=random.integers(3, size=400)), metric="log_loss")
    result = cli(*SEARCH).json
    assert result["difference"]["log_loss"]["high"] < 0 and result["verdict"] == "within noise"
    assert "no better than no features at all" in " ".join(cli(*SEARCH[:-1]).out.split())


def test_a_result_that_is_worse_on_the_reserved_rows_sends_you_back_to_the_start():
    rows = planted(1500)
    reserved = reserve_a_fifth(Outcomes(rows.y.to_numpy(int), Binomial()))[1]
    rows.loc[reserved, "a"] = rows.a[reserved].map({"p": "q", "q": "p"})
    summary = pipeline.search(start_from(rows[["a", "b", "y"]], metric="log_loss")).summary
    assert (summary["verdict"], summary["submit"]) == ("worse", "start")
    assert summary["difference"]["log_loss"]["low"] > 0


def test_among_many_useless_columns_it_finds_a_pair_that_tells_nothing_alone():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 40)).round(2)
    y = 2 * X[:, 30] * X[:, 35] + random.logistic(size=2000) > 0
    found = pipeline.search(start_from(pd.DataFrame(X).add_prefix("x").assign(y=y)))
    assert found.summary["held_out"]["found"]["auc"] > 0.72
    assert found["features"][0] == {"surface": ["x30", "x35"]} and len(found["features"]) < 5


@pytest.mark.parametrize("metric", ["rmse", "log_loss"])
def test_it_finds_a_ratio_and_a_cut_for_amounts_and_for_many_classes(metric):
    random = np.random.default_rng(0)
    debt, income = np.exp(random.normal(size=(2, 3000))).round(3) + 0.01
    age = random.integers(18, 90, 3000)
    amount = 2 * np.cos(3 * np.log(debt / income)) + 3 * (age > 64) + random.normal(size=3000)
    y = amount if metric == "rmse" else np.digitize(amount, [0, 2])
    found = pipeline.search(start_from({"debt": debt, "income": income, "age": age, "y": y}, metric=metric))
    assert "debt / income" in found.text and "age > 64" in found.text and found.summary["verdict"] == "better"
    assert validated(found) == approx(found.summary["held_out"]["found"][metric], rel=0.1)


def households(count=3000):
    """Women share their household's fate, and men do not."""
    random = np.random.default_rng(0)
    house, sex = random.integers(count // 5, size=count), random.choice(["f", "m"], count)
    logits = 3 * random.normal(size=count)[house] * (sex == "f")
    names = [f"House{number}, Given{at}" for at, number in enumerate(house)]
    return pd.DataFrame({"name": names, "sex": sex, "y": logits + random.logistic(size=count) > 0})


def test_it_finds_relatives_who_share_a_fate_only_within_a_subgroup():
    found = pipeline.search(start_from(households(), ["sex"]))
    assert "split(name, ',', 0)" in found.text and found.summary["held_out"]["found"]["auc"] > 0.62
    assert "rate" in str(found["features"][0]) and "sex" in str(found["features"][0])


def test_relatives_that_always_share_a_fold_get_no_rate():
    rows = households().assign(house=lambda rows: rows.name.str.split(",").str[0])
    found = pipeline.search(start_from(rows, ["sex"]), {"validation.group": "house"})
    assert "target_rate" not in found.text


def test_it_reads_dates_and_numbers_that_act_as_categories():
    random = np.random.default_rng(0)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(900, size=3000), "D")
    shop = random.integers(60, size=3000)
    y = 3 * (days.day_of_week == 2) + random.normal(size=60)[shop] + random.normal(size=3000)
    found = pipeline.search(
        start_from({"day": days.strftime("%d/%m/%Y"), "shop": shop, "y": y}, ["shop"], "rmse")
    )
    assert "weekday(" in found.text and {"onehot": "shop"} in found["features"]
    assert found.summary["held_out"]["found"]["rmse"] < 1.1


def test_nothing_new_is_built_on_a_skipped_column_or_what_is_made_from_it():
    config = start_from(planted(), ["x", "a", "b"], prepare=[{"derive": {"twice": "2 * x"}}])
    found = pipeline.search(config, skip=["X", "code"])
    assert sorted(map(str, found["features"]))[-1] == "{'cross': ['a', 'b']}"
    assert not any(word in str(found["features"]) for word in ("curve", "twice", "code", "over"))


def test_a_column_that_is_the_target_in_disguise_is_left_out_and_named(cli):
    rows = planted(1000)
    start_from(rows.assign(refund=np.where(rows.y, rows.noise.abs() + 1, 0), copy=~rows.y), ["x", "copy"])
    result = cli(*SEARCH)
    assert set(result.json["left_out"]) == {"refund", "copy"} and "Left out refund" in result.err
    assert result.json["held_out"]["found"]["auc"] < 0.9 and result.json["submit"] == "found"
    assert not {"refund", "copy"} & set(read_config("found.yaml").config.columns)


def test_a_part_of_a_code_that_is_the_target_is_left_out_too():
    rows = planted(1000)
    found = pipeline.search(start_from(rows.assign(code=rows.code + "/" + rows.y.astype(str)), ["x"]))
    assert list(found.summary["left_out"]) == ["code_4"] and found.summary["held_out"]["found"]["auc"] < 0.9


def test_a_number_column_with_a_stray_word_still_gives_a_config_that_runs():
    rows = planted(1000)[["x", "y"]]
    rooms = np.where(rows.y ^ (np.arange(1000) % 5 == 0), "3", "1").astype(object)
    rooms[7] = "many"
    found = pipeline.search(start_from(rows.assign(rooms=rooms), ["x"]))
    assert "rooms" in str(found["features"]) and validated(found) > 0.8


def test_an_amount_that_is_a_line_stays_as_well_predicted():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 1000))
    summary = pipeline.search(start_from({"x": x, "z": z, "y": x + z + 0.02 * noise}, metric="rmse")).summary
    assert summary["held_out"]["found"]["rmse"] < 1.02 * summary["held_out"]["start"]["rmse"]


def test_among_too_many_numbers_to_curve_them_all_it_curves_the_one_that_bends():
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 250)).round(2)
    found = pipeline.search(
        start_from(
            pd.DataFrame(X).add_prefix("x").assign(y=3 * abs(X[:, 7]) + random.logistic(size=1000) > 2.4)
        )
    )
    assert (
        "x7" in str(found["features"][0])
        and "curve" in str(found["features"][0])
        and len(found["features"]) < 250 / 5
    )


def test_it_copes_with_huge_numbers_and_a_start_that_has_no_bias():
    rows = planted(300).assign(huge=lambda rows: 1e60 * rows.noise[::-1].to_numpy())
    config = start_from(
        rows, ["x", "noise", "huge"], model={"bias": False, "solver": "gradient_descent", "steps": 5}
    )
    assert pipeline.search(config).summary["stopped"] == "nothing more to gain"


def test_a_cross_takes_the_place_of_one_that_it_contains():
    random = np.random.default_rng(0)
    a, b, c = random.choice(["p", "q"], (3, 3000))
    y = 2 * (a == b) + 2 * ((a == b) & (c == "p")) + random.normal(size=3000)
    found = pipeline.search(start_from({"a": a, "b": b, "c": c, "y": y}, metric="rmse"))
    assert [line for line in found["features"] if "cross" in line] == [{"cross": ["a", "b", "c"]}]


def test_it_takes_frames():
    rows = planted(1000)
    found = pipeline.search(pipeline.init(rows, target="y"), train=rows, out="found.yaml")
    assert Path("found.yaml").read_text() == found.text and validated(found) > 0.7


def test_it_stops_at_its_deadline(cli):
    start_from(planted(), ["x"])
    result = cli(*SEARCH, "--minutes", 0).json
    assert (result["stopped"], result["submit"]) == ("out of time", "start") and cli(
        "run", "found.yaml"
    ).status == 0


def test_it_starts_no_work_that_would_end_after_the_deadline(monkeypatch):
    """On a clock where a fit takes a second, a turn's tests three, and each scoring one."""
    now = [0.0]
    monkeypatch.setattr(greedy.time, "monotonic", lambda: now[0])

    def slow_down(module, name, seconds):
        work = getattr(module, name)

        def slow(*arguments):
            now[0] += seconds
            return work(*arguments)

        monkeypatch.setattr(module, name, slow)

    slow_down(greedy, "fit_current", 1)
    slow_down(greedy, "propose", 3)
    slow_down(search, "predict_fold", 1)
    summary = pipeline.search(start_from(planted(600), ["x"]), minutes=13 / 60).summary
    assert summary["stopped"] == "out of time" and summary["gains"] and summary["seconds"] == now[0] <= 13


@pytest.mark.parametrize("place", ["Columns", "Pool", "found_config", "prepare_study"])
def test_an_interruption_at_any_stage_leaves_a_config_that_runs(place, cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    start_from(planted(300), ["x"])
    monkeypatch.setattr(search, place, interrupt)
    assert cli(*SEARCH[:-1]).status == 0 and cli("run", "found.yaml").status == 0


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
def test_ctrl_c_keeps_the_best_so_far(cli):
    start_from(planted(40_000), ["x"])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-m", "pipeline", *SEARCH],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as running:
        next(line for line in running.stderr if line.startswith("gain"))
        os.killpg(running.pid, signal.SIGINT)
        try:
            out, err = running.communicate(timeout=30)
        finally:
            running.kill()
    assert running.returncode == 0 and "Traceback" not in err
    assert json.loads(out)["stopped"] == "interrupted" and "# gain" in Path("found.yaml").read_text()
    assert cli("run", "found.yaml").status == 0
