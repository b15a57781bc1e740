"""The one matrix interface under every solver: X w, X' r and X' W X.

Weights have shape (columns,), or (classes, columns); the rows are always the last axis of a result.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.parallel import split

Sparse = Any  # a SciPy CSR array; SciPy is slow to import, so small tables never touch it

BLOCK_CELLS = 2**19  # a block of this many numbers is still in the cache when it is read again
FEWEST_LOGITS = 512  # of a block: for a smaller product, NumPy does not let other threads run
SPARSE_COST = 8  # a stored cell of a sparse product takes as long as this many of a dense one
ARRAYS_PER_LOGIT = 8  # a block's logits, targets, errors and the like need the cache too
FAR_ORIGIN = 1e5  # in a column's scales


class Products(ABC):
    """Lets `Objective` write `weights @ X.T` and `errors @ X`, as it would for an array."""

    __array_ufunc__ = None  # NumPy then leaves `array @ X` to us

    @abstractmethod
    def times(self, weights: Floats) -> Floats:
        """X w."""

    @abstractmethod
    def transposed_times(self, values: Floats) -> Floats:
        """X' r."""

    def __rmatmul__(self, values: Floats) -> Floats:
        return self.transposed_times(values)

    @property
    def T(self) -> "Transposed":
        return Transposed(self)


class Transposed:
    __array_ufunc__ = None

    def __init__(self, X: Products) -> None:
        self.X = X

    def __rmatmul__(self, weights: Floats) -> Floats:
        return self.X.times(weights)


