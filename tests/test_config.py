"""Configs as people type them."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

import pipeline
from pipeline import InputError
from pipeline.config import reference
from pipeline.config.document import read_document
from pipeline.config.source import read_config
from pipeline.config.write import flow
from pipeline.options import as_written

CLEAN = """data:
  train: data/raw/titanic/train.csv
  target: Survived
prepare:
  - fill: {column: Age, with: 0}
features: [Age]
model:
  l2: 0.001
  bias: false
  scale: max_abs
"""
SHIPPED = sorted((ROOT / "configs").glob("*.yaml"))


def read(text, *settings):
    Path("c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_config("c.yaml", settings)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n  ", "\n\t"),
        CLEAN.replace("\n  bias", "\n\tbias"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace("  ", "\u00a0\u00a0"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("[Age]", "Age"),
        CLEAN.replace("  - fill", "  fill"),
        CLEAN.replace("column: Age", "columns: [Age]"),
        CLEAN.replace("model", "Model")
        .replace("l2", "L2")
        .replace("fill", "FILL")
        .replace("max_abs", "Max-Abs"),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", "'0.001'"),
        CLEAN.replace("false", "no"),
        CLEAN + "validation:\nexamples:\n",
        "---\n" + CLEAN,
    ],
    ids=range(16),
)
def test_the_same_config_however_it_is_typed(text):
    assert read(text).config == read(CLEAN).config


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("model:", "modle:", 'c.yaml:7: modle: no key "modle" here. Did you mean "model"?'),
        ("  bias", "  l2: 5\n  bias", 'c.yaml:9: "l2" is written twice, on line 8 and here. Keep one.'),
        (
            "  scale",
            "scale",
            'c.yaml:10: scale: no key "scale" here. It belongs under `model:`; move it there, indented.',
        ),
        (
            "  scale: max_abs",
            "  report: true",
            'c.yaml:10: model.report: no key "report" here. It belongs at the top level',
        ),
        (
            "Survived",
            "\u201cSurvived\u201d",
            "c.yaml:3: \u201cSurvived\u201d has curly quotes. Retype them as straight ones.",
        ),
        (
            "0.001",
            "0,001",
            'c.yaml:8: model.l2: expected a number from 0 or `auto`, but found "0,001". '
            "Write decimals with a point.",
        ),
        ("max_abs", "standrad", 'Did you mean "standard"?'),
        ("column: Age", "column: Agee", 'c.yaml:5: fill: no column "Agee". Did you mean "Age"?'),
        ("column: Age", "column:Age", "Put a space after the colon."),
        ("[Age]", "\n  - Age\n  - Fair", 'c.yaml:8: features: no column "Fair". Did you mean "Fare"?'),
        ("[Age]", "[Age, Age]", "c.yaml:6: features: Age is listed twice."),
        ("[Age]", "[Age", "c.yaml:6: cannot read"),
        ("[Age]", "[]", "c.yaml:6: features: this is empty."),
        ("[Age]", "[{spline: Name}]", 'c.yaml:6: features: "Name" is text'),
        ("- fill: {column: Age, with: 0}", "- onehot: Age", "It is a term: move it to the other list."),
        (
            "- fill: {column: Age, with: 0}",
            "- derive:\n      A: 1\n      B: Age +",
            "c.yaml:7: derive.B: cannot read the expression",
        ),
        ("  target: Survived\n", "", "c.yaml:1: data: target is missing here."),
        (
            "Survived",
            "Survivd",
            'c.yaml:3: data.target: data/raw/titanic/train.csv has no column "Survivd". '
            'Did you mean "Survived"?',
        ),
        ("train.csv", "trian.csv", "c.yaml:2: data.train: data/raw/titanic/trian.csv is missing."),
        ("Survived", "!!python/object/apply:os.system [echo]", "c.yaml:3: a config has no tags"),
    ],
)
def test_an_error_gives_file_line_problem_and_remedy(old, new, message, cli):
    Path("c.yaml").write_text(CLEAN.replace(old, new), encoding="utf-8")
    result = cli("run", "c.yaml")
    assert (result.status, result.out) == (2, "") and message in result.err


def test_all_errors_come_at_once():
    with pytest.raises(InputError) as caught:
        read(CLEAN.replace("0.001", "-1").replace("with:", "whith:") + "reprot: true")
    assert re.findall(r"c\.yaml:(\d+)", str(caught.value)) == ["5", "8", "11"]


def test_yes_and_no_are_text_keys_and_names_keep_their_spelling():
    config = read(
        CLEAN.replace("fill: {column: Age, with: 0}", "encode: {column: 1.10, values: {yes: 1, no: 0}}")
    ).config
    assert (config.prepare[0].columns, config.prepare[0].values) == (["1.10"], {"yes": 1, "no": 0})


def test_set():
    settings = [
        "model.L2=0.5",
        "features+=[Fare, {onehot: [Pclass, Parch]}]",
        "features-=age",
        "features-={onehot: Pclass}",
        "prepare.0.fill.with=median",
        "validation.seed=3",
    ]
    source = read(CLEAN, *settings)
    written = as_written(source.config)
    assert written["features"] == ["Fare", {"onehot": "Parch"}] and written["model"]["l2"] == 0.5
    assert written["prepare"] == [{"fill": {"column": "Age", "with": "median"}}] and written[
        "validation"
    ] == {"seed": 3}
    assert read(source.text).config == source.config


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("model.l3=1", 'no key "l3"'),
        ("features-=Agee", 'Did you mean "Age"'),
        ("features+=Fair", 'no column "Fair"'),
        ("l2", "KEY=VALUE"),
        ("prepare.7.x=1", "no entry"),
        ("modle.l2=1", 'no key "modle"'),
    ],
)
def test_a_bad_setting_is_blamed_on_itself(setting, message):
    read(CLEAN)
    with pytest.raises(InputError, match=f"^--set {re.escape(setting)}: .*{message}"):
        pipeline.run("c.yaml", [setting])


def test_a_key_that_the_solver_ignores_gets_a_note():
    run = pipeline.run("configs/titanic.yaml", ["model.solver=auto", "report=false"])
    assert run.converged and run.notes == ["solver: auto does not use steps, learning_rate, init, seed."]


def test_the_schema_and_the_reference_are_current():
    assert json.loads((ROOT / "configs/schema.json").read_text()) == reference.json_schema(), (
        "run make reference"
    )
    assert (ROOT / "docs/reference.md").read_text().strip() == reference.markdown().strip(), (
        "run make reference"
    )


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_the_schema_accepts_the_shipped_configs_and_spots_a_slip(path):
    data = YAML(typ="safe").load(path)
    jsonschema.validate(data, reference.json_schema())
    for slip in ({"modle": {}}, {"model": {"l2": -1}}, {"features": [{"splin": "x"}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(data | slip, reference.json_schema())


@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1))
def test_any_name_that_we_write_is_read_back(name):
    assert read_document(f"a: {flow({name: [name]})}", "c").data == {"a": {name: [name]}}


PIECES = [
    *"[]{}:,-#&*!|>'\"%@`?\t\n ",
    "\n  ",
    ": ",
    "null",
    "1e999",
    "-1",
    "<<",
    "&a ",
    "*a",
    "cross",
    "onehot",
    "features",
    "\0",
    "\x85",
    '"\\U99999999"',
    "---\n",
    "%YAML 9.9\n",
]


@settings(max_examples=400)
@given(
    st.sampled_from([CLEAN, SHIPPED[-2].read_text()]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES)), min_size=1, max_size=3),
)
def test_any_edit_gives_a_config_or_our_own_error(text, edits):
    for place, length, piece in edits:
        at = int(place * len(text))
        text = text[:at] + piece + text[at + length :]
    try:
        source = read(text)
    except InputError as error:
        assert str(error).startswith("c.yaml")
    else:
        assert read_config(as_written(source.config)).config == source.config


@pytest.mark.parametrize(
    ("expressions", "feature", "faults"),
    [
        (
            ["sin(Age)", "Age +"],
            "Fare",
            ['c.yaml:4: derive.a: no function "sin"', "c.yaml:5: derive.b: cannot read"],
        ),
        (
            ["Agee + 1", "a + Fair"],
            "Sexx",
            [
                'c.yaml:4: derive.a: no column "Agee"',
                'c.yaml:5: derive.b: no column "Fair"',
                "c.yaml:6: features",
            ],
        ),
        (["log(Name)", "Sex + 1"], "Fare", ["c.yaml:4: derive.a: ", "c.yaml:5: derive.b: "]),
        (["log(Name)", "a + 1"], "b", ["c.yaml:4: derive.a: "]),  # b's only fault is a's
        (
            ["log(Name)", "date(Ticket, '%Y')"],
            "Fare",
            ["c.yaml:4: derive.a: ", "c.yaml:5: derive.b: data/raw/titanic/train.csv, row 2,"],
        ),
    ],
)
def test_the_faults_of_expressions_come_at_once(expressions, feature, faults):
    Path("c.yaml").write_text(
        "data: {train: data/raw/titanic/train.csv, target: Survived}\nprepare:\n  - derive:\n"
        f"      a: {expressions[0]}\n      b: {expressions[1]}\nfeatures: [{feature}]"
    )
    with pytest.raises(InputError) as raised:
        pipeline.run("c.yaml")
    lines = str(raised.value).splitlines()
    assert [line[: len(fault)] for line, fault in zip(lines, faults, strict=True)] == faults
