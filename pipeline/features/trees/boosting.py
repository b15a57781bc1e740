"""Gradient boosting, by LightGBM: the mean of several boosters, each stopped early on rows of its own."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.errors import InputError
from pipeline.model.family import Binomial, Gaussian, Laplace, Multinomial
from pipeline.model.outcomes import Outcomes
from pipeline.parallel import cores, parallel_map

Inputs = Any  # (rows, columns), as a NumPy array or, with words, a SciPy one

MANY_ROWS = 250_000  # from here on one booster is enough, and LightGBM's own threads pay for themselves
MANY_PREDICTIONS = 1_000_000  # rows times rounds, from which threads pay for themselves too
MOST_ROUNDS = 2_000
CHECK_EVERY = 5  # rounds
PATIENCE = 30  # rounds without a gain
LEAST_GAIN = 1e-4  # of the first loss; without it, classes that can be told apart perfectly never stop
FEW_ROWS = 50  # below this, there are too few to sample from
LEVEL_ROWS = 10  # that a split needs of a level. LightGBM's 100 leaves a small table's categories unused
OBJECTIVES = {Binomial: "binary", Multinomial: "multiclass", Gaussian: "l2", Laplace: "l1"}

# The boosters take turns at two styles. Random cuts give smoother curves, and the best cuts sharper steps.
RANDOM_CUTS = {
    "extra_trees": True,
    "learning_rate": 0.08,
    "num_leaves": 64,
    "min_data_in_leaf": 2,
    "path_smooth": 5,
}
BEST_CUTS = {
    "learning_rate": 0.06,
    "num_leaves": 31,
    "min_data_in_leaf": 5,
    "feature_fraction_bynode": 0.3,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
}
LARGE = {"learning_rate": 0.1, "num_leaves": 63, "min_data_in_leaf": 50, "feature_fraction": 0.7}


class NoLightGBM(InputError):
    """The fault is in the installation, and not in a config or a stored model."""


def lightgbm() -> Any:
    try:
        import lightgbm
    except ImportError:
        raise NoLightGBM(
            'trees need LightGBM. Install it with: pip install "logit-pipeline[trees]"'
        ) from None
    except OSError as error:
        raise NoLightGBM(f"LightGBM cannot be loaded ({error}). On macOS, run: brew install libomp") from None
    return lightgbm


class Booster(NamedTuple):
    model: Any  # a lightgbm.Booster, which may have grown past its best round
    rounds: int  # at least 1; each has a tree for each output

    def predict(self, X: Inputs, **options: bool) -> Floats:
        if X.shape[1] != self.model.num_feature():
            raise ValueError("its trees do not fit its features")
        threads = cores() if X.shape[0] * self.rounds >= MANY_PREDICTIONS else 1
        return np.asarray(
            self.model.predict(
                X, num_iteration=self.rounds, raw_score=True, num_threads=threads, verbosity=-1, **options
            )
        )


@dataclass(frozen=True)
class Ensemble:
    """z = bias + scale * the sum of all the trees."""

    boosters: list[Booster]
    bias: Floats
    scale: float

    def logits(self, X: Inputs) -> Floats:
        total = np.zeros((*self.bias.shape, X.shape[0]))
        for booster in self.boosters if X.shape[0] else []:
            total += booster.predict(X).T
        return self.bias[..., None] + self.scale * total

    def shapley_values(self, X: Floats) -> Floats:
        """(outputs?, columns + 1, rows). The last is the mean z, and with it they add up to each row's."""
        rows, columns = X.shape
        total = np.zeros((*self.bias.shape, columns + 1, rows))
        for booster in self.boosters if rows else []:
            total += self.scale * booster.predict(X, pred_contrib=True).T.reshape(total.shape)
        total[..., -1, :] += self.bias[..., None]
        return total


class Boosted(NamedTuple):
    ensemble: Ensemble
    held_out: Ints  # the training rows that some booster did not learn from
    logits: Floats  # of those rows, each from that booster


