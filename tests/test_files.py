"""Tables as people save them give the same model, or a message that names the cause."""

import csv
import gzip
import io
import os
import unicodedata
import zipfile
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, TEST, TRAIN, config_for, edit, save, titanic, weights

import pipeline
from pipeline import InputError
from pipeline.data.encoding import decode

FEATURES = ["Pclass", "Sex", "Age", "Fare", "Embarked", "Letters"]
STEPS = [{"derive": {"Letters": "length(Name)"}}]


def clean(path):
    rows = pd.read_csv(ROOT / path, dtype=str, keep_default_na=False)
    return rows.assign(Embarked=rows.Embarked.replace("S", "S\u00f6uthampton"))


def text(rows, **options):
    return rows.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def cells(rows, columns, change):
    return rows.assign(**{name: rows[name].map(change) for name in columns})


def sometimes(rows, name, change):
    return rows.assign(
        **{name: [change(value) if at % 40 == 3 else value for at, value in enumerate(rows[name])]}
    )


def commas(rows):
    return cells(rows, ["Age", "Fare"], lambda value: value.replace(".", ","))


def typed(rows):
    return pd.read_csv(io.StringIO(text(rows)))


def zipped(rows):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/table.csv", text(rows))
        archive.writestr("__MACOSX/._table.csv", "junk")
    return packed.getvalue()


def workbook(rows):
    packed = io.BytesIO()
    with pd.ExcelWriter(packed) as book:
        pd.DataFrame({"About": ["Passengers"]}).to_excel(book, sheet_name="Notes")
        typed(rows).to_excel(book, index=False, startrow=2, startcol=1)
    return packed.getvalue()


def from_r(rows):
    def cell(name, value):
        return (
            "NA"
            if not value
            else '"' + value.replace('"', '""') + '"'
            if name in ("Name", "Sex", "Ticket", "Cabin", "Embarked")
            else value
        )

    lines = [",".join([f'"{at + 1}"', *map(cell, rows, row)]) for at, row in enumerate(rows.to_numpy())]
    return "\n".join([",".join(f'"{name}"' for name in ["", *rows]), *lines])


