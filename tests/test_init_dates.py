"""The formats that `init` finds read each spelling of a date as the moment that it was made from."""

import numpy as np
import pandas as pd
import pytest

from pipeline.data.columns import text_column
from pipeline.starter.cells import Cells
from pipeline.starter.dated import find_dates

MOMENTS = pd.date_range("2021-01-03 01:20", periods=30, freq="317h", tz="UTC")


def found_in(texts):
    return find_dates(Cells.of([text_column(list(texts))]))


def assert_read(texts, moments):
    expected = (moments.unique() - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    np.testing.assert_allclose(np.sort(found_in(texts).days), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("zone", "form"),
    [
        ("America/New_York", "%Y-%m-%d %H:%M:%S %Z"),
        ("Europe/Paris", "%d.%m.%Y %H:%M %Z"),
        ("Etc/GMT-3", "%Y/%m/%d %I:%M:%S %p GMT+3"),
        ("Asia/Kolkata", "%a %b %d %Y %H:%M:%S GMT%z (India Standard Time)"),
        ("UTC", "%Y:%m:%d %H:%M:%S"),
        ("UTC", "%Y-%m-%d-%H.%M.%S"),
        ("UTC", "%d/%m/%Y %Hh%M"),
    ],
)
def test_times_are_read_in_utc(zone, form):
    assert_read(MOMENTS.tz_convert(zone).strftime(form), MOMENTS)


def test_a_zone_that_is_not_known_is_named():
    assert "IST" in found_in(MOMENTS.strftime("%Y-%m-%d %H:%M IST")).doubts[0]


def test_the_afternoon_with_points():
    texts = MOMENTS.strftime("%d/%m/%Y %I:%M %p")
    assert_read(texts.str.replace("AM", "a.m.").str.replace("PM", "p. m."), MOMENTS)


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("%d. {} %Y", "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"),
        ("%d {} %Y", "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc."),
        ("%d-{}-%y", "ene feb mar abr may jun jul ago sep oct nov dic"),
    ],
)
def test_months_in_other_languages(form, names):
    texts = [moment.strftime(form).format(names.split()[moment.month - 1]) for moment in MOMENTS]
    assert_read(texts, MOMENTS.normalize())


def test_a_word_that_only_looks_like_a_month():
    assert found_in(f"gen {number}" for number in range(1, 20)) is None


@pytest.mark.parametrize("form", ["{0.year}Q{0.quarter}", "Q{0.quarter} {0.year}"])
def test_a_quarter_is_its_first_day(form):
    starts = pd.date_range("2019-01-01", periods=14, freq="QS", tz="UTC")
    assert_read(map(form.format, starts), starts)
