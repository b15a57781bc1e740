"""Limits, and nothing lost when things go wrong."""

import gzip
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from forked import forked
from helpers import ROOT, TEST, TRAIN, edit, titanic
from hypothesis import given
from hypothesis import strategies as st

import pipeline
from pipeline import InputError, limits

BEST = "configs/titanic-best.yaml"
UNVALIDATED = "validation.folds=0"
CHANGED = ["run", BEST, "--set", "features=Pclass", "--set", UNVALIDATED]
CAPS = (
    "import resource as r; r.setrlimit(r.RLIMIT_DATA, (3 * 2**30,) * 2); r.setrlimit(r.RLIMIT_CPU, (15, 15))"
)
DATA = f"data: {{train: {TRAIN}, target: Survived}}\n"


needs_posix = pytest.mark.skipif(os.name == "nt", reason="needs resource limits and signals")


def visible():
    files = (path for folder in ("runs", "submissions") for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not any(part.startswith(".") for part in path.parts)}


def bomb(name):
    if name.endswith(".gz"):
        Path(name).write_bytes(gzip.compress(b"0" * 10**7) * 1000)
    else:
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("t.csv", b"0" * 110_000_000)
    return f"data: {{train: {name}, target: y}}\nfeatures: x"


def tall():
    Path("t.csv").write_text(
        "x,z,y\n" + "".join(f"{at % 997},{at % 991},{at % 2}\n" for at in range(200_000))
    )
    return (
        "data: {train: t.csv, target: y}\nfeatures: {cross: [{spline: {column: x, knots: 100}}, "
        "{spline: {column: z, knots: 100}}]}"
    )


BEYOND = {
    "config size": lambda: "#" * 2_000_000,
    "aliases": lambda: (
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    ),
    "an alias of itself": lambda: "features: &a [*a]",
    "nesting": lambda: "features: " + "[" * 50_000,
    "expression length": lambda: DATA + f"features: a\nprepare: [derive: {{a: {'1+' * 6000}1}}]",
    "expression depth": lambda: DATA + f"features: a\nprepare: [derive: {{a: {'1+' * 3000}1}}]",
    "powers": lambda: DATA + "features: a\nprepare: [derive: {a: 9**9**9**9}]",
    "repeated text": lambda: (
        DATA + "features: Name\nprepare:\n" + "- derive: {Name: 'concat(Name, Name)'}\n" * 60
    ),
    "degree": lambda: DATA + "features: {poly: {column: Age, degree: 1000000}}",
    "terms": lambda: (
        DATA
        + "features: {poly: {columns: [Age, Fare, SibSp, Parch, Pclass, PassengerId, Age, Age], degree: 12}}"
    ),
    "crossed terms": lambda: DATA + f"features: {{cross: [{'{spline: Age}, ' * 30}]}}",
    "dense matrix": tall,
    "gzip": lambda: bomb("t.csv.gz"),
    "zip": lambda: bomb("t.zip"),
}


REFUSALS = {
    "config size": "size in bytes is 2,000,000, above the limit of 800,000",
    "aliases": "above the limit of 100,000 values",
    "an alias of itself": "nests deeper than the limit of 20",
    "nesting": "nests deeper than the limit of 20",
    "expression length": "length is 12,001, above the limit of 10,000",
    "expression depth": "nests deeper than the limit of 100",
    "powers": "exponent is 387,420,489, above the limit of 100",
    "repeated text": "joined text is .*, above the limit of 10,000",
    "degree": "from 1 up to 12,",
    "terms": "number of terms is 125,969, above the limit of 20,000",
    "crossed terms": "number of terms in .*, above the limit of 20,000",
    "dense matrix": "rows times terms .*, above the limit of 1,000,000,000",
    "gzip": "unpacked size in bytes is .*, above the limit",
    "zip": "unpacked size in bytes is 110,000,000, above the limit of 100,000,000",
}


@needs_posix
@pytest.mark.slow
@pytest.mark.parametrize("name", BEYOND)
def test_past_a_limit_the_refusal_is_quick_and_small(name):
    Path("c.yaml").write_text(BEYOND[name]())
    status, err = forked("run", "c.yaml", before=CAPS)
    assert status == 2 and re.search(REFUSALS[name], err), err


