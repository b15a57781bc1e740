"""Check the X, y and sample_weight of `LogisticRegression`, and turn them into the model's arrays."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline import limits
from pipeline.arrays import Floats, Ints
from pipeline.errors import InputError, listed
from pipeline.model.scaling import ScaleKind
from pipeline.model.solvers.matrix import Matrix

CONSTANT = 1e-12  # a variance below this part of the mean square is rounding
FOR_AMOUNTS = "This is a classifier: give it labels. For amounts, use pipeline.run with the metric rmse."


class NotNumbersError(InputError, TypeError):
    """scikit-learn expects a ValueError for text, and a TypeError for other objects."""


class DataConversionWarning(UserWarning):
    """Named as scikit-learn's is."""


def as_matrix(X: Any) -> Matrix:
    is_sparse = hasattr(X, "tocsr")
    try:
        cells = X if is_sparse else np.asarray(X)
        is_complex = cells.dtype.kind == "c"
        cells = cells if is_complex else cells.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        remedy = "Fill any missing cells. For text columns, use pipeline.run."
        raise NotNumbersError(f"X must hold only numbers ({error}). {remedy}") from None
    if is_complex:
        raise InputError("Complex data not supported. Give X the real and imaginary parts as columns.")
    if cells.ndim != 2:
        raise InputError(f"X must have rows and columns, but its shape is {cells.shape}. Reshape your data.")
    if not is_sparse:
        return Matrix(cells)
    from scipy.sparse import csr_array

    return Matrix(np.empty((cells.shape[0], 0)), csr_array(cells))


def as_classes(y: ArrayLike | None, rows: int) -> tuple[NDArray[Any], Ints]:
    """The sorted labels, and each row's place among them."""
    labels = np.asarray(y)
    if labels.shape[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        labels = labels[:, 0]
    if labels.ndim != 1:
        found = "None" if y is None else f"of shape {labels.shape}"
        raise InputError(f"y should be a 1d array, but it is {found}. Give one label per row.")
    if len(labels) != rows:
        raise InputError(f"X has {rows} rows but y has {len(labels)}. Give one label per row.")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise InputError("y has missing labels (NaN) or infinity. Remove those rows.")
    if labels.dtype.kind in "biuf" and rows:  # two numbers need no sorting
        low, high = labels.min(), labels.max()
        is_high = labels == high
        if low < high and (is_high | (labels == low)).all():
            return np.array([low, high]), is_high.view(np.int8)
    classes = _distinct(labels)
    return classes, np.searchsorted(classes, labels)


def _distinct(labels: NDArray[Any]) -> NDArray[Any]:
    try:
        classes = np.unique(labels)
        missing = (classes != classes).any()
    except TypeError:
        raise InputError(
            "y has missing labels, or labels of mixed types. Remove or mend those rows."
        ) from None
    if missing:
        raise InputError("y has missing labels. Remove those rows.")
    if len(classes) < 2:
        found = f"only one class, {listed(classes)}" if len(classes) else "no labels"
        raise InputError(f"y has {found}. Training needs rows of at least two classes.")
    fractions = (label for label in classes.tolist() if isinstance(label, float) and not label.is_integer())
    if len(classes) > 2 and (fraction := next(fractions, None)):
        raise InputError(f"y is continuous: it holds {fraction:g}. {FOR_AMOUNTS}")
    limits.refuse_above(limits.CLASSES, len(classes), "the number of classes in y", FOR_AMOUNTS)
    return classes


def as_weights(sample_weight: ArrayLike | None, labels: Ints) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if not (weights.shape == labels.shape and weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise InputError("sample_weight needs one finite weight per row, none negative and not all zero.")
    if np.ptp(labels[weights > 0]) == 0:
        raise InputError("sample_weight leaves only one class. Training needs rows of at least two classes.")
    return weights


def preset_scales(X: Any, matrix: Matrix, kind: ScaleKind, weights: Floats | None) -> Floats:
    """Each column's scale, or NaN where the fit is to learn it."""
    sparse = matrix.sparse
    if sparse is None:
        types = X.dtypes if hasattr(X, "columns") else [getattr(X, "dtype", float)]
        is_flag = [str(dtype).lower().startswith("bool") for dtype in types]
        return np.where(is_flag, 1.0, np.full(matrix.columns, np.nan))
    scales = np.ones(matrix.columns)
    if kind == "none":
        return scales
    if not np.isfinite(sparse.data).all():
        raise InputError("X holds NaN or infinity. Fill or remove those cells.")
    numeric = np.unique(sparse.indices[(sparse.data != 1) & (sparse.data != 0)])
    columns = sparse[:, numeric]
    if kind == "max_abs":
        scales[numeric] = abs(columns).max(axis=0).toarray().ravel()
    else:
        weights = np.ones(matrix.rows) if weights is None else weights
        squares, means = weights @ columns.power(2) / weights.sum(), weights @ columns / weights.sum()
        variances = squares - means**2
        scales[numeric] = np.sqrt(np.where(variances > CONSTANT * squares, variances, 1.0))
    return scales
