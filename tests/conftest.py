import compileall
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import hypothesis
import pytest

import pipeline.cli

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ["PIPELINE_TEST_DATA"]).resolve() if os.environ.get("PIPELINE_TEST_DATA") else None

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_configure():
    """Where Python is told to write no bytecode, each command's process would compile the package again."""
    compileall.compile_dir(ROOT / "pipeline", quiet=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every test has a folder of its own, with the shipped configs and data, and cannot leave loopback."""
    work = tmp_path / "work"
    shutil.copytree(ROOT / "configs", work / "configs")
    for name in ("titanic", "admissions-simulated"):
        shutil.copytree(ROOT / "data/raw" / name, work / "data/raw" / name)
    monkeypatch.chdir(work)
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("KAGGLE"):
            monkeypatch.delenv(name)
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    return work


@pytest.fixture
def shared():
    if SHARED is None:
        pytest.skip("PIPELINE_TEST_DATA does not name the folder of real data")
    return SHARED


@pytest.fixture
def real(shared):
    """Put the real data where the configs look for it."""
    for name, file in (("admissions", "ex2data1.txt"), ("microchips", "ex2data2.txt")):
        Path("data/raw", name).mkdir()
        shutil.copy(shared / "admissions" / file, Path("data/raw", name))
    for name in ("spaceship-titanic", "house-prices", "disaster-tweets"):
        shutil.copytree(shared / name, f"data/raw/{name}")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run a command in this process."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["pipeline", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            pipeline.cli.main()
        return Result(stop.value.code or 0, *capfd.readouterr())

    return call


@pytest.fixture
def process():
    """Run a command in a process of its own, after some Python code if that is given."""

    def call(*arguments, before=None, timeout=60, **options):
        start = ["-c", f"{before}\nfrom pipeline.cli import main; main()"] if before else ["-m", "pipeline"]
        command = [sys.executable, *start, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=timeout, stdin=subprocess.DEVNULL, **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    return call