DOCUMENTED = {
    "CONFIG_BYTES": "A config's length",
    "CONFIG_VALUES": "Its values",
    "CONFIG_DEPTH": "Its nesting |",
    "EXPRESSION_LENGTH": "An expression's length",
    "EXPRESSION_DEPTH": "Its nesting, where",
    "EXPONENT": "An exponent",
    "TEXT_LENGTH": "in a cell",
    "TEXT_BYTES": "in a column",
    "DEGREE": "A polynomial's degree",
    "KNOTS": "A spline's knots",
    "WAVES": "a curve or surface",
    "SURFACE_COLUMNS": "Columns in a surface",
    "NGRAM": "`ngrams` and `characters`",
    "BINS": "Bins",
    "CLASSES": "Classes",
    "FOLDS": "Folds",
    "REPEATS": "Repeats",
    "STEPS": "Steps of gradient descent",
    "NUMERIC_TERMS": "Numeric terms",
    "TERMS": "Weights in all",
    "DENSE_CELLS": "Rows times numeric terms",
    "UNPACKED_BYTES": "A file unpacked",
    "PACKING_RATIO": "against its packed size",
    "INFERENCE_TERMS": "Weights with standard errors",
}


def test_every_limit_is_in_its_own_row_of_the_docs():
    rows = [line for line in (ROOT / "docs/limits.md").read_text().splitlines() if line.startswith("|")]
    for name in filter(str.isupper, vars(limits)):
        (row,) = (row for row in rows if DOCUMENTED[name] in row)
        assert re.match(r" [\d,]*\d", row.split("|")[2])[0] == f" {getattr(limits, name):,}", name


# Runs `action` just before the process's nth change to the disk.
AT_CHANGE = """
import os, sys
count = 0
def hook(event, args):
    global count
    writes = event == "open" and "w" in str(args[1]) and "__pycache__" not in str(args[0])
    if (writes or event in ("os.rename", "os.mkdir")) and str(args[0]).startswith(("runs", "submissions")):
        count += 1
        if count == {number}:
            {action}
sys.addaudithook(hook)
"""
FAULTS = {
    "kill": ("os.kill(os.getpid(), 9)", -9),
    "full disk": ("raise OSError(28, 'No space left on device')", 1),
    "read-only": ("raise OSError(30, 'Read-only file system')", 1),
    "Ctrl-C": ("raise KeyboardInterrupt", 130),
}


@needs_posix
@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_any_point_leaves_only_whole_things(fault, cli):
    pipeline.run(BEST, UNVALIDATED)
    before, (action, status) = visible(), FAULTS[fault]
    for number in range(1, 30) if fault == "kill" else (3, 6, 10):
        found, err = forked(*CHANGED, before=AT_CHANGE.format(number=number, action=action))
        if found == 0:
            break
        assert found == status and (status != 1 or "cannot write" in err)
        assert before.items() <= visible().items()
        assert all(len(list(folder.iterdir())) == 6 for folder in Path("runs").glob("[!.]*"))
        assert not [*Path().glob("submissions/.*" if fault == "kill" else "*/.*.part")]
    assert number >= 10 and cli("runs", "--json").json["damaged"] == []


@needs_posix
def test_a_file_cut_short_by_the_system_is_never_seen(process):
    pipeline.run(BEST, UNVALIDATED)
    before = visible()
    result = process(*CHANGED, before="import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (1000, 1000))")
    assert result.status == 1 and "cannot write" in result.err and visible() == before


@pytest.mark.slow
def test_eight_runs_at_once(cli):
    command = [
        sys.executable,
        "-m",
        "pipeline",
        "run",
        BEST,
        "--json",
        "--set",
        "submission.output=probability",
        "--set",
        "validation.repeats=1",
        "--set",
    ]
    started = [
        subprocess.Popen([*command, f"model.l2={number + 1}"], stdout=subprocess.PIPE) for number in range(8)
    ]
    ids = {json.loads(each.communicate()[0])["run"] for each in started}
    assert len(ids) == 8 and {row["run"] for row in cli("runs", "--json").json["runs"]} == ids
    assert Path("submissions/titanic-best.csv").read_bytes() in {
        Path("runs", run, "submission.csv").read_bytes() for run in ids
    }


