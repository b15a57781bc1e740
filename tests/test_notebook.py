"""The example notebook, run in an empty folder."""

import nbformat
import pandas as pd
from helpers import ROOT, TEST
from nbclient import NotebookClient


def test_the_notebook_runs_and_writes_a_submission(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")  # the package is installed already
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    (empty := tmp_path / "empty").mkdir()
    notebook = nbformat.read(ROOT / "examples/titanic.ipynb", as_version=4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": empty}}).execute()
    shown = {
        cell.source: [output.get("data", {}) for output in cell.get("outputs", [])] for cell in notebook.cells
    }
    assert shown["pipeline.compare(first, second)"][0]["text/plain"].startswith("better, by ")
    assert "<iframe" in shown["second.report()"][0]["text/html"]
    submission = pd.read_csv(empty / "submission.csv")
    assert list(submission) == ["PassengerId", "Survived"] and set(submission.Survived) == {0, 1}
    assert submission.PassengerId.equals(pd.read_csv(TEST).PassengerId)
