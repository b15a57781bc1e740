import html
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import config_for, titanic
from pages import figure, page_of, text_of, titles, within
from playwright.sync_api import sync_playwright

import pipeline

NASTY = "<script>alert(1)</script> [bold] $x^$ {{7*7}}"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Text that is too small, that pokes out of its card, or that has a short word broken over two lines.
UNREADABLE = """() => {
    const faults = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; node = walker.nextNode();) {
        const parent = node.parentElement;
        const card = (parent.closest("figure") || document.body).getBoundingClientRect();
        const size = parseFloat(getComputedStyle(parent).fontSize) * (parent.getScreenCTM?.().a ?? 1);
        for (const word of node.data.matchAll(/[A-Za-z0-9%]{1,20}/g)) {
            const range = document.createRange();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            const boxes = [...range.getClientRects()];
            const outside = boxes.some(box => box.left < card.left || box.right > card.right);
            if (size < 12 || outside || new Set(boxes.map(box => box.top)).size > 1) faults.push(word[0]);
        }
    }
    return faults;
}"""
COLOURS = """() => [
    getComputedStyle(document.body).backgroundColor, getComputedStyle(document.querySelector("svg text")).fill
]"""


def rich_run():
    steps = [
        {"bin": {"name": "Band", "column": "Fare", "quantiles": 4}},
        {"fill": {"column": "Age", "with": "median", "by": "Pclass"}},
        {"derive": {"Family": "SibSp + Parch + 1"}},
    ]
    terms = [{"cross": ["Sex", {"spline": "Age"}]}, "Band", "Sex", "Embarked", "Family"]
    return pipeline.run(titanic(terms, prepare=steps, validation={"folds": 3, "repeats": 1}))


def nasty_run():
    random = np.random.default_rng(0)
    rows = {
        NASTY: random.normal(size=60),
        "\u8239": random.normal(size=60),
        "y": [NASTY, "</svg><img src=x>"] * 30,
    }
    return pipeline.run(config_for(rows, [{"spline": NASTY}, "\u8239"], validation={"folds": 3}))


def wide_run():
    random = np.random.default_rng(0)
    rows = {
        "c": [f"level {at % 5000}" for at in range(10_000)],
        "x": random.normal(size=10_000) * 1e9,
        "y": random.choice(["often", "sometimes", "seldom"], 10_000, p=[0.6, 0.38, 0.02]),
    }
    return pipeline.run(config_for(rows, validation={"folds": 2}))


def test_two_columns_get_both_boundaries_and_the_examples_before_any_table(cli):
    result = cli("run", "configs/admissions-simulated.yaml")
    assert result.out.splitlines()[-1].startswith("report")
    run = pipeline.load()
    page = run.file("report.html").read_text(encoding="utf-8")
    assert titles(page)[:3] == ["Decision boundary at the start", "Decision boundary at the end", "Examples"]
    assert {"Loss by step", "Accuracy by step", "Loss at checkpoints"} <= set(titles(page))
    for accuracy in (run.findings.accuracies[0], run.record.train.accuracy):
        assert f"{accuracy:.0%} of the training rows are on their own side" in page
    for _, example in run.examples.iterrows():
        chance = f"{example.probability:.3f}"
        assert (
            f"Exam2 {example.Exam2} Predicted {example.label}; the probability of 1 is {chance}"
            in text_of(page)
        )


def test_each_part_is_there_with_its_reading():
    run = rich_run()
    page = page_of(run)
    wanted = {
        "Sex",
        "Age",
        "Fare",
        "ROC curve",
        "Calibration",
        "Confusion",
        "Where errors gather",
        "The worst mistakes",
    }
    assert wanted <= set(titles(page)) and not any("boundary" in title for title in titles(page))
    assert page.count("<figure") == page.count("<figcaption>")
    parts = (
        "baseline 0.616",
        "Lower is better",
        "filled with the median by Pclass",
        "20% missing",
        "out of fold",
    )
    assert [part for part in parts if part not in text_of(page)] == []
    assert "Family per 1 SibSp + Parch + 1" in text_of(figure(page, "ratios"))
    assert text_of(page).count(f"{run.validation['metrics']['auc']['mean']:.3f}") == 1


def test_the_config_appears_as_written_even_under_set():
    run = pipeline.run("configs/titanic.yaml", ["model.solver=auto", "validation.folds=0"])
    page = page_of(run)
    lines = [html.unescape(line) for line in within("span", within("pre", page, "config")[0])]
    assert lines == Path("configs/titanic.yaml").read_text().splitlines()
    assert "--set model.solver=auto" in page


def test_a_class_that_is_never_predicted_is_named():
    run = wide_run()
    assert "never predicts y = seldom" in text_of(figure(page_of(run), "confusion"))


def test_only_columns_that_exist_are_listed_as_made():
    for target, made in (("Survived", ["Rate"]), ("Pclass", ["Rate_1", "Rate_2", "Rate_3"])):
        steps = [{"target_rate": {"name": "Rate", "by": "Ticket"}}]
        page = page_of(pipeline.run(titanic(made, {"target": target}, prepare=steps)))
        assert within("b", within("details", page, "wide")[0]) == made


def test_a_learned_decision_rule_is_shown():
    run = pipeline.run(titanic(validation={"metric": "f1", "folds": 2, "repeats": 1}))
    rule = f"Decision rule: Survived = 1 from a probability of {run.model.rule.threshold:.3g}."
    assert rule in text_of(page_of(run)) and rule in text_of(run._repr_html_())


def test_a_report_outlives_the_data():
    run = rich_run()
    shutil.rmtree("data")
    page = page_of(pipeline.load(run.id))
    assert "ROC curve" in page and "Odds ratios" in page and "are left out" in page


def test_a_notebook_shows_the_page_inline():
    path = rich_run().report()
    assert isinstance(path, Path) and path.parent._repr_html_() is None
    inline = path._repr_html_()
    assert inline.startswith("<iframe") and " sandbox " in inline
    assert html.unescape(inline.split('srcdoc="')[1].split('"')[0]) == path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "rows", [{"x": [1, 2]}, {"x": [1, 1, 1, 1], "t": [None] * 4}, {"x": [1e-9, 3e-9] * 6}]
)
def test_a_tiny_or_constant_table_has_a_report(rows):
    run = pipeline.run(config_for(rows | {"y": np.arange(len(rows["x"])) % 2}, ["x"]))
    assert "Which columns matter" in page_of(run)


@pytest.mark.slow
def test_in_a_browser_it_is_quiet_offline_and_readable_on_a_phone():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        for make in (rich_run, wide_run, nasty_run):
            run, page, events = make(), browser.new_page(), []
            address = run.report().absolute().as_uri()
            assert run.file("report.html").stat().st_size < 400_000
            for event in ("console", "pageerror", "dialog", "request"):
                page.on(event, lambda happened, seen=events: seen.append(getattr(happened, "url", happened)))
            page.goto(address)
            for width in (1280, 760, 360):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                assert page.evaluate(UNREADABLE) == []
            assert events == [address]
            assert page.locator("script, img").count() == 0 and page.locator("svg").count() >= 3
        assert NASTY in page.inner_text("body") and "<script>" not in run._repr_html_()
        light = page.evaluate(COLOURS)
        page.emulate_media(color_scheme="dark")
        assert all(day != night for day, night in zip(light, page.evaluate(COLOURS), strict=True))
