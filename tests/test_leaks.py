"""No row's own outcome, and no copy of it, may raise a score."""

import numpy as np
import pandas as pd
import pytest
from helpers import config_for, prepared, table, titanic
from pytest import approx

import pipeline
from pipeline import InputError
from pipeline.data import copies, counts
from pipeline.data.columns import to_list


def test_a_groups_size_means_the_same_in_training_and_in_validation():
    random = np.random.default_rng(0)
    sizes = random.integers(1, 3, 900)
    family = np.repeat(np.arange(900), sizes)
    y = (sizes[family] == 2) ^ (random.random(len(family)) < 0.1)
    steps = [{"group": {"name": "size", "by": "family"}}]
    run = pipeline.run(config_for({"family": family, "y": y}, ["size"], prepare=steps, validation={}))
    assert run.record.train.accuracy == approx(0.9, abs=0.02) and run.validation["mean"] > 0.83


@pytest.mark.parametrize(
    ("stat", "column"),
    [(stat, "x") for stat in ("count", "mean", "median", "min", "max", "sum", "mode", "std")]
    + [("mode", "t")],
)
def test_a_new_row_gets_the_group_statistic_that_it_would_as_a_training_row(stat, column):
    random = np.random.default_rng(0)
    choices = {"k": [*range(14), None], "x": [1, 2, 3, 5, 8, None], "t": ["d", "b", "a", "c", None]}
    old, new = ({name: random.choice(values, 40).tolist() for name, values in choices.items()} for _ in "ab")
    step = {"group": {"name": "g", "by": "k", "column": column, "stat": stat, "where": "x != 3"}}
    found = to_list(prepared([step], table(**old), others=[table(**new)])[1]["g"])
    joined = (table(**{name: [*old[name], new[name][row]] for name in old}) for row in range(40))
    assert found == approx([to_list(prepared([step], rows)[0]["g"])[-1] for rows in joined])


@pytest.mark.parametrize(("seed", "pairs", "smoothing"), [(0, 0, 5), (1, 0, 0), (2, 2, 5), (3, 50, 1000)])
def test_the_rate_of_keys_that_hardly_repeat_is_not_significant(seed, pairs, smoothing):
    keys = np.append(np.arange(200 - pairs), np.arange(pairs))
    steps = [{"target_rate": {"name": "rate", "by": "key", "smoothing": smoothing}}]
    rows = {"key": keys, "y": np.random.default_rng(seed).integers(2, size=200)}
    config = config_for(rows, ["rate"], prepare=steps)
    assert pipeline.prepare(config).rate[pairs : 200 - pairs].nunique() == 1
    assert not pipeline.run(config).coefficients.p_value[0] < 0.05


@pytest.mark.parametrize(
    "step",
    [
        {"group": {"name": "new", "by": "Ticket", "column": "Twice", "stat": "mean"}},
        {"group": {"name": "new", "by": "Ticket", "where": "Twice > 1", "scope": "all"}},
        {"fill": {"name": "new", "column": "Twice", "with": "mean", "by": "Ticket"}},
        {"fill": {"name": "new", "column": "Age", "with": "mean", "by": "Twice"}},
        {"target_rate": {"name": "new", "by": "Twice"}},
    ],
)
def test_no_step_learns_from_the_rates_of_particular_rows(step):
    steps = [{"target_rate": {"name": "Rate", "by": "Ticket"}}, {"derive": {"Twice": "Rate * 2"}}, step]
    with pytest.raises(InputError, match="its own label back"):
        pipeline.run(titanic(["new"], prepare=steps))


def test_a_rate_may_be_cut_into_bands_or_filled_with_one_value():
    steps = [
        {"target_rate": {"name": "Rate", "by": "Ticket"}},
        {"fill": {"column": "Rate", "with": "median"}},
        {"bin": {"column": "Rate", "quantiles": 3}},
    ]
    assert pipeline.run(titanic(["Rate"], prepare=steps)).converged


def disguises(rows=1000):
    random = np.random.default_rng(0)
    x = random.normal(size=rows)
    y = x + random.logistic(size=rows) > 0.5
    return pd.DataFrame(
        {
            "x": x,
            "strong": y ^ (random.random(rows) < 0.05),
            "exact": np.where(y, "Yes", "No"),
            "status": np.where(y, random.choice(list("abcde"), rows), random.choice(list("vwxyz"), rows)),
            "reason": np.where(y, random.choice([f"r{at}" for at in range(60)], rows), None),
            "refund": np.where(y, random.uniform(5, 200, rows).round(2), 0),
            "all_but_one": y ^ (np.arange(rows) == 7),
            "y": y,
        }
    )


@pytest.mark.parametrize("column", ["exact", "status", "reason", "refund", "all_but_one"])
def test_a_run_names_a_feature_that_is_the_target_in_disguise(column):
    notes = pipeline.run(config_for(disguises(), ["x", "strong", column])).notes
    assert [note.partition(":")[0] for note in notes if "leak the answer" in note] == [column]


