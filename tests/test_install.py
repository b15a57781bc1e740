"""The Makefile's set-up, with an interpreter that is simulated and installs nothing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or not shutil.which("make"), reason="needs make and sh"
)

INTERPRETER = """#!/bin/sh
case "$1 $2" in
  "-m venv") mkdir -p .venv/bin && cp "$0" .venv/bin/python; exit {venv_status};;
  -m*) echo "ran $2";;
  *) exec "{real}" -c "import sys; sys.version_info = {version}; $2";;
esac
"""


def make_run(version, venv_status=0):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, name)
    python = Path("simulated-python")
    python.write_text(INTERPRETER.format(real=sys.executable, version=version, venv_status=venv_status))
    python.chmod(0o755)
    return subprocess.run(["make", "run", f"PYTHON=./{python}"], capture_output=True, text=True)


def test_an_old_python_is_named_and_leaves_nothing_behind():
    result = make_run((3, 9, 6))
    assert result.returncode and "needs Python 3.11 or later, and ./simulated-python is 3.9" in result.stderr
    assert not Path(".venv").exists()
    assert "ran pipeline" in make_run((3, 11, 0)).stdout


def test_a_half_made_environment_is_made_again():
    assert make_run((3, 11, 0), venv_status=1).returncode
    result = make_run((3, 11, 0))
    assert "-m venv .venv" in result.stdout and "ran pipeline" in result.stdout


def test_an_existing_environment_of_an_old_python_is_named():
    make_run((3, 9, 6))
    subprocess.run(["./simulated-python", "-m", "venv"], check=True)
    assert "is 3.9. Delete .venv" in make_run((3, 11, 0)).stderr
