"""`init` and then `run` read each column rightly, however it is written, or say why not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import config_for, save

import pipeline
from pipeline import InputError
from pipeline.config.source import read_config
from pipeline.stages import load_and_prepare

ROWS, TRAINING = 140, 120
RANDOM = np.random.default_rng(0)
WHOLE = RANDOM.integers(300, 3000, ROWS)
CENTS = WHOLE + RANDOM.integers(100, size=ROWS) / 100
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(400, size=ROWS), "D")
TIMES = DAYS + pd.to_timedelta(RANDOM.integers(1440, size=ROWS), "min")
Y = RANDOM.integers(2, size=ROWS)


def start(cells, test_separator=",", separator=","):
    """`init` on the column `v`. Its result, and the column's first feature in all the rows."""
    rows = pd.DataFrame({"id": range(ROWS), "v": list(cells), "y": Y})
    rows[:TRAINING].to_csv("train.csv", index=False, sep=separator)
    rows[TRAINING:].drop(columns="y").to_csv("test.csv", index=False, sep=test_separator)
    found = pipeline.init("train.csv", test="test.csv", out="c.yaml", force=True)
    assert "v" not in found.left_out
    study = load_and_prepare(read_config("c.yaml"))
    both = pd.concat([study.table, study.test], ignore_index=True)
    name = found.features[0]
    return found, both[name if isinstance(name, str) else name["onehot"]]


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


def changed(cells, changes):
    return [changes.get(row, cell) for row, cell in enumerate(cells)]


def blanked(values, rows):
    return np.where(np.isin(np.arange(ROWS), list(rows)), np.nan, values)


def in_days(moments):
    return np.asarray((moments - pd.Timestamp(0)) / pd.Timedelta(days=1))


