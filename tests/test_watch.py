"""`run --watch`."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from helpers import TRAIN, edit, titanic

from pipeline.cli import running
from pipeline.config import source


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_it_runs_on_every_save_outlives_a_fault_and_ends_cleanly():
    Path("c.yaml").write_text(str(titanic(["Sex"], validation={"folds": 5})))
    with subprocess.Popen(
        [sys.executable, "-m", "pipeline", "run", "c.yaml", "--watch", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as watching:
        deadline = threading.Timer(90, watching.kill)
        deadline.start()
        runs = map(json.loads, watching.stdout)
        try:
            first = next(runs)
            Path("draft").write_text(Path("c.yaml").read_text().replace("['Sex']", "[Sex, Pclass]"))
            Path("draft").replace("c.yaml")
            comparison = next(runs)["comparison"]
            assert (comparison["before"], comparison["verdict"]) == (first["run"], "better")
            # A save in place is two changes, the emptying and the writing, and so may be run twice.
            edit("c.yaml", "Pclass", "Pclas")
            assert any('no column "Pclas"' in line for line in watching.stderr)
            edit("c.yaml", "Pclas", "Fare")
            assert "+ Fare" in next(runs)["comparison"]["changes"]
            edit(TRAIN, "\n3,1,3,", "\n3,,3,")
            assert any(run["rows"] == 890 for run in runs)
            watching.send_signal(signal.SIGINT)
            _, err = watching.communicate()
        finally:
            deadline.cancel()
            watching.kill()
    assert watching.returncode == 0 and "Traceback" not in err


def test_a_config_read_in_the_middle_of_a_save_is_run_again_with_its_data_watched(cli, monkeypatch):
    Path("c.yaml").write_text("")
    read_config, wait, watched = source.read_config, running._wait_for_a_save, []

    def read_and_then_finish_the_save(*arguments):
        try:
            return read_config(*arguments)
        finally:
            Path("c.yaml").write_text(str(titanic(["Sex"])))

    def wait_once(versions, config):
        watched.append(set(versions))
        if len(watched) == 2:
            raise KeyboardInterrupt
        assert versions[config] != running._version(config)
        wait(versions, config)

    monkeypatch.setattr(source, "read_config", read_and_then_finish_the_save)
    monkeypatch.setattr(running, "_wait_for_a_save", wait_once)
    assert cli("run", "c.yaml", "--watch").status == 0
    assert watched[0] == {Path("c.yaml")} and Path(TRAIN) in watched[1]
