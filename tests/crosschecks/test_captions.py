"""Every number and direction that the report gives for an effect, against `predict` on changed rows."""

import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import TRAIN, config_for, titanic
from pages import agrees, figure, number, page_of, rows_of, text_of, within

import pipeline
from pipeline.data.frames import sheet_from_frame
from pipeline.inspection.probe import PROBE_ROWS
from pipeline.inspection.sample import choose_rows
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
        parts[place] = "" if value is None else f"{value:.0f}" if place == 1 else value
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


class Asker:
    """Changes the training rows with pandas, and asks `predict`."""

    def __init__(self, run, most_rows=PROBE_ROWS):
        data = run.config.data
        rows = pd.read_csv(data.train, names=data.columns, keep_default_na=False, na_values=[""], dtype=str)
        self.run, self.classes = run, run.model.target.classes
        self.all_rows = rows
        self.rows = rows.iloc[choose_rows(len(rows), most_rows)].reset_index(drop=True)
        self.raw = run.model.schema.read(sheet_from_frame(self.rows)).table
        self.prepared = run.model.prepare(self.raw)
        self.at = cache(self._at)

    def _at(self, column, text, after_the_steps=False):
        """(rows, classes)"""
        value = None if text == "missing" else re.sub(r"(?<=\d),(?=\d{3})", "", text)
        if column in self.rows and not after_the_steps:
            return self.predict(self.rows.assign(**{column: pd.Series(value, self.rows.index, "string")}))
        if column in BY_HAND:
            return self.predict(
                BY_HAND[column](self.rows, float(value) if value and value.isdigit() else value)
            )
        # No raw row gives this one a chosen value. Only the terms read it.
        value = {"True": True, "False": False}.get(value, value)
        changed = pd.Series([value] * len(self.rows)).astype(self.prepared[column].dtype)
        logits = self.run.model.predictor.logits(self.prepared.assign(**{column: changed}))
        return self.run.model.target.amounts(self.run.model.decide(logits).probabilities).T

    def predict(self, rows):
        predicted = self.run.predict(rows, probabilities=bool(self.classes))
        return predicted.iloc[:, -max(len(self.classes), 1) :].to_numpy(float)

    def mean(self, column, text, label, among=slice(None)):
        return self.at(column, text)[among, self.classes.index(label) if label else 0].mean()

    def where(self, column, band):
        values = (self.raw if column in self.raw else self.prepared)[column]
        if band == "missing":
            return values.isna().to_numpy()
        if found := re.fullmatch(rf"({N}) or less|over ({N})(?: to ({N}))?", band):
            low, high = found[2], found[1] or found[3]
            bounds = number(low)[0] if low else -np.inf, number(high)[0] if high else np.inf
            return values.between(*bounds, inclusive="right").to_numpy()
        return (values.astype(str).str.removesuffix(".0") == band).to_numpy()


def check_effect(ask, card):
    """Each sentence must be of a known form, so that a new kind of claim cannot go untested."""
    column, caption = text_of(within("h3", card)[0]), text_of(within("figcaption", card)[0])
    name, first_label, ends = re.escape(column), None, None
    for sentence in re.split(r"(?<=\.) (?=The |That |It |With |Between )", caption):
        subject = re.match(r"The probability of \S+ = (\S+) |That of (\S+) |The predicted \S+ ", sentence)
        label = subject and (subject[1] or subject[2])
        first_label = first_label or label
        claim = sentence[subject.end() :] if subject else sentence
        if found := re.fullmatch(
            rf"(rises|falls) from ({N}) to ({N})(?: as {name} goes from ({N}) to ({N}))?\.", claim
        ):
            ends = (found[4], found[5]) if found[4] else ends
            before, after = (ask.mean(column, end, label) for end in ends)
            assert agrees(found[2], before) and agrees(found[3], after), sentence
            assert (after > before) == (found[1] == "rises"), sentence
        elif found := re.fullmatch(
            rf"is highest for {name} = (.+) \(({N})\), and lowest for (.+) \(({N})\)\.", claim
        ):
            high, low = (ask.mean(column, found[at], label) for at in (1, 3))
            assert agrees(found[2], high) and agrees(found[4], low) and high > low, sentence
        elif found := re.fullmatch(rf"stays at ({N})\.", claim):
            known = ask.rows.get(column, ask.prepared[column]).dropna()
            assert agrees(found[1], ask.mean(column, str(known.mode()[0]), label), slack=0.005), sentence
        elif found := re.fullmatch(rf"It is already ({N}) at ({N})\.", claim):
            assert agrees(found[1], ask.mean(column, found[2], first_label)), sentence
        elif found := re.fullmatch(rf"With {name} missing, .+ is ({N})\.", claim):
            assert agrees(found[1], ask.mean(column, "missing", first_label)), sentence
        elif found := re.fullmatch(r"Between (.+) and (.+) it goes (.+), and (.+)\.", claim):
            for case in found.groups()[2:]:
                *texts, other, band = re.fullmatch(rf"from ({N}) to ({N}) where (\S+) is (.+)", case).groups()
                for text, value in zip(texts, found.groups()[:2], strict=True):
                    assert agrees(text, ask.mean(column, value, first_label, ask.where(other, band))), (
                        sentence
                    )
        else:
            assert re.fullmatch(r"This leaves out \d+ rarer levels?\.", sentence), sentence
    if len(ask.classes) <= 2:
        for row in rows_of(card)[::3]:  # its caption has had two of them checked
            level, text = re.fullmatch(rf"(.+) {N} of rows ({N})", row).groups()
            assert agrees(text, ask.mean(column, level, first_label)), row