class Matrix(Products):
    """Dense columns, then sparse ones."""

    def __init__(self, dense: Floats, sparse: Sparse | None = None) -> None:
        self.dense, self.sparse = dense, sparse
        self.sparse_transposed = None if sparse is None else _transposed(sparse)
        self.rows, self.split = dense.shape
        self.columns: int = self.split + (0 if sparse is None else sparse.shape[1])
        self.cells: int = dense.size + (0 if sparse is None else sparse.nnz)

    def times(self, weights: Floats) -> Floats:
        if self.sparse is None:
            return np.asarray(weights @ self.dense.T)
        product: Floats = np.ascontiguousarray((self.sparse @ weights[..., self.split :].T).T)
        if self.split:
            product += weights[..., : self.split].dot(self.dense.T)  # @ is slow for a single column
        return product

    def transposed_times(self, values: Floats) -> Floats:
        product: Floats = values @ self.dense
        if self.sparse_transposed is None:
            return product
        return np.concatenate([product, (self.sparse_transposed @ values.T).T], axis=-1)

    def gram(self, weights: Floats) -> Floats:
        """X' W X for row weights that are not negative."""
        roots = np.sqrt(weights).astype(self.dense.dtype, copy=False)[:, None]
        if self.sparse is None or self.mostly_full():
            weighted = self.to_dense() * roots
            return np.asarray(weighted.T @ weighted)  # NumPy sees the symmetry and does half the work
        dense, sparse = self.dense * roots, self.sparse
        sparse = _csr(
            sparse, sparse.data * np.repeat(roots, np.diff(sparse.indptr)), sparse.indices, sparse.indptr
        )
        mixed = sparse.T @ dense
        return np.block([[dense.T @ dense, mixed.T], [mixed, (sparse.T @ sparse).toarray()]])

    def gram_of_pairs(self, factors: Floats) -> Floats:
        """X' diag(f_k f_m) X at [k, :, m], for each pair of rows of `factors`; zeros where k is m."""
        count = len(factors)
        shape = (count, self.columns, count, self.columns)
        if self.mostly_full():  # one large product is faster than many small ones
            columns = np.ascontiguousarray(self.to_dense().T)
            stacked = (factors.astype(columns.dtype)[:, None] * columns).reshape(
                count * self.columns, self.rows
            )
            grams: Floats = (stacked @ stacked.T).astype(np.float64).reshape(shape)
            grams[range(count), :, range(count)] = 0
            return grams
        grams = np.zeros(shape)
        for k, m in combinations(range(count), 2):
            grams[k, :, m] = grams[m, :, k] = self.gram(factors[k] * factors[m])
        return grams

    def mapped(self, function: Callable[[Floats], Floats]) -> "Matrix":
        """With a function of each cell in its place. The function must leave 0 as it is."""
        sparse = self.sparse
        if sparse is not None:
            sparse = _csr(sparse, function(sparse.data), sparse.indices, sparse.indptr)
        return Matrix(function(self.dense), sparse)

    def squared(self) -> "Matrix":
        return self.mapped(np.square)

    def mostly_full(self) -> bool:
        """Whether BLAS on all the cells beats sparse algebra on the stored ones."""
        return bool(self.rows * self.columns <= SPARSE_COST * self.cells)

    def to_dense(self) -> Floats:
        if self.sparse is None:
            return self.dense
        return np.hstack([self.dense, self.sparse.toarray()], dtype=self.dense.dtype)

    def take(self, rows: slice | Ints) -> "Matrix":
        sparse = self.sparse
        if sparse is not None and isinstance(rows, slice) and rows.step is None:
            starts = sparse.indptr[rows.start : rows.stop + 1]
            own = slice(starts[0], starts[-1])
            return Matrix(
                self.dense[rows], _csr(sparse, sparse.data[own], sparse.indices[own], starts - starts[0])
            )
        return Matrix(self.dense[rows], None if sparse is None else sparse[rows])

    def blocks(self, classes: int = 1) -> list[slice]:
        """Cache-sized ranges of rows. Each yields a whole gradient, so wide data gets fewer."""
        cells = self.cells + ARRAYS_PER_LOGIT * classes * self.rows
        count = cells // max(BLOCK_CELLS // 2, 2 * self.columns * classes)
        count = min(count, 2 * self.rows * classes // FEWEST_LOGITS, self.rows)
        pairs = max(1, count // 4)  # an even number of blocks keeps two cores equally busy
        return split(self.rows, 1 if count < 2 else 2 * pairs)


@dataclass(frozen=True)
class Scaling:
    """x becomes (x - shift) / scale, and a column of ones comes first if there is a bias."""

    shift: Floats
    scale: Floats
    bias: bool

    @cached_property
    def has_far_origin(self) -> bool:
        """Whether to shift a product, and not the cells before it, would lose too many digits."""
        return bool((np.abs(self.shift) > FAR_ORIGIN * self.scale).any())

    def to_own_units(self, weights: Floats) -> tuple[Floats, Floats]:
        """The weights and the bias that give the same logits from the unscaled columns."""
        own = weights[..., self.bias :] / self.scale
        return own, weights[..., 0] - own @ self.shift if self.bias else np.zeros(weights.shape[:-1])

    def from_own_units(self, own: Floats, bias: Floats) -> Floats:
        return self.with_bias(bias + own @ self.shift, own * self.scale)

    def with_bias(self, first: Floats | float, rest: Floats) -> Floats:
        return np.concatenate([np.asarray(first)[..., None], rest], axis=-1) if self.bias else rest


class Scaled(Products):
    """A matrix seen through a scaling. Scaling the weights instead saves a copy of the data."""

    def __init__(self, raw: Matrix, scaling: Scaling) -> None:
        self.raw, self.scaling = raw, scaling
        self.rows, self.columns = raw.rows, raw.columns + scaling.bias

    def times(self, weights: Floats) -> Floats:
        own, bias = self.scaling.to_own_units(weights)
        product = self.raw.times(own)
        product += bias[..., None]
        return product

    def transposed_times(self, values: Floats) -> Floats:
        total, scaling = values.sum(axis=-1), self.scaling
        product = self.raw.transposed_times(values) - total[..., None] * scaling.shift
        return scaling.with_bias(total, product / scaling.scale)

    def take(self, rows: slice | Ints) -> "Scaled":
        return Scaled(self.raw.take(rows), self.scaling)

    def written_out(self, dtype: type[np.floating[Any]] = np.float64) -> Matrix:
        """The scaled matrix itself. Sparse columns are never shifted, so they stay sparse."""
        raw, scaling = self.raw, self.scaling
        dense = np.empty((raw.rows, raw.split + scaling.bias), dtype, "F" if raw.dense.flags.fnc else "C")
        dense[:, : scaling.bias] = 1
        columns = dense[:, scaling.bias :]
        np.subtract(raw.dense, scaling.shift[: raw.split], out=columns, casting="same_kind")
        columns *= (1 / scaling.scale[: raw.split]).astype(dtype)
        if raw.sparse is None:
            return Matrix(dense)
        sparse, scale = raw.sparse, scaling.scale[raw.split :]
        values = sparse.data if (scale == 1).all() else sparse.data / scale[sparse.indices]
        return Matrix(
            dense,
            _csr(sparse, values.astype(dtype, copy=False), sparse.indices, sparse.indptr),
        )


def _csr(like: Sparse, values: Floats, indices: Ints, starts: Ints) -> Sparse:
    """A sparse array on these very arrays. SciPy's constructor would copy a view of a larger one."""
    sparse = type(like)((len(starts) - 1, like.shape[1]), dtype=values.dtype)
    sparse.data, sparse.indices, sparse.indptr = values, indices, starts
    return sparse


def _transposed(sparse: Sparse) -> Sparse:
    from scipy.sparse import csc_array

    transposed = csc_array(sparse.shape[::-1], dtype=sparse.dtype)
    transposed.data, transposed.indices, transposed.indptr = sparse.data, sparse.indices, sparse.indptr
    return transposed
