"""The model on plain arrays, with the interface that scikit-learn's tools expect.

scikit-learn is not needed. Its conventions fix the wording of some messages here.
"""

import inspect
import sys
import warnings
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arrays import Floats
from pipeline.errors import InputError, listed, suggest
from pipeline.model.arguments import as_classes, as_matrix, as_weights, preset_scales
from pipeline.model.family import Family, family_for
from pipeline.model.fit import fit
from pipeline.model.outcomes import Outcomes
from pipeline.model.problem import Problem
from pipeline.model.settings import Settings

DEFAULTS = msgspec.structs.asdict(Settings()) | {"scale": "auto"}
del DEFAULTS["kind"]  # a config's choice between this model and trees


class LogisticRegression:
    """Takes the keys of a config's `model` section: `LogisticRegression(l2=0, scale="none")`.

    X is an array, a DataFrame of numbers or a SciPy sparse matrix. `scale="auto"` is `standard`, but `none`
    for a sparse matrix, where scaling would free the rarest columns from the penalty. As in a config,
    true/false columns and sparse 0/1 columns are never scaled. `coef_` and `intercept_` are in the columns'
    own units.
    """

    def __init__(self, **model_keys: Any) -> None:
        self.set_params(**DEFAULTS | model_keys)

    # scikit-learn and `help` read the keys from here.
    __init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
        + [inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=DEFAULTS[key]) for key in DEFAULTS]
    )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {key: getattr(self, key) for key in DEFAULTS}

    def set_params(self, **model_keys: Any) -> Self:
        for key in model_keys.keys() - DEFAULTS.keys():
            raise InputError(f'LogisticRegression has no key "{key}". {suggest(key, DEFAULTS)}')
        vars(self).update(model_keys)
        return self

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        matrix = as_matrix(X)
        if not matrix.columns:
            shape = (matrix.rows, 0)
            raise InputError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required. Add one.")
        settings = self._settings(sparse=matrix.sparse is not None)
        classes, labels = as_classes(y, matrix.rows)
        weights = as_weights(sample_weight, labels)
        outcomes = Outcomes(labels, family_for(len(classes)), weights)
        result = fit(Problem(matrix, outcomes, preset_scales(X, matrix, settings.scale, weights)), settings)

        coefficients, bias = result.coefficients
        self.coef_, self.intercept_, self.classes_ = np.atleast_2d(coefficients), np.atleast_1d(bias), classes
        self.converged_, self.l2_, self.n_features_in_ = result.converged, result.l2, matrix.columns
        self.loss_history_, self.accuracy_history_ = result.losses, result.accuracies
        self._names = list(getattr(X, "columns", []))
        if result.separating:
            names = listed(self._names[j] if self._names else f"column {j}" for j in result.separating)
            warnings.warn(
                f"The classes are separated by {names}: no best weights exist. Set l2=1.", stacklevel=2
            )
        elif not result.converged and settings.solver != "gradient_descent":
            warnings.warn("The fit stopped short of the optimum. Try solver='auto' and l2=1.", stacklevel=2)
        return self

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        names = getattr(self, "_names", [])
        if not names or not all(isinstance(name, str) for name in names):
            raise AttributeError("feature_names_in_ is set by a fit on a DataFrame with named columns.")
        return np.array(names, dtype=object)

    def decision_function(self, X: Any) -> Floats:
        return self._logits(X).T

    def predict_proba(self, X: Any) -> Floats:
        z = self._logits(X)
        return self._family.probabilities(z).T

    def predict_log_proba(self, X: Any) -> Floats:
        """Minus the loss that each class would have: finite even where the probability rounds to 0."""
        z, family = self._logits(X), self._family
        each_class = (family.targets(np.array([label])) for label in range(family.classes))
        return -np.column_stack([family.loss(z, y) for y in each_class])

    def predict(self, X: Any) -> NDArray[Any]:
        z = self._logits(X)
        return np.asarray(self.classes_[self._family.likeliest(z)])

    def score(self, X: Any, y: ArrayLike, sample_weight: Floats | None = None) -> float:
        """Accuracy."""
        predicted, labels = self.predict(X), np.asarray(y).ravel()
        if len(labels) != len(predicted):
            raise InputError(f"X has {len(predicted)} rows but y has {len(labels)}. Give one label per row.")
        return float(np.average(predicted == labels, weights=sample_weight))

    def __repr__(self) -> str:
        changed = (f"{key}={value!r}" for key, value in self.get_params().items() if value != DEFAULTS[key])
        return f"LogisticRegression({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags  # only it calls this

        return Tags(
            "classifier",
            TargetTags(True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(sparse=True),
        )

    @property
    def _family(self) -> Family:
        return family_for(len(self.classes_))

    def _settings(self, sparse: bool) -> Settings:
        plain = {
            key: value.item() if isinstance(value, np.generic) else value
            for key, value in self.get_params().items()
        }
        if plain["scale"] == "auto":
            plain["scale"] = "none" if sparse else "standard"
        try:
            return msgspec.convert(plain, Settings)
        except msgspec.ValidationError as error:
            raise InputError(f"LogisticRegression: {error}") from None

    def _logits(self, X: Any) -> Floats:
        if not hasattr(self, "coef_"):
            raise _not_fitted()
        if self._names and hasattr(X, "columns") and list(X.columns) != self._names:
            if absent := [name for name in self._names if name not in X.columns]:
                raise InputError(f"X lacks columns that the model was fitted on: {listed(absent)}.")
            X = X[self._names]
        matrix = as_matrix(X)
        if matrix.columns != self.n_features_in_:
            raise InputError(
                f"X has {matrix.columns} features, but LogisticRegression is expecting "
                f"{self.n_features_in_} features as input. Give it the columns that it was fitted on."
            )
        with np.errstate(invalid="ignore"):
            z = matrix.times(self.coef_) + self.intercept_[:, None]
        if not np.isfinite(z).all():
            raise InputError("X holds NaN or infinity. Fill or remove those cells.")
        return z.reshape(*self._family.shape, matrix.rows)


def _not_fitted() -> InputError:
    """It is scikit-learn's error too, for any program that has imported that to catch it."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", ValueError)
    kind: type[InputError] = type("NotFittedError", (InputError, theirs), {})
    return kind("This LogisticRegression is not fitted yet. Call fit first.")
