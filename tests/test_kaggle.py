"""The unmodified `kaggle` client against the stand-in on loopback. Its answers are made up."""

import json
import os
import pty
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from helpers import ROOT, TEST, TRAIN, edit
from kaggle_standin import StandIn

import pipeline
from pipeline.competition import client

BEST, TOKEN = "configs/titanic-best.yaml", "made-up-token-0123456789"


@pytest.fixture
def server(tmp_path, monkeypatch):
    answers = tmp_path / "answers.csv"
    answers.write_text("PassengerId,Survived\n" + "".join(f"{number},0\n" for number in range(892, 1310)))
    with StandIn(ROOT / "data/raw/titanic", answers) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        home = str(tmp_path / "home")
        variables = {
            "HOME": home,
            "XDG_CONFIG_HOME": home,
            "KAGGLE_API_ENVIRONMENT": "LOCALHOST",
            "http_proxy": server.url,
            "KAGGLE_API_TOKEN": TOKEN,
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def run():
    return pipeline.run(BEST)


def test_download_run_submit_and_read_the_score(server, process):
    shutil.rmtree("data")
    assert f"python -m pipeline download {BEST}" in process("run", BEST).err
    noisy = {"env": os.environ | {"VERBOSE": "1"}}
    results = [
        process("download", BEST, **noisy),
        process("run", BEST),
        process("submit", BEST, "--yes", "-m", "hello", **noisy),
        process("runs"),
    ]
    assert [result.status for result in results] == [0] * 4
    assert Path(TRAIN).read_bytes() == (ROOT / TRAIN).read_bytes()
    assert sorted(os.listdir("data/raw/titanic")) == ["gender_submission.csv", "test.csv", "train.csv"]
    (sent,) = server.submissions
    score = f"{(pipeline.load().submission.Survived == 0).mean():.5f}"
    assert sent["publicScore"] == score and sent["description"].startswith("hello [run ")
    assert score in results[2].out and "accuracy 0.84" in results[2].out and score in results[3].out
    stored = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert TOKEN not in str(results) and TOKEN.encode() not in stored


def test_download_keeps_a_file_that_differs_unless_forced(server, cli):
    Path(TRAIN).write_text("mine")
    Path(TEST).unlink()
    result = cli("download", BEST)
    assert (
        result.status == 2
        and "--force" in result.err
        and Path(TRAIN).read_text() == "mine"
        and not Path(TEST).exists()
    )
    assert list(cli("download", BEST, "--force", "--json").json["files"].values()) == [
        "replaced",
        "written",
        "unchanged",
    ]


def test_download_unpacks_only_the_configs_files_and_never_half_of_one(server, cli, tmp_path):
    shutil.rmtree("data")
    server.fail = "cut-download"
    assert "arrived damaged" in cli("download", BEST).err and os.listdir("data/raw/titanic") == []
    server.fail, server.extra_members = (
        None,
        {"../../../../planted.py": b"", "../train.csv": b"", "planted.csv": b""},
    )
    assert cli("download", BEST).status == 0
    assert not list(tmp_path.rglob("planted*")) and Path(TRAIN).stat().st_size > 0


def test_submit_sends_the_runs_own_copy_and_refuses_after_a_change(server, cli, run):
    Path(run.record.submission).write_text("spoiled")
    edit(TRAIN, "female,26,", "female,27,")
    assert "train.csv has changed since run" in cli("submit", BEST, "--yes").err
    edit(BEST, "l2: 1", "l2: 2")
    assert "(model.l2: 1 -> 2)" in cli("submit", BEST, "--yes").err and not server.submissions
    assert cli("submit", run.id, "--yes").status == 0
    assert list(server.blobs.values()) == [(run.folder / "submission.csv").read_bytes()]


def test_a_file_that_does_not_match_the_sample_is_not_sent(server, cli, run):
    edit("data/raw/titanic/gender_submission.csv", "Survived", "Lived")
    assert "PassengerId, Lived" in cli("submit", run.id, "--yes").err and not server.submissions


def test_it_asks_first(server, process, run):
    result = process("submit", BEST)
    assert result.status == 2 and "--yes" in result.err and "left today  10" in result.err
    for answer, count in ((b"n\n", 0), (b"y\n", 1)):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        subprocess.run(
            [sys.executable, "-m", "pipeline", "submit", BEST], stdin=theirs, capture_output=True, timeout=60
        )
        assert len(server.submissions) == count


def test_the_same_bytes_are_sent_once_unless_forced(server, cli, run):
    score = cli("submit", BEST, "--yes", "--json").json["score"]
    pipeline.run(BEST, "validation.folds=3")
    assert cli("submit", "latest", "--yes", "--json").json["sent"] is False
    # With the local record gone, the tag is still found, three pages down Kaggle's list.
    shutil.rmtree("runs")
    pipeline.run(BEST)
    server.submissions += [{"ref": ref, "description": "other", "status": "ERROR"} for ref in range(2, 50)]
    assert cli("submit", BEST, "--yes", "--json").json["score"] == score and len(server.submissions) == 49
    assert cli("submit", BEST, "--yes", "--force", "--json").json["ref"] == len(server.submissions) == 50


def test_a_pending_score_is_collected_later(server, cli, run):
    server.pending_polls = 2
    assert cli("submit", BEST, "--yes", "--wait", 0, "--json").json["status"] == "pending"
    assert cli("submit", BEST, "--json").json["score"] and len(server.submissions) == 1


def test_a_lost_reply_is_resolved_by_the_tag(server, cli, run):
    server.fail = "lost-reply"
    assert (
        cli("submit", BEST, "--yes", "--json").json["status"] == "complete" and len(server.submissions) == 1
    )


@pytest.mark.parametrize(
    ("options", "variables", "messages"),
    [
        (
            {},
            {"KAGGLE_API_TOKEN": None},
            [
                "credentials are missing",
                "submission.csv at https://www.kaggle.com/competitions/titanic/submissions",
            ],
        ),
        ({"fail": "401"}, {}, ["were rejected", "Make a token"]),
        (
            {"fail": "401"},
            {"KAGGLE_API_TOKEN": None, "KAGGLE_USERNAME": "made-up", "KAGGLE_KEY": TOKEN},
            ["rejected your credentials"],
        ),
        ({"fail": "403"}, {}, ["titanic/rules", "mistyped", "You must accept the rules"]),
        ({"competition": "titanic-2"}, {}, ["titanic/rules", "mistyped"]),
        ({"daily_limit": 0}, {}, ["daily Submission allowance", "midnight UTC"]),
        ({"fail": "429", "fail_on": "CreateSubmission"}, {}, ["Wait a few minutes"]),
        ({"fail": "500", "fail_on": "CreateSubmission"}, {}, ["status 500", "not known to have arrived"]),
        ({"fail": "upload"}, {}, ["upload to Kaggle failed"]),
        ({"fail": "lost-request"}, {}, ["not known to have arrived"]),
        ({}, {"http_proxy": "http://127.0.0.1:9"}, ["Check the network"]),
    ],
    ids=[
        "no credentials",
        "bad token",
        "bad key",
        "rules",
        "mistyped",
        "limit",
        "rate",
        "500",
        "upload",
        "lost request",
        "no network",
    ],
)
def test_each_failure_gets_one_message_and_leaves_no_record(
    server, cli, run, monkeypatch, options, variables, messages
):
    vars(server).update(options)
    for name, value in variables.items():
        monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name)
    result = cli("submit", BEST, "--yes")
    assert result.status == 1 and result.err.count("error:") == 1 and result.out == ""
    assert all(message in result.err for message in messages) and TOKEN not in result.err, result.err
    assert not server.submissions and not (run.folder / "submitted.json").exists()


def test_a_used_up_day_is_seen_before_anything_is_uploaded(server, cli, run):
    server.daily_limit, server.submissions = 1, [{"ref": 1, "description": "other", "status": "COMPLETE"}]
    result = cli("submit", BEST, "--yes")
    assert (
        result.status == 1 and "used up" in result.err and len(server.submissions) == 1 and not server.blobs
    )


def test_a_server_that_hangs(server, cli, run, monkeypatch):
    monkeypatch.setattr(client, "START_UP", 2)
    server.fail = "hang"
    result = cli("submit", BEST, "--yes", "--timeout", 1)
    assert result.status == 1 and "did not answer in 1 seconds" in result.err
    assert not server.submissions and not (run.folder / "submitted.json").exists()


def test_a_scoring_error_is_reported_and_stored_with_no_score(server, cli, run):
    server.answers.write_text("PassengerId,Survived\n1,0\n")
    result = cli("submit", BEST, "--yes")
    assert result.status == 1 and "must have 1 rows" in result.err and len(server.submissions) == 1
    stored = json.loads((run.folder / "submitted.json").read_text())
    assert (stored["status"], stored["score"]) == ("error", None)
