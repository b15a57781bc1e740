"""The unmodified `kaggle` client against the stand-in on loopback. Its answers are made up."""

import importlib
import json
import multiprocessing
import os
import random
import shutil
import socket
import sys
import threading
from pathlib import Path

import pytest
from helpers import ROOT, TEST, TRAIN, edit
from kaggle_standin import StandIn, zipped

import pipeline
from pipeline import limits
from pipeline.competition import client, worker

BEST, TOKEN = "configs/titanic-best.yaml", "made-up-token-0123456789"


# The server's thread holds no lock that a forked worker needs.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def serve_uncaptured(connection):
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    worker.serve(connection)


@pytest.fixture(autouse=True)
def forked_worker(monkeypatch):
    """A fork has the client's libraries loaded, which saves half a second a command. Commands that run in a
    process of their own start the worker as users do."""
    if sys.platform == "linux":
        for library in ("bleach", "jupytext", "kagglesdk", "slugify", "tqdm"):
            importlib.import_module(library)
        monkeypatch.setattr(client, "PROCESSES", multiprocessing.get_context("fork"))
        monkeypatch.setattr(client, "serve", serve_uncaptured)


@pytest.fixture
def server(tmp_path, monkeypatch):
    answers = tmp_path / "answers.csv"
    answers.write_text("PassengerId,Survived\n" + "".join(f"{number},0\n" for number in range(892, 1310)))
    with StandIn(ROOT / "data/raw/titanic", answers) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        home = str(tmp_path / "home")
        variables = {
            "HOME": home,
            "USERPROFILE": home,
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
    edit(BEST, "folds: 10, repeats: 3", "folds: 2, repeats: 1")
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
    assert not any("leaked semaphore" in result.err for result in results)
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


@pytest.mark.parametrize("pattern", ["{name}.zip", "{stem}.zip"])
def test_download_finds_a_file_inside_its_own_zip(server, cli, pattern):
    shutil.rmtree("data")
    server.zip_each = pattern
    assert cli("download", BEST).status == 0
    assert Path(TRAIN).read_bytes() == (ROOT / TRAIN).read_bytes()
    assert sorted(os.listdir("data/raw/titanic")) == ["gender_submission.csv", "test.csv", "train.csv"]


def test_an_inner_zip_must_hold_the_file_and_keep_to_the_limit(server, cli, monkeypatch):
    server.zip_each, server.extra_members = "{name}.zip", {"train.csv.zip": zipped({"other.csv": b""})}
    assert "has no file train.csv." in cli("download", BEST).err
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    server.extra_members = {"train.csv.zip": zipped({"train.csv": bytes(100_001)})}
    assert "100,001, above the limit" in cli("download", BEST, "--force").err
    assert Path(TRAIN).read_bytes() == (ROOT / TRAIN).read_bytes()


def test_an_error_inside_a_200_is_not_taken_for_the_archive(server, cli):
    server.fail, server.error_in_200 = "403", "nested"
    assert "You must accept the rules" in cli("download", BEST).err


@pytest.mark.slow
def test_a_slow_download_goes_on_and_a_stalled_one_stops(server, cli, monkeypatch):
    monkeypatch.setattr(client, "START_UP", 2)
    server.extra_members = {"noise.bin": random.Random(0).randbytes(200_000)}
    server.download_seconds = 4  # more than the start-up and the timeout together
    assert cli("download", BEST, "--timeout", 1).status == 0
    server.fail = "stalled-download"
    assert "did not answer in 1 seconds" in cli("download", BEST, "--timeout", 1).err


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


def test_with_no_terminal_it_needs_yes(server, cli, run):
    result = cli("submit", BEST)
    assert result.status == 2 and "--yes" in result.err and "left today  10" in result.err
    assert not server.submissions


def test_it_asks_first(server, cli, run, monkeypatch):
    pty = pytest.importorskip("pty", exc_type=ImportError)
    for answer, count in ((b"n\n", 0), (b"y\n", 1)):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        with open(theirs) as terminal:
            monkeypatch.setattr(sys, "stdin", terminal)
            assert "Send it to titanic?" in cli("submit", BEST).err
        os.close(ours)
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
        ({"fail": "code-only"}, {}, ["only accepts Submissions from Notebooks"]),
        ({"total_limit": 0}, {}, ['total Submission allowance (0)." See https://']),
        ({"fail": "403", "error_in_200": "flat"}, {}, ["titanic/rules", "You must accept the rules"]),
        ({"fail": "403", "error_in_200": "nested"}, {}, ["titanic/rules", "You must accept the rules"]),
        ({"daily_limit": 0, "error_in_200": "flat"}, {}, ["allowance (0) today", "midnight UTC.\n"]),
        ({"daily_limit": 0, "error_in_200": "nested"}, {}, ["allowance (0) today", "midnight UTC.\n"]),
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
        "code only",
        "total limit",
        "rules in a flat 200",
        "rules in a nested 200",
        "limit in a flat 200",
        "limit in a nested 200",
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


def test_no_network(server, cli, run, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        result = cli("submit", BEST, "--yes")
    assert result.status == 1 and result.err.count("error:") == 1 and result.out == ""
    assert "Check the network" in result.err and TOKEN not in result.err
    assert not (run.folder / "submitted.json").exists()


def test_a_used_up_day_is_seen_before_anything_is_uploaded(server, cli, run):
    server.daily_limit, server.submissions = 1, [{"ref": 1, "description": "other", "status": "COMPLETE"}]
    result = cli("submit", BEST, "--yes")
    assert (
        result.status == 1 and "used up" in result.err and len(server.submissions) == 1 and not server.blobs
    )


def test_the_cap_on_the_whole_competition_is_not_called_daily(server, cli, run):
    server.total_limit = 1
    assert "1, and no more in the whole competition" in cli("submit", BEST, "--yes").err
    result = cli("submit", BEST, "--yes", "--force")
    assert result.status == 1 and "limit on total submissions" in result.err
    assert "Try again" not in result.err and len(server.blobs) == 1


@pytest.mark.parametrize("failure", ["403", "500"])
def test_a_failing_limits_call_does_not_block_a_submission(server, cli, run, failure):
    server.fail, server.fail_on = failure, "GetSubmissionLimits"
    result = cli("submit", BEST, "--yes", "--json")
    assert result.json["status"] == "complete" and "Kaggle's limits failed" in result.err


@pytest.mark.parametrize(("failure", "cause"), [("429", "limiting the rate"), ("lost-request", "network")])
def test_a_failure_while_polling_is_named_and_waited_out(server, cli, run, failure, cause):
    server.fail, server.fail_on = failure, "GetSubmission"
    result = cli("submit", BEST, "--yes", "--wait", 0)
    assert result.status == 1 and cause in result.err and "1 did arrive" in result.err
    server.fail_times = 1
    assert cli("submit", BEST, "--json").json["score"]
    assert server.fail_times == 0 and len(server.submissions) == 1


@pytest.mark.parametrize(
    ("name", "encoding", "cause"),
    [
        ("access_token", "utf-8-sig", "byte order mark"),
        ("access_token", "utf-16", "UTF-16"),
        ("access_token.txt", "utf-16-le", "UTF-16"),
        ("named-in-the-variable", "utf-16", "UTF-16"),
        ("kaggle.json", "utf-8-sig", "byte order mark"),
        ("kaggle.json", "utf-16", "UTF-16"),
    ],
)
def test_credentials_as_powershell_saves_them(server, cli, monkeypatch, name, encoding, cause):
    file = Path.home() / ".kaggle" / name
    file.parent.mkdir(parents=True)
    text = json.dumps({"username": "made-up", "key": TOKEN}) if name == "kaggle.json" else TOKEN
    monkeypatch.setenv("KAGGLE_API_TOKEN", str(file) if name == "named-in-the-variable" else "")
    file.write_bytes(f"{text}\r\n".encode(encoding))
    result = cli("download", BEST)
    assert result.status == 1 and f"{name} is saved as" in result.err and cause in result.err
    assert TOKEN not in result.err
    file.write_bytes(f"{text}\r\n".encode("ascii"))
    assert cli("download", BEST).status == 0


def test_credential_files_that_are_not_used_may_be_in_any_encoding(server, cli):
    (Path.home() / ".kaggle").mkdir(parents=True)
    for name in ("access_token", "kaggle.json"):
        (Path.home() / ".kaggle" / name).write_text("unused", encoding="utf-16")
    assert cli("download", BEST).status == 0


@pytest.mark.slow
def test_a_server_that_hangs(server, cli, run, monkeypatch):
    monkeypatch.setattr(client, "START_UP", 1)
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


def test_a_blend_is_submitted_like_any_run(server, cli):
    folds = {"validation.folds": 2, "validation.repeats": 1, "report": False}
    blend = pipeline.blend(pipeline.run(BEST, folds), pipeline.run(BEST, folds | {"model.l2": 5}))
    assert cli("submit", "latest", "--yes").status == 0
    assert list(server.blobs.values()) == [(blend.folder / "submission.csv").read_bytes()]
