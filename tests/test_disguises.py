"""A copy of an amount is a leak, and a strong cause of it is not."""

import numpy as np
import pandas as pd
import pytest

from pipeline.evaluation.leaks import find_leaks
from pipeline.model.family import family_for
from pipeline.model.outcomes import Outcomes


def leaks(columns, amounts):
    return set(find_leaks(pd.DataFrame(columns).astype(float), Outcomes(amounts, family_for(0))))


@pytest.mark.parametrize("rows", [200, 5000])
def test_rounded_and_transformed_copies_of_an_amount_are_found(rows):
    y = np.random.default_rng(0).lognormal(8, 1, rows).round()
    copies = {
        "log": np.log(y),
        "inverse": 1 / y,
        "rounded": y.round(-3),
        "quartile": pd.qcut(y, 4, labels=False),
        "with slips": np.where(np.arange(rows) % 200, y, 0),
        "with gaps": np.where(np.arange(rows) % 2, y, np.nan),
    }
    assert leaks(copies, y) == set(copies)


@pytest.mark.parametrize("rows", [200, 5000])
@pytest.mark.parametrize("levels", [2, 5, 10, 30, 10**6])
def test_a_strong_cause_of_an_amount_is_no_leak(rows, levels):
    random = np.random.default_rng(0)
    x = random.integers(0, levels, rows)
    y = 2 * x + 0.05 * np.std(2 * x) * random.normal(size=rows)
    assert not leaks({"x": x, "marks the highest": y == y.max()}, y)