FORMS = {
    "semicolons.csv": lambda rows: text(rows, sep=";"),
    "tabs.tsv": lambda rows: text(rows, sep="\t"),
    "bars.txt": lambda rows: text(rows, sep="|"),
    "decimal commas.csv": lambda rows: text(commas(rows), sep=";"),
    "quoted decimal commas.csv": lambda rows: text(commas(rows)),
    "sep line.csv": lambda rows: "sep=;\n" + text(rows, sep=";"),
    "bom.csv": lambda rows: text(rows).encode("utf-8-sig"),
    "utf-16.csv": lambda rows: text(rows, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "cp1252.csv": lambda rows: text(rows).encode("cp1252"),
    "crlf.csv": lambda rows: text(rows, lineterminator="\r\n"),
    "cr.csv": lambda rows: text(rows, lineterminator="\r"),
    "title.csv": lambda rows: "Titanic passengers\nExported 1 May, by the office\n\n" + text(rows),
    "padded title.csv": lambda rows: "Titanic" + "," * (rows.shape[1] - 1) + "\n" + text(rows),
    "blank rows.csv": lambda rows: text(rows).replace("\n", "\n\n  \n", 9) + "\n\n",
    "bare separators.csv": lambda rows: text(rows).replace("\n", "\n,,,\n", 3) + "," * (rows.shape[1] - 1),
    "trailing separator.csv": lambda rows: text(rows).replace("\n", ",\n"),
    "trailing separator below the header.csv": lambda rows: (
        text(rows).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "from r.csv": from_r,
    "all quoted.csv": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "upper-case headers.csv": lambda rows: text(rows.rename(columns=lambda name: f" {name.upper()} ")),
    "reordered and added.csv": lambda rows: text(rows[rows.columns[::-1]].assign(Remark="about 30")),
    "stray case.csv": lambda rows: text(sometimes(rows, "Sex", str.title)),
    "stray spaces.csv": lambda rows: text(sometimes(rows, "Sex", " {} ".format)),
    "decomposed.csv": lambda rows: text(
        sometimes(rows, "Embarked", lambda value: unicodedata.normalize("NFD", value))
    ),
    "floats.csv": lambda rows: text(cells(rows, {"Pclass", "Survived"} & set(rows), "{}.0".format)),
    "exponents.csv": lambda rows: text(cells(rows, ["Age"], lambda value: value and f"{float(value):e}")),
    **{
        f"missing {at}.csv": lambda rows, word=word: text(cells(rows, ["Age"], lambda value: value or word))
        for at, word in enumerate(["NA", "?", "n/a", " "])
    },
    "packed.csv.gz": lambda rows: gzip.compress(text(rows).encode()),
    "packed.zip": zipped,
    "table.parquet": lambda rows: typed(rows).to_parquet(),
    "indexed.parquet": lambda rows: typed(rows).set_index("PassengerId").to_parquet(),
    "book.xlsx": workbook,
    "\u0442\u0438\u0442\u0430\u043d\u0438\u043a \u8239.csv": text,
}


def run_on(name, form):
    files = {
        role: save(f"{role} {name}", form(clean(path))) for role, path in (("train", TRAIN), ("test", TEST))
    }
    return pipeline.run(titanic(FEATURES, files, prepare=STEPS))


@cache
def from_the_clean_file():
    run = run_on("clean.csv", text)
    submission = (run.folder / "submission.csv").read_bytes()
    return run, weights(run), submission, run.predict("test clean.csv", probabilities=True)


@pytest.mark.parametrize("name", FORMS)
def test_the_same_model_as_from_the_clean_file(name):
    (expected, its_weights, submission, predicted), found = from_the_clean_file(), run_on(name, FORMS[name])
    assert weights(found) == its_weights and (found.folder / "submission.csv").read_bytes() == submission
    assert expected.predict(f"test {name}", probabilities=True).equals(predicted)


def test_an_ascii_locale(process):
    save("\u00e5.csv", text(clean(TRAIN)))
    Path("c.yaml").write_text(
        "# \u2603\ndata: {train: \u00e5.csv, target: Survived}\nfeatures: [Embarked]", encoding="utf-8"
    )
    for coercion in ("0", "1"):
        result = process(
            "run",
            "c.yaml",
            env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": coercion, "PYTHONCOERCECLOCALE": "0"},
        )
        assert result.status == 0 and "uthampton" in result.out, result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "words",
    [
        "\u00e5",
        "# \u20ac \u2020\u2021 \u00e5",
        "\u00ab\u00a0\u00e9t\u00e9\u00a0\u00bb\n" * 50,
        "x" * 11_000_000 + "\u00f1",
    ],
    ids=range(4),
)
def test_rare_letters_do_not_confuse_the_decoder(words, encoding):
    assert decode(words.encode(encoding), "file") == words


def levels(values):
    return set(weights(pipeline.run(config_for({"c": values * 10, "y": [0, 1] * 5 * len(values)})))) - {
        "bias"
    }


def test_codes_that_differ_by_case_stay_apart():
    assert levels(["aB", "Ab", "ab"]) == {"c=aB", "c=Ab", "c=ab"}
    assert levels(["a", "A"]) == {"c=a", "c=A"}


def test_text_that_may_be_a_category_is_never_made_missing():
    assert levels(["NA", "EU", "None", "?"]) == {"c=NA", "c=EU", "c=None", "c=?"}


def test_a_column_has_one_type_in_train_test_and_saved_model():
    config = config_for({"zip": ["01", "1", "A7"] * 10, "y": [0, 1, 1] * 10}, test={"zip": ["01", "1"]})
    run = pipeline.run(config)
    assert list(run.submission.y) == [0, 1] and list(pipeline.load().predict("test.csv").y) == [0, 1]
    told = config_for({"zip": ["01", "1"] * 10, "y": [0, 1] * 10}, data={"types": {"zip": "text"}})
    assert set(weights(pipeline.run(told))) == {"zip=01", "zip=1", "bias"}


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (
            TRAIN,
            "female,26,",
            "female,about 30,",
            'train.csv, row 4, column "Age": "about 30" is not a number',
        ),
        (TEST, "male,34.5,", "male,about 30,", 'test.csv, row 2, column "Age": "about 30" is not a number'),
        (TRAIN, "\n3,1,3,", "\n3,1,third,", 'row 4, column "Pclass": "third" is not a number'),
        (TRAIN, "female,26,", "female,inf,", 'row 4, column "Age": "inf" is infinite'),
        (TRAIN, "\n1,0,3,", "\nid,0/1,class,,,years,,,,GBP,,\n1,0,3,", r"row 2, column \S+ \S+ is"),
        (
            TRAIN,
            "370376,7.75,,Q",
            "370376,7.75,,Q\nTotal,342,2057,,,21205,466,340,,28693,,",
            'row 893, column "PassengerId": "Total" begins a row of totals',
        ),
        (TRAIN, "female,26,", "female,26,1,", "row 4: .* has 13 cells, but there are 12 columns"),
        (TRAIN, "female,26,", "26,", "row 4: .* has 11 cells"),
        (TRAIN, "SibSp", "Age", 'row 1: columns 6, 7 are all named "Age"'),
        (TEST, "\n893,", "\n892,", 'row 3, column "PassengerId": "892" is the id of row 2 too'),
        (TRAIN, "\n3,1,3,", "\n3,l,3,", 'row 4, column "Survived": "l" is a label that no other row has'),
    ],
)
def test_a_doubtful_cell_is_named(path, old, new, message):
    edit(path, old, new)
    with pytest.raises(InputError, match=message):
        pipeline.run(titanic())
    assert not Path("runs").exists() and not Path("submissions").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "x,y\n", "a header but no rows"),
        ("t.csv", lambda: workbook(clean(TEST)), "is an Excel workbook"),
        ("t.csv", "<!DOCTYPE html>\n<html><body>Sign in</body></html>", "is a web page"),
        ("t.csv", "1,2\n3,4\n", "name its columns in data.columns"),
        ("t.csv", 'x,y\n"1,234",0\n"5,678",1\n', "decimal mark or a mark between thousands"),
        ("t.csv", 'x,y,note\n1,0,"open\n2,1,a\n3,0,b\n4,1,c\n', "runs on over the next rows"),
        ("t.csv.gz", gzip.compress(b"x,y\n1,0\n2,1")[:-9], "cannot be unpacked"),
        ("t.parquet", b"PAR1 broken", "damaged Parquet"),
        ("t.xlsx", "x,y\n1,0\n", "not a workbook"),
    ],
    ids=range(10),
)
def test_a_file_that_is_no_table_is_named(name, content, message):
    save(name, content() if callable(content) else content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        pipeline.run({"data": {"train": name, "target": "y"}, "features": ["x"]})


@pytest.mark.parametrize(
    ("file", "rows"),
    [("seaborn_titanic.csv", 891), ("semicolon_yes_no.csv", None), ("stanford_cs109.csv", 887)],
)
def test_titanic_as_others_saved_it(shared, file, rows, cli):
    path = shared / "titanic-as-saved" / file
    run = pipeline.run({"data": {"train": path, "target": "Survived"}, "features": ["Sex", "Age"]})
    assert run.record.rows == (rows or len(path.read_bytes().splitlines()) - 1)
    assert run.validation["mean"] == pytest.approx(0.786, abs=0.003)
    assert cli("init", "--train", path, "--target", "survived", "--out", "c.yaml").status == 0
    assert 0.77 < cli("run", "c.yaml", "--json").json["validation"]["mean"] < 0.86


def test_adult_loads_as_it_is(shared):
    names = [
        "age",
        "workclass",
        "fnlwgt",
        "education",
        "years",
        "marital",
        "occupation",
        "relationship",
        "race",
        "sex",
        "gain",
        "loss",
        "hours",
        "country",
        "income",
    ]
    files = {"train": shared / "adult/adult.data", "test": shared / "adult/adult.test"}
    config = {
        "data": files | {"columns": names, "target": "income"},
        "features": names[:-1],
        "validation": {"folds": 0},
    }
    run = pipeline.run(config)
    truth = pd.read_csv(files["test"], names=names, skiprows=1, skipinitialspace=True).income.str.rstrip(".")
    assert run.record.rows == 32_561 and (run.submission.income == truth).mean() > 0.85
    config["data"]["train"] = files["test"]
    assert pipeline.run(config).record.rows == 16_281


def test_quoted_prose_may_hold_commas_and_line_breaks():
    Path("t.csv").write_text(
        'x,y,note\n1,0,"In 1960, 20,000 pages.\n\nToday, 185,000."\n2,1,a\n3,0,b\n4,1,c\n'
    )
    assert len(pipeline.prepare({"data": {"train": "t.csv", "target": "y"}, "features": ["x"]})) == 4
