import re
import shutil

import numpy as np
import pytest
from helpers import config_for, titanic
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


def page_of(run):
    return run.report().read_text(encoding="utf-8")


def titles(page):
    return re.findall(r"<h3>(.*?)</h3>", page)


def rich_run():
    steps = [
        {"bin": {"name": "Band", "column": "Fare", "quantiles": 4}},
        {"fill": {"column": "Age", "with": "median", "by": "Pclass"}},
    ]
    return pipeline.run(
        titanic(
            [{"cross": ["Sex", {"spline": "Age"}]}, "Band", "Sex", "Embarked"],
            prepare=steps,
            validation={"folds": 3},
        )
    )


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
    return pipeline.run(
        config_for(
            {"c": [f"level {at % 5000}" for at in range(10_000)], "y": random.integers(2, size=10_000)},
            validation={"folds": 2},
        )
    )


def test_two_columns_get_curves_checkpoints_and_both_boundaries(cli):
    result = cli("run", "configs/admissions-simulated.yaml")
    assert result.out.splitlines()[-1].startswith("report")
    page = (pipeline.load().folder / "report.html").read_text(encoding="utf-8")
    wanted = {
        "Loss by step",
        "Accuracy by step",
        "Loss at checkpoints",
        "Decision boundary at the start",
        "Decision boundary at the end",
    }
    assert wanted <= set(titles(page))
    assert f"{pipeline.load().record.train.accuracy:.0%} of the training rows are on their own side" in page


def test_each_part_is_there_with_its_reading():
    page = page_of(rich_run())
    wanted = {
        "Effect of Sex * spline(Age)",
        "Effect of Band",
        "ROC curve",
        "Calibration",
        "Confusion",
        "Errors by group",
        "The most confident mistakes",
    }
    assert wanted <= set(titles(page)) and not any("boundary" in title for title in titles(page))
    assert page.count("<figure") == page.count("<figcaption>")
    assert all(
        part in page
        for part in (
            "majority baseline 0.616",
            "filled with the median by Pclass",
            "177 (20%)",
            "quantiles: 4",
        )
    )


@pytest.mark.parametrize(
    ("feature", "l2", "reading"),
    [  # 233 of 314 women lived and 109 of 577 men: the odds ratio is 1 / 12.35
        ("Sex", 0, "Sex=male matters most: it multiplies the odds by 0.081 against the reference level"),
        ("Sex", 1e-6, "against the mean level"),
        ("Pclass", 0, "Pclass matters most: one unit more multiplies the odds by 0.427, all else equal"),
    ],
)
def test_an_odds_ratio_is_read_against_the_right_thing(feature, l2, reading):
    assert reading in page_of(pipeline.run(titanic([feature], model={"l2": l2}, validation={"folds": 2})))


def test_a_report_outlives_the_data():
    run = rich_run()
    shutil.rmtree("data")
    page = page_of(pipeline.load(run.id))
    assert "ROC curve" in page and "are left out" in page


@pytest.mark.parametrize("make", [rich_run, nasty_run, wide_run])
def test_in_a_browser_it_is_quiet_offline_and_fits_a_phone(make):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    run = make()
    address, events = run.report().absolute().as_uri(), []
    assert run.file("report.html").stat().st_size < 400_000
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=FLAGS).new_page()
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, lambda happened: events.append(getattr(happened, "url", happened)))
        page.goto(address)
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert events == [address]
        assert page.locator("script, img").count() == 0 and page.locator("svg").count() >= 3
        if make is nasty_run:
            assert NASTY in page.inner_text("body")
            assert page.locator("svg text", has_text=NASTY[:38]).count() > 0
            assert "<script>" not in run._repr_html_()
