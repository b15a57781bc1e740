"""What every step and term promises. A new one needs a line here, or the first test fails."""

import msgspec
import numpy as np
import pytest
from helpers import table, training

from pipeline.config.check import check
from pipeline.data.columns import kind_of, take_rows, to_list
from pipeline.data.dataset import Schema
from pipeline.data.types import ColumnType
from pipeline.features.design import build_matrix
from pipeline.features.linear import fit_linear, learn_features
from pipeline.features.prepare import prepare
from pipeline.features.steps import Step
from pipeline.features.terms import Term
from pipeline.metrics.decision import Rule
from pipeline.model.settings import Settings
from pipeline.options import as_written
from pipeline.runs.model import Model
from pipeline.runs.model_file import read_model, to_json

STEPS = [
    {"encode": {"name": "new", "column": "c", "values": {"a": 1, "b": 2}, "default": 0}},
    {"encode": {"name": "new", "column": "k", "values": {1: "one"}, "default": "more"}},
    {"fill": {"name": "new", "column": "x", "with": "median", "by": ["c", "k"]}},
    {"fill": {"name": "new", "column": "c", "with": "mode", "by": "f"}},
    {"fill": {"name": "new", "column": "f", "with": False}},
    {"extract": {"name": "new", "column": "t", "pattern": r"(\d)/"}},
    {"derive": {"new": "concat(c, slice(t, 0, 1)) if x > 0 or f else lower(c)"}},
    {"derive": {"new": "number(split(t, '/', -1)) + length(c)"}},
    {"bin": {"name": "new", "column": "x", "quantiles": 3}},
    {"bin": {"name": "new", "column": "x", "edges": [0, 1]}},
    {"group": {"name": "new", "by": ["c", "k"], "stat": "count", "where": "x > 0"}},
    {"group": {"name": "new", "by": "k", "column": "c", "stat": "mode", "scope": "all"}},
    {"group": {"name": "new", "by": "t", "column": "x", "stat": "median"}},
    {"target_rate": {"name": "new", "by": "t", "count": "others"}},
    {"target_rate": {"name": "new", "by": "c", "smoothing": 2, "log_odds": True, "where": "k > 1"}},
]
TERMS = [
    "x",
    "f",
    "c",
    {"onehot": "k"},
    {"onehot": {"column": "t", "min_count": 3}},
    {"missing": "c"},
    {"words": {"column": "t", "characters": 3}},
    {"spline": {"column": "x", "knots": 4}},
    {"poly": {"columns": ["x", "k"], "degree": 3}},
    {"curve": "x"},
    {"surface": ["x", "k"]},
    {"surfaces": ["x", "k", "f"]},
    {"cross": ["c", {"onehot": "f"}]},
    {"cross": ["x", "k", "f"]},
    {"cross": [{"cross": ["c", {"spline": "x"}]}, {"missing": "t"}]},
]
CASES = [([step], "new") for step in STEPS] + [([], term) for term in TERMS]
ROWS = 90


def columns(seed=0):
    random = np.random.default_rng(seed)
    full = {
        "x": random.normal(size=ROWS).tolist(),
        "k": random.integers(1, 4, ROWS).tolist(),
        "f": (random.random(ROWS) < 0.5).tolist(),
        "c": random.choice(["a", "b", "\u00c7"], ROWS).tolist(),
        "t": [f"{a}/{b}" for a, b in random.integers(0, 6, (ROWS, 2))],
    }
    return {
        name: [None if random.random() < 0.1 else value for value in values] for name, values in full.items()
    }


def fitted(case, rows=None, l2=1.0):
    rows = table(**columns()) if rows is None else rows
    ready = prepare(check(case[0], list[Step]), training(rows))
    learned, settings = learn_features([check(case[1], Term)], ready.ready.table), Settings(l2=l2)
    linear, _ = fit_linear(build_matrix(learned, ready.ready.outcomes, settings), settings)
    types = {name: ColumnType(kind_of(rows[name])) for name in rows.columns}
    return Model(Schema(ready.ready.target, None, types, None, None), ready.fitted, linear, Rule())


def test_every_step_and_term_is_covered():
    assert {next(iter(step)) for step in STEPS} == set(Step.kinds()) - {"filter"}  # it makes no column
    assert {next(iter(term)) if isinstance(term, dict) else "" for term in TERMS} == set(Term.kinds())


@pytest.mark.parametrize(
    "case", CASES, ids=lambda case: msgspec.json.encode(case[0] or case[1]).decode()[:50]
)
class TestContract:
    def test_a_row_scores_the_same_alone_reordered_or_in_a_batch(self, case):
        model, new = fitted(case), columns(1)
        together = model.logits(table(**new))
        assert np.isfinite(together).all() and np.ptp(together) > 0
        for rows in ([], [0], [5], [7, 3, 3], range(ROWS)[::-1]):
            rows = np.array(rows, int)
            np.testing.assert_allclose(model.logits(table(**new).take(rows)), together[rows], atol=1e-12)
        whole = next(row for row in range(ROWS) if all(values[row] is not None for values in new.values()))
        assert model.logits(
            table(**{name: [values[whole]] for name, values in new.items()})
        ) == pytest.approx(together[whole], abs=1e-12)

    @pytest.mark.parametrize("l2", [0, 1])
    def test_unseen_levels_and_wild_numbers_give_finite_scores(self, case, l2):
        new = table(x=[1e9, -1e9], k=[99, 0], f=[True, False], c=["new", "a"], t=["?", "7/7"])
        assert np.isfinite(fitted(case, l2=l2).logits(new)).all()

    @pytest.mark.parametrize("name", "xkfct")
    def test_an_all_missing_column_does_no_harm(self, case, name):
        rows = table(**columns())
        blank = rows.assign(**{name: rows[name].mask(np.ones(ROWS, bool))})
        assert np.isfinite(fitted(case).logits(blank)).all()
        assert np.isfinite(fitted(case, blank).logits(rows)).all()

    def test_the_input_is_left_alone_and_a_refit_gives_the_same(self, case):
        rows = table(**columns())
        first = fitted(case, rows)
        first.logits(rows)
        assert {name: to_list(rows[name]) for name in rows.columns} == columns()
        assert to_json(first) == to_json(fitted(case, rows))

    def test_it_survives_saving(self, case, tmp_path):
        model, new = fitted(case), table(**columns(1))
        (tmp_path / "model.json").write_bytes(to_json(model))
        assert (read_model(tmp_path / "model.json").logits(new) == model.logits(new)).all()

    def test_it_has_a_name_for_each_weight_and_writes_itself_back(self, case):
        linear = fitted(case).predictor
        names = linear.features[0].names()
        assert len(set(names)) == len(names) == linear.weights[0][:-1].size
        for entry, family in ((case[1], Term), *((step, Step) for step in case[0])):
            assert check(as_written(check(entry, family)), family) == check(entry, family)


@pytest.mark.parametrize("step", STEPS)
def test_a_fold_is_prepared_as_if_its_rows_were_all_there_is(step):
    rows, test = table(**columns()), table(**columns(1))
    steps = check([{"fill": {"column": "k", "with": "mean"}}, step], list[Step])
    kept, held = np.arange(60), np.arange(60, ROWS)
    fold, held_table = prepare(steps, training(rows, others=[test])).fold(kept, held, ["new"])
    alone = prepare(steps, training(take_rows(rows, kept), others=[take_rows(rows, held), test])).ready
    assert to_list(fold.table["new"]) == to_list(alone.table["new"])
    assert to_list(held_table["new"]) == to_list(alone.others[0]["new"])