def test_an_output_never_overwrites_an_input(cli):
    run = pipeline.run(BEST, UNVALIDATED)
    os.link(TEST, "link.csv")
    before = {path: Path(path).read_bytes() for path in (TRAIN, TEST, BEST, run.folder / "model.json")}
    for command in (
        ["run", BEST, "--set", f"submission.path={TEST}"],
        ["run", BEST, "--set", "submission.path=link.csv"],
        ["predict", run.id, TEST, "--out", f"configs/../{TEST}"],
        ["predict", run.id, TEST, "--out", TRAIN],
        ["predict", run.id, TEST, "--out", run.folder / "model.json"],
        ["prepare", BEST, "--out", TRAIN],
        ["search", BEST, "--out", BEST, "--force"],
        ["init", "--train", TRAIN, "--target", "Survived", "--out", TRAIN, "--force"],
    ):
        result = cli(*command)
        assert result.status == 2 and "would be overwritten" in result.err, command
    assert before == {path: Path(path).read_bytes() for path in before}


@pytest.mark.parametrize(
    "path",
    [
        "numpy.py",
        "x.pth",
        "../out.csv",
        "outside/out.csv",
        "disguised.csv",
        "runs/a/submission.csv",
        "data/raw/other.csv",
    ],
)
def test_a_config_writes_only_a_csv_inside_the_folder(path, tmp_path):
    Path("outside").symlink_to(tmp_path)
    Path("disguised.csv").symlink_to("click.py")
    with pytest.raises(InputError, match="will not write"):
        pipeline.run(titanic(submission={"path": path}))
    assert not Path(path).exists()


def test_the_command_line_may_write_elsewhere(cli, tmp_path):
    assert cli("run", BEST, "--set", f"submission.path={tmp_path / 'out.txt'}").status == 0
    assert (tmp_path / "out.txt").exists()


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"format": 1}', None])
def test_a_damaged_run_is_named_and_breaks_nothing(damage, cli):
    good, bad = pipeline.run(BEST, UNVALIDATED), pipeline.run(BEST, UNVALIDATED)
    file = bad.folder / "run.json"
    file.unlink() if damage is None else file.write_text(damage)
    result = cli("runs")
    assert result.status == 0 and good.id in result.out and f"runs/{bad.id}/run.json is damaged" in result.err
    assert cli(*CHANGED).status == 0 and cli("compare", good.id, bad.id).status == 2


def test_an_expression_in_model_json_is_checked_again(cli):
    run = pipeline.run(BEST, UNVALIDATED)
    edit(run.folder / "model.json", "PartySize > 1 and", "open('planted.py', 'w') and")
    assert cli("predict", run.id, TEST, "--out", "p.csv").status == 2 and not Path("planted.py").exists()


@given(st.data())
def test_any_edit_of_model_json_gives_predictions_or_our_own_error(data):
    holder = stored = json.loads((ROOT / "tests/stored/format-1/titanic-best/model.json").read_text())
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (holder[key] and isinstance(holder[key], dict | list)) or data.draw(st.integers(0, 5)) == 3:
            break
        holder = holder[key]
    holder[key] = data.draw(st.sampled_from([None, [], {}, "x", -1, 1e308, [[]], [1], ["x"], {"text": []}]))
    Path("model.json").write_text(json.dumps(stored))
    try:
        chances = pipeline.load("model.json").predict(TEST, probabilities=True).iloc[:, -2:]
    except pipeline.PipelineError as error:
        causes = "model.json is damaged|from a later release|test.csv has no column|no finite prediction"
        assert re.search(causes, str(error))
    else:
        assert len(chances) == 418 and list(chances.sum(axis=1)) == pytest.approx([1] * 418)


@pytest.mark.parametrize("command", [["predict", "latest", TEST], ["prepare", BEST]])
def test_out_replaces_only_its_own_earlier_output(command, cli):
    pipeline.run(titanic())
    Path("data/raw/mine.csv").write_text("PassengerId,Survived\n892,1\n")
    result = cli(*command, "--out", "data/raw/mine.csv")
    assert result.status == 2 and "--force" in result.err and Path("data/raw/mine.csv").stat().st_size == 27
    assert cli(*command, "--out", "data/raw/mine.csv", "--force").status == 0
    assert cli(*command, "--out", "p.csv").status == cli(*command, "--out", "p.csv").status == 0
    edit("p.csv", "Survived", "Edited")
    assert cli(*command, "--out", "p.csv").status == 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", [["run", BEST, "--set", UNVALIDATED], ["schema"], ["--help"]])
def test_output_to_a_full_disk_gets_a_message(command):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "pipeline", *command], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1 and "Traceback" not in done.stderr and "Exception" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("error: No space left on device.")
