"""What the docs show is run."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT, TRAIN, edit
from test_kaggle import server  # noqa: F401

import pipeline

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, kinds):
    return re.findall(
        rf"^```({kinds})\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def follow(page, cli):
    """Make each diff's edits, run each command, and find each line shown below it, whole."""
    for kind, text in blocks(page, "console|diff"):
        if kind == "diff":
            for old, new in re.findall(r"^-(.*)\n((?:\+.*\n)+)", text, re.MULTILINE):
                edit(
                    "configs/titanic.yaml",
                    "\n" + old,
                    "\n" + re.sub(r"^\+", "", new.rstrip(), flags=re.MULTILINE),
                )
            continue
        for command, shown in re.findall(
            r"^\$ python -m pipeline (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE
        ):
            result = cli(*shlex.split(command))
            printed, shown = (
                re.sub(r"\b[0-9a-f]{7}\b", "ID", part) for part in (result.out + result.err, shown)
            )
            assert result.status == 0 and set(shown.splitlines()) <= set(printed.splitlines()), (
                command,
                printed,
            )


def test_the_tutorial(cli, server):  # noqa: F811
    follow("docs/tutorial.md", cli)
    assert len(server.submissions) == 1


def test_the_readme_shows_a_real_result(cli):
    assert blocks("README.md", "console")
    follow("README.md", cli)


def test_the_readmes_notebook_lines():
    exec(blocks("README.md", "python")[0][1], {})
    assert len(Path("submission.csv").read_text().splitlines()) == 419


def test_the_python_example():
    names = {}
    exec("".join(code for _, code in blocks("docs/python.md", "python")), names)
    assert names["run"].findings.l2 == 0.5


def test_the_features_example():
    Path("c.yaml").write_text(
        f"data: {{train: {TRAIN}, target: Survived}}\n" + blocks("docs/features.md", "yaml")[0][1]
    )
    assert pipeline.run("c.yaml").validation["mean"] > 0.8


def test_the_example_of_a_new_step(process):
    code = blocks("docs/architecture.md", "python")[0][1]
    found = process(
        "prepare",
        "configs/titanic.yaml",
        "--set",
        "prepare+={cap: {column: Fare, at: 0.5}}",
        "--json",
        before=code,
    ).json
    assert next(column["values"] for column in found["columns"] if column["name"] == "Fare") == [
        7.25,
        14.4542,
        7.925,
    ]


def test_the_example_of_a_new_metric(process):
    settings = ["--set", "validation={metric: brier, folds: 3, repeats: 1}", "--json"]
    code = blocks("docs/architecture.md", "python")[1][1]
    found = process("run", "configs/titanic-best.yaml", *settings, before=code).json["validation"]
    assert found["metric"] == "brier" and 0.1 < found["mean"] < 0.13


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_packages_import_only_from_those_above_them_in_the_architecture():
    rows = re.findall(
        r"^\| (`.*?`) \|", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    order = re.findall(r"`(\w+)/`", " ".join(rows))
    assert len(order) == len(list(ROOT.glob("pipeline/*/__init__.py")))
    for at, package in enumerate(order):
        code = "".join(
            path.read_text(encoding="utf-8") for path in (ROOT / "pipeline" / package).rglob("*.py")
        )
        # A Run has a method for each way to look at it, which imports what it needs when it is called.
        code = re.sub(r"(?s)\nclass Run:.*?def __repr__", "", code)
        assert not set(re.findall(r"from pipeline\.(\w+)", code)) & set(order[at + 1 :]), package