def check_ratio(ask, row):
    change = rf"per ({N})(?: of .+?| after the steps)?|(.+?), against (.+?)"
    pattern = rf"(\S+) (?:{change})(?: for (\S+))? ({N})(?: {N} to {N})?"
    column, step, after, before, label, text = re.fullmatch(pattern, row).groups()
    if step:
        start = float(ask.prepared[column].median())
        after, before = str(start + number(step)[0]), str(start)
    # A step is of the column as the steps leave it, which they may have replaced by its log.
    replaced = bool(step) and column in ask.raw and (ask.raw[column] - ask.prepared[column]).abs().max() > 0
    after, before = (ask.at(column, value, replaced) for value in (after, before))
    if ask.classes:
        output = ask.classes.index(label) if label else 1
        effects = (after[:, output] / after[:, 0]) / (before[:, output] / before[:, 0])
    else:
        effects = (after + 1) / (before + 1) if ask.run.model.target.log else after - before
    assert agrees(text, effects.min()) and agrees(text, effects.max()), row  # it holds for every row


def check_words(ask, card):
    column = re.match(r"Words in (\S+),", text_of(within("h3", card)[0]))[1]
    for row in rows_of(card)[::4]:
        word, rows, points = re.fullmatch(rf"(\S+) in ({N}) rows? ({N}) points", row).groups()
        whole_word = re.compile(rf"\b{word}\b", re.IGNORECASE)
        having = ask.all_rows[[bool(whole_word.search(text)) for text in ask.all_rows[column]]]
        assert len(having) == number(rows)[0], row
        having = having.iloc[choose_rows(len(having), MOST_ROWS)]
        without = having.assign(**{column: [whole_word.sub("", text) for text in having[column]]})
        assert agrees(points, 100 * (ask.predict(having) - ask.predict(without))[:, 1].mean()), row


def run_of(name, request):
    if name in SHARED:
        source, copy = request.getfixturevalue("shared") / SHARED[name], Path("data/raw", name)
        copy.mkdir()
        for file in source.iterdir() if source.is_dir() else [source]:
            shutil.copyfile(file, copy / file.name)
    config = CIRRHOSIS if name == "cirrhosis" else f"configs/{name}.yaml"
    return pipeline.run(config, ["validation={folds: 0}", "report=false"])


@pytest.mark.parametrize("name", [*SHIPPED, "cirrhosis"])
def test_every_caption_and_ratio_is_what_predict_gives(name, request):
    run = run_of(name, request)
    page, ask = page_of(run), Asker(run)
    cards = within("figure", page, 'class="effect"')
    words = within("figure", page, 'class="words"')
    assert cards or words
    for card in words:
        check_words(ask, card)
    for card in cards:
        check_effect(ask, card)
    for row in rows_of(figure(page, "ratios")):
        check_ratio(ask, row)
    expected = {
        "spaceship-titanic": [
            "falls from 56% to 1.4% as Spa goes",
            "rises from 46% to 89% as FoodCourt goes",
        ],
        "cirrhosis": ["Status = D rises from"],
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
    for card in cards:
        check_effect(ask, card)
    for row in rows:
        check_ratio(ask, row)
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


def test_a_word_counts_for_what_taking_it_out_changes(shared, cli):
    pd.read_csv(shared / "disaster-tweets/train.csv").iloc[::15].to_csv("tweets.csv", index=False)
    data, term = {"train": "tweets.csv", "target": "target"}, {"words": {"column": "text", "characters": 3}}
    run = pipeline.run({"data": data, "features": [term], "validation": {"folds": 0}})
    page, ask = page_of(run), Asker(run)
    towards, away = within("figure", page, 'class="words"')
    assert not within("figure", page, 'class="effect"') and "text through its words" in text_of(page)
    for card, sign in ((towards, " +"), (away, " -")):
        check_words(ask, card)
        assert sign in rows_of(card)[0]
    first = run.effects("text").iloc[0]
    assert rows_of(towards)[0].startswith(first.word) and first.word in cli("effects", run.id, "text").out


def test_the_sample_stands_for_all_the_rows(request):
    run = run_of("spaceship-titanic", request)
    ask = Asker(run, most_rows=10**6)
    for _, (column, value, prediction) in run.effects("Spa").iloc[[0, 5]].iterrows():
        assert prediction == pytest.approx(ask.mean(column, str(value), "True"), abs=0.025)


def test_importance_is_the_mean_move_over_every_pair_of_rows():
    run = pipeline.run(titanic(["Sex", {"onehot": "Pclass"}, "SibSp"]))
    ask, rows = Asker(run), rows_of(figure(page_of(run), "ranking"))
    unchanged = ask.predict(ask.rows)[:, 1]
    assert [row.split()[0] for row in rows] == ["Sex", "Pclass", "SibSp"]
    for column, points, _ in map(str.split, rows):
        shares = ask.rows[column].value_counts(normalize=True)
        exact = sum(
            share * np.abs(ask.at(column, value)[:, 1] - unchanged).mean() for value, share in shares.items()
        )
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
