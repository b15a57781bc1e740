"""The model on plain arrays, with the interface that scikit-learn's tools expect."""

import warnings
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arrays import Floats, Ints
from pipeline.errors import InputError, listed, suggest
from pipeline.model.family import family_for
from pipeline.model.fit import fit
from pipeline.model.logistic import decide, probabilities
from pipeline.model.outcomes import Outcomes
from pipeline.model.problem import Labels, Problem
from pipeline.model.settings import Settings
from pipeline.model.solvers.matrix import Matrix

DEFAULTS = msgspec.structs.asdict(Settings())


class LogisticRegression:
    """Takes the keys of a config's `model` section: `LogisticRegression(l2=0, scale="none")`.

    X is an array, a DataFrame of numbers or a SciPy sparse matrix. As in a config, true/false columns
    and sparse 0/1 columns are not scaled. `coef_` and `intercept_` are in the columns' own units.
    """

    def __init__(self, **model_keys: Any) -> None:
        self.set_params(**DEFAULTS | model_keys)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {key: getattr(self, key) for key in DEFAULTS}

    def set_params(self, **model_keys: Any) -> Self:
        for key in model_keys.keys() - DEFAULTS.keys():
            raise InputError(f'LogisticRegression has no key "{key}". {suggest(key, DEFAULTS)}')
        vars(self).update(model_keys)
        return self

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        settings = self._settings()
        matrix, (classes, codes) = _matrix(X), _classes(y)
        counts = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
        if len(codes) != matrix.rows:
            raise InputError(f"X has {matrix.rows} rows but y has {len(codes)}. Give one label per row.")
        if counts is not None and not (
            counts.shape == codes.shape and counts.min() >= 0 < counts.sum() < np.inf
        ):
            raise InputError("sample_weight needs one finite weight per row, none negative and not all zero.")
        preset = _preset_scales(X, matrix, settings, counts)
        result = fit(Problem(matrix, Outcomes(codes, family_for(len(classes)), counts), preset), settings)

        slopes, bias = result.coefficients
        self.coef_, self.intercept_, self.classes_ = np.atleast_2d(slopes), np.atleast_1d(bias), classes
        self.converged_, self.l2_, self.n_features_in_ = result.converged, result.l2, matrix.columns
        self.loss_history_, self.accuracy_history_ = result.losses, result.accuracies
        self._names = list(X.columns) if hasattr(X, "columns") else None
        if result.separating:
            names = listed(self._names[j] if self._names else f"column {j}" for j in result.separating)
            warnings.warn(
                f"The classes are separated by {names}: no best weights exist. Set l2=1.", stacklevel=2
            )
        elif not result.converged and settings.solver != "gradient_descent":
            warnings.warn("The fit stopped short of the optimum. Try solver='auto' and l2=1.", stacklevel=2)
        return self

    def decision_function(self, X: Any) -> Floats:
        return self._logits(X).T

    def predict_proba(self, X: Any) -> Floats:
        return probabilities(self._logits(X)).T

    def predict(self, X: Any) -> NDArray[Any]:
        codes = decide(self._logits(X))
        return np.asarray(self.classes_[codes])

    def score(self, X: Any, y: ArrayLike, sample_weight: Floats | None = None) -> float:
        """Accuracy."""
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))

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

    def _settings(self) -> Settings:
        plain = {
            key: value.item() if isinstance(value, np.generic) else value
            for key, value in self.get_params().items()
        }
        try:
            return msgspec.convert(plain, Settings)
        except msgspec.ValidationError as error:
            raise InputError(f"LogisticRegression: {error}") from None

    def _logits(self, X: Any) -> Floats:
        if not hasattr(self, "coef_"):
            raise InputError("This LogisticRegression is not fitted yet. Call fit first.")
        if self._names and hasattr(X, "columns"):
            if absent := [name for name in self._names if name not in X.columns]:
                raise InputError(f"X lacks columns that the model was fitted on: {listed(absent)}.")
            X = X[self._names]
        matrix = _matrix(X)
        if matrix.columns != self.n_features_in_:
            raise InputError(
                f"X has {matrix.columns} columns, but the model was fitted on {self.n_features_in_}."
            )
        with np.errstate(invalid="ignore"):
            z = matrix.times(self.coef_) + self.intercept_[:, None]
        if not np.isfinite(z).all():
            raise InputError("X holds NaN or infinity. Fill or remove those cells.")
        return z[0] if len(z) == 1 else z


def _matrix(X: Any) -> Matrix:
    if hasattr(X, "tocsr"):
        from scipy.sparse import csr_array

        return Matrix(np.empty((X.shape[0], 0)), csr_array(X, dtype=np.float64))
    try:
        dense = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold only numbers ({error}). For text columns, use pipeline.run.") from None
    if dense.ndim != 2:
        raise InputError(f"X must have rows and columns, but its shape is {dense.shape}. Reshape it.")
    return Matrix(dense)


def _classes(y: ArrayLike) -> tuple[NDArray[Any], Ints]:
    labels = np.ravel(y)
    if labels.dtype.kind in "biuf" and len(labels):  # two numbers need no sorting
        low, high = labels.min(), labels.max()
        is_high = labels == high
        if low < high and (is_high | (labels == low)).all():
            return np.array([low, high]), is_high.view(np.int8)
    try:
        classes = np.unique(labels)
    except TypeError:
        raise InputError(
            "y has missing labels, or labels of mixed types. Remove or mend those rows."
        ) from None
    if (classes != classes).any():
        raise InputError("y has missing labels. Remove those rows.")
    Labels.check_classes(classes, "y")
    return classes, np.searchsorted(classes, labels)


def _preset_scales(X: Any, matrix: Matrix, settings: Settings, counts: Floats | None) -> Floats:
    sparse = matrix.sparse
    if sparse is None:
        types = X.dtypes if hasattr(X, "columns") else [getattr(X, "dtype", float)]
        return np.where(
            [str(kind).startswith("bool") for kind in types], 1.0, np.full(matrix.columns, np.nan)
        )
    numeric = np.unique(sparse.indices[(sparse.data != 1) & (sparse.data != 0)])
    scales = np.ones(matrix.columns)
    if not np.isfinite(sparse.data).all():
        raise InputError("X holds NaN or infinity. Fill or remove those cells.")
    if len(numeric) and settings.scale != "none":
        columns = sparse[:, numeric]
        share = np.full(matrix.rows, 1 / matrix.rows) if counts is None else counts / counts.sum()
        if settings.scale == "max_abs":
            spreads = abs(columns).max(axis=0).toarray().ravel()
        else:
            squares = share @ columns.power(2)
            variances = squares - (share @ columns) ** 2
            spreads = np.sqrt(np.where(variances > 1e-12 * squares, variances, 1.0))
        scales[numeric] = spreads
    return scales
