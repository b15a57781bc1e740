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
        try:
            first = json.loads(watching.stdout.readline())
            Path("draft").write_text(Path("c.yaml").read_text().replace("['Sex']", "[Sex, Pclass]"))
            Path("draft").replace("c.yaml")
            second = json.loads(watching.stdout.readline())
            assert (second["comparison"]["before"], second["comparison"]["verdict"]) == (
                first["run"],
                "better",
            )
            edit("c.yaml", "Pclass", "Pclas")
            assert any('no column "Pclas"' in line for line in watching.stderr)
            edit("c.yaml", "Pclas", "Fare")
            assert "+ Fare" in json.loads(watching.stdout.readline())["comparison"]["changes"]
            edit(TRAIN, "\n3,1,3,", "\n3,,3,")
            assert json.loads(watching.stdout.readline())["rows"] == 890
            watching.send_signal(signal.SIGINT)
            out, err = watching.communicate()
        finally:
            deadline.cancel()
            watching.kill()
    assert (watching.returncode, out) == (0, "") and "Traceback" not in err
