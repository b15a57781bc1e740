"""The `curve`, `surface` and `surfaces` terms."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from helpers import config_for, table
from pytest import approx

import pipeline
from pipeline.errors import InputError
from pipeline.features.feature import learn_feature
from pipeline.features.terms import Curve, Surface, Surfaces
from pipeline.features.terms.waves import _smoothest

EVEN = np.linspace(0, 1, 321)


def columns_of(term, **columns):
    feature, block = learn_feature(term, table(**{name: values.tolist() for name, values in columns.items()}))
    assert len(feature.names()) == len(set(feature.names())) == block.width
    return block.numbers.values


def test_a_curve_is_a_standard_line_and_the_cosines_of_the_rank():
    line, *waves = columns_of(Curve(["x"], 6), x=EVEN)
    assert (line.mean(), line.std()) == approx((0, 1)) and np.corrcoef(line, EVEN)[0, 1] > 0.9999
    assert waves == approx(np.array([math.sqrt(2) * np.cos(k * np.pi * EVEN) / k for k in range(1, 6)]))


def test_waves_ignore_the_unit_and_hardly_see_a_logarithm():
    waves = columns_of(Curve(["x"], 4), x=EVEN)
    assert columns_of(Curve(["x"], 4), x=1e3 * EVEN + 1e6) == approx(waves, abs=1e-6)
    assert columns_of(Curve(["x"], 4), x=np.exp(8 * EVEN))[1:] == approx(waves[1:], abs=0.01)


def test_one_outlier_hardly_moves_the_other_rows():
    clean = columns_of(Curve(["x"]), x=EVEN)
    assert columns_of(Curve(["x"]), x=np.append(EVEN[:-1], 1e12))[:, :310] == approx(clean[:, :310], abs=0.02)


@pytest.mark.parametrize("x", [[np.nan] * 4, [7.0] * 4, [0, 1, np.nan, 1], [0, 1, 2, 2]])
def test_few_values_get_few_finite_columns(x):
    x = np.array(x, float)
    for values in (columns_of(Curve(["x"]), x=x), columns_of(Surface(["x", "z"]), x=x, z=x[::-1])):
        assert np.isfinite(values).all() and len(values) <= 4


def test_a_surface_multiplies_the_waves_of_its_columns():
    z = np.random.default_rng(0).permutation(EVEN)
    a, b = (columns_of(Curve(["x"]), x=values) for values in (EVEN, z))
    made = columns_of(Surface(["x", "z"], 3), x=EVEN, z=z)
    assert made == approx(np.array([a[1] * b[1], a[2] * b[1], a[1] * b[2]]))
    assert columns_of(Surfaces(["x", "z", "w"], 3), x=EVEN, z=z, w=z)[2] == approx(b[1] ** 2)


@pytest.mark.parametrize(
    ("most", "fewest", "size"), [((40, 40), 2, 40), ((9, 2, 9), 3, 30), ((8,) * 4, 2, 60)]
)
def test_the_products_are_the_smoothest_of_all(most, fewest, size):
    every = (
        [1.5 * k for k in waves if k] for waves in itertools.product(*(range(count + 1) for count in most))
    )
    smoothest = sorted(math.prod(waves) for waves in every if len(waves) >= fewest)[:size]
    assert [math.prod(1.5 * k for _, k in product) for product in _smoothest(most, fewest, size)] == smoothest


def test_a_stored_model_follows_a_bend_and_a_saddle_and_stays_level_beyond_its_range():
    random = np.random.default_rng(0)
    x, z = random.uniform(-2, 2, (2, 1000))
    rows = {"x": x, "z": z, "y": np.abs(x) + x * z + 0.1 * random.normal(size=1000)}
    features = [{"curve": ["x", "z"]}, {"surface": {"columns": ["x", "z"], "size": 40}}]
    config = config_for(rows, features, model={"l2": "auto"}, validation={"folds": 0, "metric": "rmse"})
    stored = pipeline.load(pipeline.run(config).id)
    predicted = stored.predict(table(x=[-1.0, 0.5, 9.0, 1e9], z=[1.0, -1.5, 0.0, 0.0])).y.tolist()
    assert predicted[:2] == approx([0, -0.25], abs=0.1) and predicted[2] == predicted[3]


def test_a_surface_of_one_column_is_refused():
    with pytest.raises(InputError, match="use curve"):
        Surface(["x"])


def test_penalties_from_a_sample_predict_as_well_as_those_from_all_rows(monkeypatch):
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 12_000))
    rows = pd.DataFrame({"x": x, "noise": noise, "y": np.sin(2 * x) + random.logistic(size=12_000) > 3})
    config = config_for(rows, [{"curve": ["x", "noise"]}], model={"l2": "auto"}, validation={"folds": 0})
    whole = pipeline.run(config)
    monkeypatch.setattr("pipeline.model.penalty.TUNING_ROWS", 2_000)
    sampled = pipeline.run(config)
    first, second = (run.predict(rows, probabilities=True).y_True for run in (whole, sampled))
    assert sampled.converged and sampled.findings.l2 != whole.findings.l2
    assert (first - second).abs().mean() < 0.002 and second.mean() == pytest.approx(rows.y.mean())


def test_nearly_separated_classes_get_penalties_as_good_as_the_best_single_one():
    random = np.random.default_rng(0)
    X = random.normal(size=(2400, 6))
    rows = pd.DataFrame(X).add_prefix("x").assign(y=(X @ random.normal(size=(6, 5))).argmax(axis=1))
    config = config_for(rows[:400], validation={"folds": 0})

    def loss(l2):
        predicted = pipeline.run(config, {"model.l2": l2}).predict(rows[400:], probabilities=True)
        return -np.log(predicted.to_numpy()[range(2000), rows.y[400:]]).mean()

    assert loss("auto") < 1.15 * min(map(loss, (0.001, 0.01, 0.1, 1)))