def boost(X: Inputs, categories: list[int], outcomes: Outcomes, parts: list[Ints], seed: int) -> Boosted:
    """`categories` are the columns that hold codes, and `parts` the rows that stop each booster.
    The result is the same on any number of cores."""
    library, family, rows = lightgbm(), outcomes.family, len(outcomes.values)
    bias, scale = _start(outcomes)
    if not parts or not X.shape[1]:
        return Boosted(Ensemble([], bias, scale), np.arange(rows), bias[..., None] + np.zeros(rows))
    has_words = not isinstance(X, np.ndarray)
    options = _shared_options(outcomes) | (_for_words(rows) if has_words else {})
    # LightGBM holds these in single precision, and its penalty expects weights near 1.
    labels = outcomes.values if family.classes else (outcomes.values - bias) / scale
    weights = None if outcomes.weights is None else outcomes.weights / outcomes.weights.mean()
    first = np.tile(bias, (rows, 1)).squeeze() if family.classes else None
    binned = library.Dataset(
        X, labels, weight=weights, init_score=first, categorical_feature=categories, params=options
    ).construct()

    def grow(number: int) -> tuple[list[Booster], Floats]:
        stopping = parts[number]
        learning = np.setdiff1d(np.arange(rows), stopping, assume_unique=True)
        own = (
            options
            | ({} if has_words else _style(number, rows))
            | {"seed": (seed * len(parts) + number) % 2**31}
        )
        model = library.Booster(own, binned.subset(learning.tolist()))
        model.add_valid(binned.subset(stopping.tolist()), "stopping")
        rounds = _grow_until_no_gain(model)
        found = [Booster(model.free_dataset(), rounds)] if rounds else []
        return found, Ensemble(found, bias, scale).logits(X[stopping])

    grown = parallel_map(grow, range(len(parts)))
    ensemble = Ensemble([booster for found, _ in grown for booster in found], bias, scale / len(parts))
    return Boosted(ensemble, np.concatenate(parts), np.concatenate([z for _, z in grown], axis=-1))


def _start(outcomes: Outcomes) -> tuple[Floats, float]:
    """The constant z that the trees add to, and the unit that they work in."""
    if outcomes.family.classes:  # a class that these rows lack counts as half a row
        least = 0.5 / len(outcomes.values)
        shares = np.average(outcomes.y, axis=-1, weights=outcomes.weights)
        return outcomes.family.link(np.clip(shares, least, 1 - least)), 1.0
    return outcomes.baseline(), float(outcomes.values.std()) or 1.0


def _shared_options(outcomes: Outcomes) -> dict[str, Any]:
    rows = len(outcomes.values)
    level_rows = min(LEVEL_ROWS, 1 + rows // LEVEL_ROWS)
    return {
        "objective": OBJECTIVES[type(outcomes.family)],
        "num_class": outcomes.family.outputs,
        "boost_from_average": False,
        "lambda_l2": 1,
        "min_data_per_group": level_rows,
        "cat_smooth": level_rows,
        "min_data_in_bin": 1,
        "feature_pre_filter": False,  # the boosters share the bins, but not the size of a leaf
        "num_threads": cores() if rows >= MANY_ROWS else 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }


def _for_words(rows: int) -> dict[str, Any]:
    """Each split costs time for every bin of every token, so there are fewer splits, bins and tokens."""
    return {
        "learning_rate": 0.2,
        "num_leaves": 16,
        "min_data_in_leaf": min(5, 1 + rows // FEW_ROWS),
        "feature_fraction": 0.3,
        "min_data_in_bin": min(50, 1 + rows // FEW_ROWS),
        "feature_pre_filter": True,
    }


def _style(number: int, rows: int) -> dict[str, Any]:
    if rows >= MANY_ROWS:
        return LARGE
    return BEST_CUTS if number % 2 and rows >= FEW_ROWS else RANDOM_CUTS


def _grow_until_no_gain(model: Any) -> int:
    """The number of rounds that was best for the stopping rows."""

    def loss() -> float:
        return float(model.eval_valid()[0][2])

    best_loss, best_round, gained_at = loss(), 0, 0
    least_gain = LEAST_GAIN * best_loss
    for attempts in range(CHECK_EVERY, MOST_ROUNDS + 1, CHECK_EVERY):
        for _ in range(CHECK_EVERY):
            model.update()  # it adds no tree if it finds no split
        if (now := loss()) < best_loss - least_gain:
            best_loss, best_round, gained_at = now, model.current_iteration(), attempts
        elif attempts - gained_at >= PATIENCE:
            break
    return best_round