def assert_same(found, expected):
    np.testing.assert_allclose(found.to_numpy(float, na_value=np.nan), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("values", "dress"),
    [
        (WHOLE, lambda value: european(f"€{value:,}")),
        (WHOLE, lambda value: european(f"{value:,}")),
        (WHOLE, "{:,}".format),
        (WHOLE * 1000, lambda value: f"₹{value // 100_000},{value // 1000 % 100:02},000"),
        (CENTS, lambda value: european(f"{value:,.2f} €")),
        (CENTS, lambda value: european(f"R$ {value:,.2f}")),
        (CENTS, lambda value: f"CHF {value:,.2f}".replace(",", "'")),
        (CENTS, lambda value: european(f"{value:,.2f}").replace(".", "\u202f") + " EUR"),
        (CENTS - 1500, lambda value: f"${value:,.2f}" if value >= 0 else f"(${-value:,.2f})"),
        (CENTS - 1500, lambda value: f"{abs(value):.2f}{'-' * int(value < 0)}"),
        (WHOLE / 10, lambda value: european(f"{value:.1f} %")),
        (WHOLE / 10, "{:.1f} kg".format),
        (WHOLE, lambda value: f"{value // 60}h {value % 60}m"),
        (WHOLE, lambda value: f"{value // 60}:{value % 60:02}"),
        (np.maximum(WHOLE, 500), "approx. {}".format),
        (np.maximum(WHOLE, 500), lambda value: str(value) if value > 500 else "< 500"),
        (WHOLE / 10, "{:.1f}°C".format),
        (CENTS, lambda value: f"{value:.2f} kg ({value * 2.2:.0f} lb)"),
        (CENTS, "RM{:,.2f}".format),
        (WHOLE * 1000, lambda value: f"${value // 2000}K - ${value // 1000}K" if value > 5e5 else str(value)),
        (WHOLE * 60, lambda value: str(pd.Timedelta(seconds=value).to_pytimedelta())),
        (WHOLE, lambda value: f"PT{value // 60}M{value % 60}S"),
        (WHOLE // 30 / 10, "{:.1f}/10".format),
        (WHOLE // 60 / 10, "{:.1f} out of 5 stars".format),
        (WHOLE / 100, lambda value: european(f"%{value:.2f}")),
        (CENTS, '="{:.2f}"'.format),
        (WHOLE, lambda value: f"{value}{'*' * int(value % 3)}"),
        (WHOLE / 100, lambda value: f"{value:.2f}%" if int(value) % 3 else f"{value / 100:.4f}"),
        (WHOLE / 100, lambda value: f"{value:.2f}{'%' * (int(value) % 3 > 0)}"),
        (WHOLE * 1000, lambda value: f"${value / 1e6:.3f}M" if value >= 1e6 else f"${value // 1000}K"),
        (CENTS - 1500, lambda value: f"{abs(value):,.2f}{' CR' * int(value < 0)}"),
        (CENTS - 1500, lambda value: f"{abs(value):,.2f} {'Cr' if value < 0 else 'Dr'}"),
        (WHOLE // 10 / 100, lambda value: f"£{value:.2f}" if value >= 1 else f"{100 * value:.0f}p"),
        (WHOLE // 10 / 100, lambda value: f"${value:.2f}" if value >= 1 else f"{100 * value:.0f}¢"),
        (WHOLE, lambda value: f"{value / 1000:g}k" if value >= 1000 else str(value)),
    ],
)
def test_a_dressed_amount_is_its_number(values, dress):
    assert_same(start(map(dress, values))[1], np.round(values, 2))


def test_doubt_about_a_mark_is_said_on_the_terminal_and_in_the_config(cli):
    start(european(f"€{value:,}") for value in WHOLE)
    result = cli("init", "--train", "train.csv", "--test", "test.csv", "--out", "d.yaml")
    assert "If it means" in result.out + result.err and "If it means" in Path("d.yaml").read_text("utf-8")


def test_codes_that_are_equal_as_numbers_are_not_merged_in_silence():
    found, _ = start(f"1.{minor}" for minor in WHOLE % 13)
    assert any('"1.1" and "1.10" are read as one number' in note for note in found.notes)
    assert not start(f"{value:.2f}" for value in CENTS)[0].notes


def test_thousands_in_the_test_file_alone():
    cells = [*WHOLE[:TRAINING], *(european(f"{value:,}") for value in WHOLE[TRAINING:])]
    found, values = start(cells, test_separator=";")
    assert_same(values, WHOLE)
    assert any(note.startswith("v: ") for note in found.notes)
    with pytest.raises(InputError, match=r'test.csv, row \d+, column "v": "\d\.\d{3}" could have a decimal'):
        pipeline.run({"data": {"train": "train.csv", "test": "test.csv", "target": "y"}, "features": ["v"]})


@pytest.mark.parametrize("proof_in_test", [False, True])
def test_either_file_settles_the_mark_for_the_other(proof_in_test):
    doubtful, proof = ["1,234", "5,678"] * 2, ["1,234,567", "7"] * 2
    train, test = (doubtful, proof) if proof_in_test else (proof, doubtful)
    config = config_for({"v": train, "y": [0, 1, 1, 0]}, test={"v": test, "w": 0})
    assert list(pipeline.prepare(config, test=not proof_in_test).v) == [1234, 5678] * 2


def test_spaces_between_thousands_need_no_step():
    config = config_for({"v": ["36\u00a0470", "950", "1 234 567", "1'200.5"], "y": [0, 1, 1, 0]})
    assert list(pipeline.prepare(config).v) == [36_470, 950, 1_234_567, 1200.5]


def test_the_decimal_mark_reaches_number():
    rows = {"v": ["€1.098", "€881", "€950", "€2.500"], "y": [0, 1, 1, 0]}
    steps = [{"derive": {"n": "number(v)"}}]
    with pytest.raises(InputError, match=r'train.csv, row 2, column "v": "€1.098" could have a decimal mark'):
        pipeline.prepare(config_for(rows, ["n"], prepare=steps))
    told = config_for(rows, ["n"], data={"decimal": ","}, prepare=steps)
    assert list(pipeline.prepare(told).n) == [1098, 881, 950, 2500]
    pipeline.run(told)
    together, alone = (
        pipeline.load().predict(pd.DataFrame({"v": cells}), probabilities=True)
        for cells in (["€1.098", "1,5"], ["€1098"])
    )
    assert together.iloc[0, -1] == alone.iloc[0, -1]


@pytest.mark.parametrize(
    "odd",
    [
        {3: "unknown"},
        {130: "see note"},
        {3: "#DIV/0!", 9: "#VALUE!", 125: "#REF!"},
        {3: "inf", 4: "-Infinity"},
        {3: "-999999", 130: "-999999"},
        {3: "99999", 7: "-999"},
        {3: "365243", 4: "365243"},
        dict.fromkeys(range(0, ROWS, 2), "it's private"),
    ],
    ids=range(8),
)
def test_odd_cells_are_named_in_the_config_and_count_as_missing(odd):
    found, values = start(changed(CENTS.round(2), odd))
    assert_same(values, blanked(CENTS, odd))
    step = Path("c.yaml").read_text("utf-8").partition("prepare:")[2].partition("features:")[0]
    assert all(word in step for word in odd.values()) and any(note.startswith("v: ") for note in found.notes)


def test_units_are_brought_to_one():
    counts, units = RANDOM.integers(1, 15, ROWS), RANDOM.choice(["month", "month", "year", "week"], ROWS)
    _, values = start(
        f"{count} {unit}{'s' * int(count > 1)}" for count, unit in zip(counts, units, strict=True)
    )
    months = counts * pd.Series(units).map({"month": 1, "year": 12, "week": 7 * 12 / 365.25})
    np.testing.assert_allclose(values, months, rtol=1e-5)


def test_unknown_units_each_get_a_slope():
    found, _ = start(f"{value} {'bags' if value % 2 else 'crates'}" for value in WHOLE)
    assert {"cross": ["v_unit", "v_number"]} in found.features


@pytest.mark.parametrize(
    "codes", [["011", "0011", "11", "012"], ["02139", "10001", "94103"], ["01", "07", "12"]]
)
def test_codes_keep_their_zeros(codes):
    cells = RANDOM.choice(codes, ROWS)
    assert list(start(cells)[1]) == list(cells)


def test_a_config_reads_codes_as_text():
    config = config_for({"zip": ["02139", "10001"] * 3, "y": [0, 1] * 3}, ["area"])
    assert list(
        pipeline.prepare(config | {"prepare": [{"derive": {"area": "slice(zip, 0, 2)"}}]}).area[:2]
    ) == ["02", "10"]


@pytest.mark.parametrize(
    "form",
    [
        "%d.%m.%Y",
        "%m/%d/%y",
        "%Y%m%d",
        "%d%m%Y",
        "%y-%m-%d",
        "%Y/%m/%d",
        "%B %d, %Y",
        "%d-%b-%y",
        "%A, %d %B %Y",
        "%Y年%m月%d日",
    ],
)
def test_dates(form):
    assert_same(start(day.strftime(form) for day in DAYS)[1], in_days(DAYS))


@pytest.mark.parametrize(
    ("form", "shift"),
    [
        ("%m/%d/%Y %I:%M %p", 0),
        ("%a %b %d %H:%M:%S +0000 %Y", 0),
        ("%Y-%m-%d %H:%M:%S UTC", 0),
        ("%Y-%m-%dT%H:%M:%S+02:00", -2 / 24),
        ("%d/%m/%Y %H:%M:%S.500 -0130", 1.5 / 24 + 0.5 / 86_400),
    ],
)
def test_times_keep_their_zones_and_fractions(form, shift):
    assert_same(start(TIMES.strftime(form))[1], in_days(TIMES) + shift)


def test_a_time_with_no_zone_stays_as_it_is():
    hours = np.arange(ROWS) % 2 * 6
    cells = [f"{time}{'+06:00' * bool(hour)}" for time, hour in zip(TIMES, hours, strict=True)]
    assert_same(start(cells)[1], in_days(TIMES) - hours / 24)


def test_dates_in_several_formats():
    cells = [*DAYS[:TRAINING].strftime("%Y-%m-%d"), *DAYS[TRAINING:].strftime("%m/%d/%Y")]
    assert_same(start(cells)[1], in_days(DAYS))
    mixed = TIMES.where(np.arange(ROWS) % 4 > 0, DAYS)
    assert_same(
        start(text.removesuffix(" 00:00") for text in mixed.strftime("%m/%d/%Y %H:%M"))[1], in_days(mixed)
    )


def test_the_test_file_settles_the_order_of_day_and_month():
    firsts = pd.DatetimeIndex([day.replace(day=1 if row < TRAINING else 15) for row, day in enumerate(DAYS)])
    found, values = start(firsts.strftime("%m/%d/%Y"))
    assert_same(values, in_days(firsts))
    assert not any(note.startswith("v: ") for note in found.notes)
    found, _ = start(day.replace(day=day.day % 12 + 1).strftime("%m/%d/%Y") for day in DAYS)
    assert any("every date fits %m/%d/%Y too" in note for note in found.notes)


def test_dates_in_two_orders_are_not_guessed_at():
    rows = pd.DataFrame(
        {"v": [*DAYS[:70].strftime("%d/%m/%Y"), *DAYS[70:].strftime("%m/%d/%Y")], "x": CENTS, "y": Y}
    )
    assert "two orders" in pipeline.init(rows, target="y").left_out["v"]


@pytest.mark.parametrize(("first", "years"), [(1935, 70), (1940, 25), (1975, 50)])
def test_the_century_of_short_years(first, years):
    born = pd.Timestamp(first, 1, 2) + pd.to_timedelta(RANDOM.integers(365 * years, size=ROWS), "D")
    assert_same(start(born.strftime("%d/%m/%y"))[1], in_days(born))


@pytest.mark.parametrize(
    "odd", [{3: "9999-12-31"}, {3: "1900-01-01", 130: "0000-00-00"}, {5: "2020-02-30", 6: "now"}]
)
def test_a_placeholder_is_as_a_blank_date(odd):
    assert_same(start(changed(DAYS.strftime("%Y-%m-%d"), odd))[1], blanked(in_days(DAYS), odd))
    assert all(word in Path("c.yaml").read_text() for word in odd.values())


def test_a_date_that_cannot_be_read_is_named():
    days = ["2020-01-05", "2020-03-01", "N/A", "2020-04-09"]
    config = config_for({"d": days, "y": [0, 1, 1, 0]}, ["n"], test={"d": [days[0], "06/27/2020"], "w": 0})
    config["prepare"] = [{"derive": {"n": "date(d)"}}]
    message = 'test.csv, row 3, column "d": "06/27/2020" is not a date'
    with pytest.raises(InputError, match=message):
        pipeline.run(config)
    del config["data"]["test"]
    with pytest.raises(InputError, match=message):
        pipeline.run(config).predict("test.csv")


def test_an_amount_of_repeated_customers_is_no_category():
    random = np.random.default_rng(1)
    income, leaning = random.lognormal(7, 1, 240).round(), random.normal(size=240) * 3
    customer = random.integers(240, size=2400)
    rows = pd.DataFrame({"v": income[customer], "y": leaning[customer] + random.logistic(size=2400) > 0})
    assert pipeline.init(rows, target="y").features == ["v"]


def test_the_start_of_a_code_is_a_feature():
    random = np.random.default_rng(1)
    decks = random.choice(list("ABCD"), 600)
    rows = pd.DataFrame({"cabin": [f"{deck}/{at}" for at, deck in enumerate(decks)], "n": range(600)})
    rows["y"] = (decks == "A") ^ (random.random(600) < 0.15)
    assert pipeline.init(rows, target="y", id="n").features == ["cabin_start"]


def test_one_latin_1_byte_in_utf_8_is_named():
    save("t.csv", "x,y\n1,élevé\n2,bas\n".encode() + "3,élevé\n".encode("latin-1"))
    with pytest.raises(InputError, match=r"t.csv, line 4: .* UTF-8"):
        pipeline.run({"data": {"train": "t.csv", "target": "y"}, "features": ["x"]})


def test_an_error_in_a_workbook_is_not_a_blank():
    pd.DataFrame({"x": changed(CENTS, {4: "#DIV/0!"}), "y": Y}).to_excel("t.xlsx", index=False)
    with pytest.raises(InputError, match='row 6, column "x": "#DIV/0!" is not a number'):
        pipeline.run({"data": {"train": "t.xlsx", "target": "y"}, "features": ["x"]})


def test_a_code_that_is_kept_from_a_spreadsheet_stays_a_code():
    codes = [f"'{value % 20:05}" for value in WHOLE]
    assert list(start(codes)[1]) == codes


@pytest.mark.parametrize("odd", [{3: -9999, 4: -8888}, {3: -1, 130: -1}])
def test_negative_codes_among_positive_amounts_are_missing(odd):
    assert_same(start(changed(WHOLE * 5, odd))[1], blanked(WHOLE * 5, odd))


def test_dates_that_lost_their_format_in_a_spreadsheet():
    serials = (DAYS - pd.Timestamp("1899-12-30")).days
    cells = np.where(DAYS.day > 20, serials.astype(str), DAYS.strftime("%d/%m/%Y"))
    assert_same(start(cells)[1], in_days(DAYS))


def test_a_unit_may_stand_within_brackets_or_before_a_currency():
    expected = {
        "($1.5K)": (-1.5, "K"),
        "45k €": (45, "k"),
        "$9 / month": (9, "/ month"),
        "6.5 L/100km": (6.5, "L/100km"),
        "12.5 €-": (-12.5, "none"),
        "\u200e$7": (7, "none"),
    }
    steps = [{"derive": {"n": "quantity(v)", "u": "coalesce(unit(v), 'none')"}}]
    found = pipeline.prepare(config_for({"v": list(expected), "y": [0, 1] * 3}, ["n", "u"], prepare=steps))
    assert list(zip(found.n, found.u, strict=True)) == list(expected.values())


def test_an_average_of_columns_is_pointed_to_mean():
    with pytest.raises(InputError, match=r"Use mean\(\)"):
        pipeline.prepare(
            config_for({"v": [1, 2], "y": [0, 1]}, ["n"], prepare=[{"derive": {"n": "avg(v, v)"}}])
        )


def test_codes_that_lost_their_zeros_in_one_file_are_named():
    codes = [f"{2130 + value % 9:0{5 if row < TRAINING else 4}}" for row, value in enumerate(WHOLE)]
    assert any("zeros in front" in note for note in start(codes)[0].notes)