def test_a_run_names_a_feature_that_is_the_amount_in_disguise():
    y = np.random.default_rng(0).lognormal(size=(2, 300))
    rows = {"x": y[0] + y[1] / 9, "tax": (y[0] * 19).round(2), "y": y[0]}
    notes = pipeline.run(config_for(rows, validation={"metric": "rmse", "folds": 0})).notes
    assert [note.partition(":")[0] for note in notes if "leak the answer" in note] == ["tax"]


def berkeley():
    """Bickel, Hammel and O'Connell's (1975) admissions: admitted and refused, by department."""
    men = [(512, 313), (353, 207), (120, 205), (138, 279), (53, 138), (22, 351)]
    women = [(89, 19), (17, 8), (202, 391), (131, 244), (94, 299), (24, 317)]
    cells = pd.MultiIndex.from_product([list("ABCDEF"), ["M", "F"], [1, 0]], names=["dept", "sex", "y"])
    return cells.to_frame(index=False).assign(n=np.hstack([men, women]).ravel())


@pytest.mark.parametrize("numbered", [False, True])
def test_a_table_of_counts_scores_as_its_expansion(numbered):
    short, found = berkeley(), []
    expanded = short.loc[short.index.repeat(short.n)].drop(columns="n")
    for rows, data in ((short.reset_index() if numbered else short, {"weight": "n"}), (expanded, {})):
        config = config_for(rows, ["sex"], data=data, model={"l2": 0}, validation={"folds": 5, "repeats": 1})
        found.append(pipeline.compare(pipeline.run(config), pipeline.run(config, "features+=dept")))
    assert found[0].verdict == "better" and found[0].log_loss == found[1].log_loss
    assert found[0].log_loss.change == approx(-0.083, abs=0.002)


@pytest.mark.parametrize(("flips", "scale"), [(30, 1), (10**7, 1), (30, 0.01)])
def test_counts_of_coin_flips_validate_at_chance(flips, scale, monkeypatch):
    monkeypatch.setattr(counts, "MOST_ROWS", 0)
    heads = np.random.default_rng(0).binomial(flips, 0.5, 300)
    rows = {
        "coin": np.repeat(np.arange(300), 2),
        "y": [1, 0] * 300,
        "n": np.c_[heads, flips - heads].ravel() * scale,
    }
    steps = [{"target_rate": {"name": "rate", "by": "coin"}}]
    run = pipeline.run(
        config_for(rows, ["rate"], data={"weight": "n"}, prepare=steps, validation={"folds": 5})
    )
    assert run.validation["mean"] == approx(0.5, abs=0.03)


def test_a_weight_never_puts_a_distinct_row_on_both_sides_of_a_fold():
    y = np.random.default_rng(0).integers(2, size=300)
    config = config_for(
        {"key": range(300), "y": y, "n": 20}, [{"onehot": "key"}], data={"weight": "n"}, validation={}
    )
    run = pipeline.run(config)
    assert run.record.rows == 300 and run.validation["mean"] < 0.58


@pytest.mark.parametrize("sample_rows", [400, 100_000])
def test_copies_of_a_row_share_its_fold(sample_rows, monkeypatch):
    monkeypatch.setattr(copies, "SAMPLE_ROWS", sample_rows)
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"a": random.normal(size=500), "b": random.integers(200, size=500), "y": random.integers(2, size=500)}
    )
    rows = pd.concat([rows] * 3, ignore_index=True).reset_index(names="id")
    run = pipeline.run(config_for(rows, ["a", {"onehot": "b"}], validation={"folds": 5}))
    assert run.validation["mean"] < 0.56 and run.notes[0].startswith("1,000 training rows repeat another row")
    assert (run.out_of_fold.fold.groupby(rows.a).nunique() == 1).all()


@pytest.mark.parametrize("times", [1, 3])
def test_an_equal_amount_shows_a_copy_where_the_columns_cannot(times):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"a": random.integers(12, size=600), "b": random.integers(12, size=600)})
    rows = pd.concat([rows.assign(y=(100 * random.normal(size=600) + 20 * rows.a).round(1))] * times)
    features = [{"cross": [{"onehot": "a"}, {"onehot": "b"}]}]
    run = pipeline.run(config_for(rows, features, validation={"folds": 5, "metric": "rmse"}))
    assert run.validation["mean"] > 100  # the noise, which only a copy could predict
    assert any("repeat another row" in note for note in run.notes) == (times > 1)


def test_rows_that_are_equal_by_chance_are_no_copies():
    random = np.random.default_rng(0)
    level = random.integers(100, size=1500)
    run = pipeline.run(
        config_for({"level": level, "y": level % 2}, [{"onehot": "level"}], validation={"folds": 5})
    )
    assert run.validation["mean"] > 0.99 and not any("repeat" in note for note in run.notes)


@pytest.mark.parametrize(("distance", "is_named"), [(10, True), (2, False)])
def test_a_number_that_parts_the_classes_is_named(distance, is_named):
    y = np.arange(200) % 2
    rows = {"score": np.random.default_rng(0).normal(size=200) + distance * y, "y": y}
    notes = pipeline.run(config_for(rows)).notes
    assert any(note.startswith("score: one cut in its values tells") for note in notes) == is_named
