"""What goes wrong on Windows, by simulation."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import edit, titanic

import pipeline
from pipeline.config.source import read_config

BEST = "configs/titanic-best.yaml"


def test_a_submission_that_is_open_in_excel_is_named_as_that(monkeypatch):
    before = Path(pipeline.run(titanic()).record.submission).read_bytes()

    def locked(self, target):
        error = PermissionError(13, "Access is denied")
        error.winerror = 5
        raise error

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(
        pipeline.PipelineError, match=r"submission\.csv.*open in another program, such as Excel"
    ):
        pipeline.run(titanic(["Fare"]))
    assert Path("submissions/submission.csv").read_bytes() == before and not [*Path().glob("*/.*.part")]


def test_a_config_printed_into_a_file_survives_a_cp1252_console():
    edit(BEST, "'boy'", "'ch\u0142opiec\u00a0\u00e9'")
    run = pipeline.run(BEST, "validation.folds=0")
    with open("again.yaml", "wb") as file:
        command = [sys.executable, "-m", "pipeline", "config", "latest"]
        subprocess.run(command, stdout=file, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True)
    assert read_config("again.yaml").config == run.config
