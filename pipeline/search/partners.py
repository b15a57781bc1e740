"""Which columns are worth crossing."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.columns import codes_of, kind_of, numbers
from pipeline.search.columns import Ingredient
from pipeline.search.judge import Judge
from pipeline.search.moves import Move

MOST_CELLS = 20_000_000


def ranked(judge: Judge) -> list[Ingredient]:
    """The most telling first: by its gain alone, or in its best product with another."""
    moves = judge.moves
    ingredients = moves.pantry.ingredients
    alone = judge.screen(
        judge.fit([], 1.0), [Move(moves.plain_form(ingredient)) for ingredient in ingredients]
    )
    return [ingredients[at] for at in np.argsort(-np.maximum(alone, _in_a_pair(judge)), kind="stable")]


def _in_a_pair(judge: Judge) -> Floats:
    """Two columns may tell nothing alone and much together. One matrix product scores all the pairs:
    a product whose correlation with the label is r would save about r^2 / 2 of log loss."""
    ingredients, labels = judge.moves.pantry.ingredients, judge.outcomes
    gains = np.full(len(ingredients), -np.inf)
    chosen = [
        at for at, each in enumerate(ingredients) if each.crosses and (each.numeric or each.levels == 2)
    ]
    if len(chosen) < 2:
        return gains
    rows = slice(MOST_CELLS // len(chosen))
    columns = [judge.table[ingredients[at].tamed or ingredients[at].name] for at in chosen]
    X = np.array(
        [(codes_of if kind_of(column) == "text" else numbers)(column)[rows] for column in columns], float
    )
    X = np.nan_to_num(
        X - np.nansum(X, axis=1, keepdims=True) / np.isfinite(X).sum(axis=1, keepdims=True).clip(1)
    )
    X /= X.std(axis=1, keepdims=True) + 1e-100
    squares = np.zeros((len(X), len(X)))
    for y in np.atleast_2d(labels.y[..., rows]):
        squares = np.maximum(squares, ((X * (y - y.mean())) @ X.T / len(y)) ** 2 / (y.var() + 1e-100))
    np.fill_diagonal(squares, 0)
    by_luck = 4 * np.log(len(X)) / X.shape[1]  # about the best of so many pairs of noise
    gains[chosen] = (squares.max(axis=1) - by_luck) / 2
    return gains
