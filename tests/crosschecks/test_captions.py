"""Every number and direction that the report gives for an effect, against `predict` on changed rows."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import TRAIN, config_for, titanic
from pages import agrees, figure, number, page_of, rows_of, text_of, within

import pipeline
from pipeline.arrays import choose_rows
from pipeline.data.frames import sheet_from_frame
from pipeline.inspection.probe import PROBE_ROWS
from pipeline.inspection.words import MOST_ROWS

N = r"[-+]?\d[\d,]*(?:\.\d+)?%?"
CIRRHOSIS = {
    "data": {"train": "data/raw/cirrhosis/train.csv", "id": "id", "target": "Status"},
    "features": [
        *("N_Days", "Age", "Edema", "Prothrombin", {"onehot": "Stage"}, "Sex"),
        {"cross": ["Drug", {"spline": "Bilirubin"}]},
    ],
}
SHARED = {
    "admissions": "admissions/ex2data1.txt",
    "microchips": "admissions/ex2data2.txt",
    "spaceship-titanic": "spaceship-titanic",
    "cirrhosis": "cirrhosis",
    "house-prices": "house-prices",
    "disaster-tweets": "disaster-tweets",
}
SHIPPED = sorted(path.stem for path in (Path(__file__).parents[2] / "configs").glob("*.yaml"))


def with_cabin_part(place):
    def change(rows, value):
        parts = rows.Cabin.fillna("//").str.split("/", expand=True)
        parts[place] = value or ""
        return rows.assign(Cabin=parts[0] + "/" + parts[1] + "/" + parts[2])

    return change


def with_role(rows, role):
    name = rows.Name.str.replace(r", [^.]+\.", ", Master." if role == "boy" else ", Mr.", regex=True)
    return rows.assign(Name=name, Sex="female" if role == "woman" else "male")


# How to give a made column a value by changing the raw row.
BY_HAND = {
    "Deck": with_cabin_part(0),
    "Number": with_cabin_part(1),
    "Side": with_cabin_part(2),
    "Role": with_role,
}


class Change(NamedTuple):
    column: str
    text: str  # its new value, as the page writes it
    after_the_steps: bool = False

    @property
    def value(self):
        return None if self.text == "missing" else re.sub(r"(?<=\d),(?=\d{3})", "", self.text)


class Asker:
    """Changes the training rows with pandas, and asks `predict`."""

    def __init__(self, run, most_rows=PROBE_ROWS):
        data = run.config.data
        rows = pd.read_csv(
            data.train, names=data.columns, keep_default_na=False, na_values=[""], dtype="string"
        )
        self.run, self.classes, self.all_rows = run, run.model.target.classes, rows[run.model.columns]
        self.rows = self.all_rows.iloc[choose_rows(len(rows), most_rows)].reset_index(drop=True)
        self.raw = run.model.schema.read(sheet_from_frame(self.rows)).table
        self.prepared = run.model.prepare(self.raw)

    def predict(self, *frames):
        """For each frame, (rows, classes). One call for all is far quicker."""
        predicted = self.run.predict(pd.concat(frames, ignore_index=True), probabilities=bool(self.classes))
        values = predicted.iloc[:, -max(len(self.classes), 1) :].to_numpy(float)
        return np.split(values, np.cumsum([len(frame) for frame in frames])[:-1])

    def after(self, changes):
        """The predictions after each change."""
        frames, found = {}, {}
        for change in dict.fromkeys(changes):
            column, value = change.column, change.value
            if column in self.rows and not change.after_the_steps:
                frames[change] = self.rows.assign(**{column: pd.Series(value, self.rows.index, "string")})
            elif column in BY_HAND:
                frames[change] = BY_HAND[column](self.rows, value)
            else:  # no raw row gives this one a chosen value, and only the terms read it
                values = pd.Series([{"True": True, "False": False}.get(value, value)] * len(self.rows))
                table = self.prepared.assign(**{column: values.astype(self.prepared[column].dtype)})
                found[change] = replace(self.run.model, steps=[]).expected(table).T
        return found | dict(zip(frames, self.predict(*frames.values()) if frames else [], strict=True))

    def where(self, column, band):
        values = (self.raw if column in self.raw else self.prepared)[column]
        if band == "missing":
            return values.isna().to_numpy()
        if found := re.fullmatch(rf"({N}) or less|over ({N})(?: to ({N}))?", band):
            low, high = found[2], found[1] or found[3]
            bounds = number(low)[0] if low else -np.inf, number(high)[0] if high else np.inf
            return values.between(*bounds, inclusive="right").to_numpy()
        return (values.astype(str).str.removesuffix(".0") == band).to_numpy()


class Claim(NamedTuple):
    text: str  # the mean prediction after the change
    change: Change
    label: str | None
    among: tuple[str, str] | None = None  # a column, and its band


def claims_of(card):
    """Each sentence must be of a known form, so that a new kind of claim cannot go untested."""
    column, caption = text_of(within("h3", card)[0]), text_of(within("figcaption", card)[0])
    name, first_label, ends = re.escape(column), None, None
    for sentence in re.split(r"(?<=\.) (?=The |That |It |With |Between )", caption):
        subject = re.match(r"The probability of \S+ = (\S+) |That of (\S+) |The predicted \S+ ", sentence)
        label = subject and (subject[1] or subject[2])
        first_label = first_label or label
        claim, said = sentence[subject.end() : -1] if subject else sentence[:-1], []
        if found := re.fullmatch(
            rf"(rises|falls) from ({N}) to ({N})(?: as {name} goes from ({N}) to ({N}))?", claim
        ):
            ends = (found[4], found[5]) if found[4] else ends
            assert (number(found[3]) > number(found[2])) == (found[1] == "rises"), sentence
            said = zip((found[2], found[3]), ends, strict=True)
        elif found := re.fullmatch(
            rf"is highest for (?:{name} = )?(.+) \(({N})\), and lowest for (.+) \(({N})\)", claim
        ):
            listed = [
                number(row.split()[-1])
                for row in rows_of(card)
                if row.count("%") <= 2 and "missing" not in row
            ]
            assert all(number(found[4]) <= level <= number(found[2]) for level in [*listed, number(found[4])])
            said = [(found[2], found[1]), (found[4], found[3])]
        elif found := re.fullmatch(rf"hardly moves: it is ({N}) for both {name} = (.+) and (.+)", claim):
            said = [(found[1], found[2]), (found[1], found[3])]
        elif found := re.fullmatch(rf"It is already ({N}) at ({N})", claim):
            said = [found.groups()]
        elif found := re.fullmatch(rf"With {name} missing, .+ is ({N})", claim):
            said = [(found[1], "missing")]
        elif found := re.fullmatch(r"Between (.+) and (.+) it goes (.+), and (.+)", claim):
            for case in found.groups()[2:]:
                *texts, other, band = re.fullmatch(rf"from ({N}) to ({N}) where (\S+) is (.+)", case).groups()
                for text, value in zip(texts, found.groups()[:2], strict=True):
                    yield Claim(text, Change(column, value), first_label, (other, band))
        else:
            assert re.fullmatch(r"This leaves out \d+ rarer levels?", claim), sentence
        yield from (Claim(text, Change(column, value), label or first_label) for text, value in said)
    legend = [text_of(entry) for entry in within("span", "".join(within("p", card, "legend")))]
    for row in rows_of(card):
        level, texts = re.fullmatch(rf"(.+) \({N} of rows\)(.*)", row).groups()
        for text, series in zip(texts.split(), legend or ["all rows"], strict=False):
            label = series.partition(" = ")[2] or first_label
            among = tuple(series.split(": ", 1)) if ": " in series else None
            yield Claim(text, Change(column, level), label, among)


def check_effects(ask, cards):
    claims = [claim for card in cards for claim in claims_of(card)]
    predictions = ask.after(claim.change for claim in claims)
    for claim in claims:
        rows = ask.where(*claim.among) if claim.among else slice(None)
        output = ask.classes.index(claim.label) if claim.label else 0
        assert agrees(claim.text, predictions[claim.change][rows, output].mean()), claim


def check_ratios(ask, rows):
    change = rf"per ({N})( of .+?| after the steps)?|(.+?), against (.+?)"
    claims = []
    for row in rows:
        found = re.fullmatch(rf"(\S+) (?:{change})(?: for (\S+))? ({N})(?: {N} to {N})?", row)
        column, step, replaced, *values, label, text = found.groups()
        if step:
            start = float(ask.prepared[column].median())
            values = str(start + number(step)[0]), str(start)
        claims.append((text, label, [Change(column, value, bool(replaced)) for value in values]))
    predictions = ask.after(change for *_, changes in claims for change in changes)
    for text, label, changes in claims:
        after, before = (predictions[change] for change in changes)
        if ask.classes:
            output = ask.classes.index(label) if label else 1
            effects = (after[:, output] / after[:, 0]) / (before[:, output] / before[:, 0])
        else:
            effects = (after + 1) / (before + 1) if ask.run.model.target.log else after - before
        assert agrees(text, effects.min()) and agrees(text, effects.max()), changes  # it holds for every row


def check_words(ask, card):
    column = re.match(r"Words in (\S+),", text_of(within("h3", card)[0]))[1]
    texts, claims, frames = ask.all_rows[column].tolist(), [], []
    for row in rows_of(card):
        word, rows, points = re.fullmatch(rf"(\S+) in ({N}) rows? ({N}) points", row).groups()
        whole_word = re.compile(rf"\b{word}\b", re.IGNORECASE)
        having = ask.all_rows[[word in text.lower() and bool(whole_word.search(text)) for text in texts]]
        assert len(having) == number(rows)[0], row
        having = having.iloc[choose_rows(len(having), MOST_ROWS)]
        frames += [having, having.assign(**{column: [whole_word.sub("", text) for text in having[column]]})]
        claims.append(points)
    predictions = ask.predict(*frames)
    for points, having, without in zip(claims, predictions[::2], predictions[1::2], strict=True):
        assert agrees(points, 100 * (having - without)[:, 1].mean()), points


def run_of(name, request):
    if name in SHARED:
        source, copy = request.getfixturevalue("shared") / SHARED[name], Path("data/raw", name)
        copy.mkdir()
        for file in source.iterdir() if source.is_dir() else [source]:
            shutil.copyfile(file, copy / file.name)
    if name == "disaster-tweets":  # a sixth of them has as many claims to check
        pd.read_csv(copy / "train.csv").iloc[::6].to_csv(copy / "train.csv", index=False)
    config = CIRRHOSIS if name == "cirrhosis" else f"configs/{name}.yaml"
    return pipeline.run(
        config, ["validation.folds=0", "report=false", "data.test=null", "data.sample_submission=null"]
    )


@pytest.mark.parametrize("name", [*SHIPPED, "cirrhosis"])
def test_every_caption_and_ratio_is_what_predict_gives(name, request):
    run = run_of(name, request)
    page, ask = page_of(run), Asker(run)
    cards = within("figure", page, 'class="effect"')
    words = within("figure", page, 'class="words"')
    assert cards or words
    for card in words:
        check_words(ask, card)
    check_effects(ask, cards)
    check_ratios(ask, rows_of(figure(page, "ratios")))
    expected = {
        "spaceship-titanic": [
            "falls from 56% to 1.4% as Spa goes",
            "rises from 46% to 89% as FoodCourt goes",
        ],
        "cirrhosis": ["Status = D rises from"],
        "disaster-tweets": ["text through its words", "Words in text, towards 0"],
        "titanic": ["Sex female, against male"],
    }
    assert all(re.sub(N, "", part) in re.sub(N, "", text_of(page)) for part in expected.get(name, []))
    if name == "microchips":
        assert not figure(page, "ratios")


@pytest.mark.parametrize("metric", ["rmse", "rmsle"])
def test_an_amount_is_read_in_its_own_units(metric):
    terms = [{"cross": ["Sex", {"spline": "Age"}]}, {"onehot": "Pclass"}, "SibSp"]
    run = pipeline.run(
        titanic(terms, {"target": "Fare"}, validation={"metric": metric, "folds": 3, "repeats": 1})
    )
    page, ask = page_of(run), Asker(run)
    cards, rows = within("figure", page, 'class="effect"'), rows_of(figure(page, "ratios"))
    assert (len(cards), len(rows)) == (4, 3) and "Residuals" in page and "Confusion" not in page
    check_effects(ask, cards)
    check_ratios(ask, rows)
    errors = (run.out_of_fold.iloc[:, -1] - pd.read_csv(TRAIN).Fare).abs()
    half, most = re.search(rf"are within ({N}) of the truth, and 90% within ({N})\.", page).groups()
    assert agrees(half, errors.median()) and agrees(most, errors.quantile(0.9))


def test_the_interval_of_an_amount_is_that_of_least_squares():
    rows = pd.read_csv(TRAIN).head(15).rename(columns={"Fare": "y"})
    run = pipeline.run(
        config_for(rows, ["SibSp"], model={"l2": 0}, validation={"metric": "rmse", "folds": 0})
    )
    fitted = sm.OLS(rows.y, sm.add_constant(rows.SibSp)).fit()
    texts = re.fullmatch(
        rf"SibSp per 1 ({N}) ({N}) to ({N})", rows_of(figure(page_of(run), "ratios"))[0]
    ).groups()
    assert all(map(agrees, texts, [fitted.params.SibSp, *fitted.conf_int().loc["SibSp"]]))
    found = run.coefficients.loc[0, ["low", "high", "p_value"]].tolist()
    assert found == pytest.approx([*fitted.conf_int().loc["SibSp"], fitted.pvalues.SibSp])


def test_trees_and_blends_are_read_by_their_predictions():
    title = {"extract": {"name": "Title", "column": "Name", "pattern": r", ([^.]+)\."}}
    validation = {"folds": 2, "repeats": 1}
    linear = pipeline.run(
        titanic(["Sex", "Age", {"words": "Ticket"}, "Title"], prepare=[title], validation=validation)
    )
    trees = pipeline.run(titanic(["Sex", "Age", "Pclass"], model={"kind": "trees"}, validation=validation))
    for run in (trees, pipeline.blend(linear, trees)):
        page, ask = page_of(run), Asker(run)
        cards = within("figure", page, 'class="effect"')
        assert len(cards) >= 3 and not figure(page, "ratios") and "given to the model as missing" in page
        check_effects(ask, cards)
    assert not figure(page, "suggestions") and not figure(page, "missing")  # a blend has no config to edit
    check_words(ask, within("figure", page, 'class="words"')[0])


def test_the_sample_stands_for_all_the_rows(request):
    run = run_of("cirrhosis", request)
    effects = run.effects("Age").query("`class` == 'D'").iloc[[0, -1]]
    predictions = Asker(run, most_rows=10**6).after(Change("Age", str(age)) for age in effects.value)
    assert effects.prediction.tolist() == pytest.approx(
        [each[:, 2].mean() for each in predictions.values()], abs=0.025
    )


def test_importance_is_the_mean_move_over_every_pair_of_rows():
    run = pipeline.run(titanic(["Sex", {"onehot": "Pclass"}, "SibSp"]))
    ask, rows = Asker(run), rows_of(figure(page_of(run), "ranking"))
    unchanged = ask.predict(ask.rows)[0][:, 1]
    assert [row.split()[0] for row in rows] == ["Sex", "Pclass", "SibSp"]
    for column, points, _ in map(str.split, rows):
        shares = ask.rows[column].value_counts(normalize=True)
        moves = [
            np.abs(each[:, 1] - unchanged).mean()
            for each in ask.after(Change(column, value) for value in shares.index).values()
        ]
        exact = shares.to_numpy(float) @ moves
        assert float(points) == pytest.approx(100 * exact, rel=0.08)


@pytest.mark.parametrize("l2", [0, 1e-7])
@pytest.mark.parametrize("target", ["Survived", "Pclass"])
def test_ratios_and_their_intervals_are_those_of_statsmodels(target, l2):
    run = pipeline.run(titanic(["Sex", "SibSp"], {"target": target}, model={"l2": l2}))
    train, rows = pd.read_csv(TRAIN), rows_of(figure(page_of(run), "ratios"))
    level = "female" if l2 else "male"  # under a penalty the commonest level is the reference
    X = sm.add_constant(pd.DataFrame({"Sex": (train.Sex == level) * 1.0, "SibSp": train.SibSp}))
    fitted = sm.MNLogit(train[target], X).fit(disp=False, tol=1e-12)
    assert len(rows) == 2 * fitted.params.shape[1] and rows[0].startswith(f"Sex {level}, against")
    for row, (column, output) in zip(rows, np.ndindex(2, fitted.params.shape[1]), strict=True):
        weight, error = fitted.params.iloc[1 + column, output], fitted.bse.iloc[1 + column, output]
        texts = re.search(rf"({N}) ({N}) to ({N})$", row).groups()
        assert all(
            agrees(text, np.exp(weight + z * error), 1e-4)
            for text, z in zip(texts, (0, -1.96, 1.96), strict=True)
        )
