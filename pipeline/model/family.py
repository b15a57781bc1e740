"""What the model predicts: one of two classes, one of many, or an amount.

z is the linear predictor X w, of shape (rows,), or (classes, rows) for more than two classes. In every
family that a solver sees, the derivative of a row's loss by z is mean(z) - y, so one gradient serves all.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pipeline.arrays import Floats, Ints
from pipeline.model.logistic import cross_entropy, sigmoid, sigmoid_derivative, softmax, softmax_cross_entropy

if TYPE_CHECKING:
    from pipeline.model.solvers.matrix import Matrix

RAREST = 1e-15  # a probability of 0 has no logit, so `link` takes it for this


@dataclass(frozen=True)
class Family(ABC):
    """The defaults are those of a family with one z for each row."""

    classes: int  # 0 for amounts
    quadratic: ClassVar[bool] = False  # whether the loss has the same curvature everywhere

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one row's z."""
        return ()

    @property
    def outputs(self) -> int:
        return self.shape[0] if self.shape else 1

    @abstractmethod
    def targets(self, values: NDArray[Any]) -> Floats:
        """Class numbers or amounts as the y that the loss takes, shaped like z."""

    @abstractmethod
    def mean(self, z: Floats) -> Floats:
        """The expected y: the inverse of the link."""

    @abstractmethod
    def link(self, mean: Floats) -> Floats:
        """The z that expects this y."""

    @abstractmethod
    def loss(self, z: Floats, y: Floats) -> Floats:
        """Of each row."""

    @abstractmethod
    def curvature(self, z: Floats) -> Floats:
        """The loss's second derivative by each z."""

    @abstractmethod
    def probabilities(self, z: Floats) -> Floats:
        """(classes, rows). Amounts have no classes, and give their expected values as (1, rows)."""

    @abstractmethod
    def likeliest(self, z: Floats) -> Ints:
        """Each row's likeliest class. Amounts all count as class 0."""

    def exact_errors(self, z: Floats, y: Floats) -> Floats:
        """The loss's derivative by z, with all its digits even where a probability rounds to 1."""
        return self.mean(z) - y

    def best_constant(self, y: Floats, weights: Floats | None) -> Floats:
        """The one z for all rows that has the least loss."""
        return self.link(np.average(y, axis=-1, weights=weights))

    def labels(self, y: Floats) -> Ints:
        """The class numbers that `targets` was given."""
        return self.likeliest(y - 0.5)

    def curvature_times(self, z: Floats, sample_weight: Floats) -> Callable[[Floats], Floats]:
        """How the weighted errors, mean(z) - y, respond to a small change of z."""
        weighted = sample_weight * self.curvature(z)
        return lambda change: weighted * change

    def hessian(self, X: "Matrix", z: Floats, sample_weight: Floats) -> Floats:
        """The summed loss's second derivatives by the flattened weights: X' diag(curvature) X."""
        return X.gram(sample_weight * self.curvature(z))

    def redundant(self, weights: Floats) -> Floats:
        """The part of the weights that changes no prediction."""
        return np.zeros(weights.shape, weights.dtype)


@dataclass(frozen=True)
class Binomial(Family):
    """Logistic regression: z is the log odds of class 1."""

    classes: int = field(default=2, init=False)

    def targets(self, values: NDArray[Any]) -> Floats:
        return np.asarray(values == 1, np.float64)

    def mean(self, z: Floats) -> Floats:
        return sigmoid(z)

    def link(self, mean: Floats) -> Floats:
        p = np.clip(mean, RAREST, 1 - RAREST)
        return np.asarray(np.log(p / (1 - p)))

    def loss(self, z: Floats, y: Floats) -> Floats:
        return cross_entropy(z, y)

    def curvature(self, z: Floats) -> Floats:
        return sigmoid_derivative(z)

    def exact_errors(self, z: Floats, y: Floats) -> Floats:
        return np.where(y == 1, -sigmoid(-z), sigmoid(z))

    def probabilities(self, z: Floats) -> Floats:
        return np.stack([sigmoid(-z), sigmoid(z)])

    def likeliest(self, z: Floats) -> Ints:
        return (z >= 0).view(np.int8)


@dataclass(frozen=True)
class Multinomial(Family):
    """One z for each class. A row's second derivatives form the matrix diag(p) - p p'."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.classes,)

    def targets(self, values: NDArray[Any]) -> Floats:
        return np.asarray(values == np.arange(self.classes)[:, None], np.float64)

    def mean(self, z: Floats) -> Floats:
        return softmax(z)

    def link(self, mean: Floats) -> Floats:
        return np.asarray(np.log(np.maximum(mean, RAREST)))

    def loss(self, z: Floats, y: Floats) -> Floats:
        return softmax_cross_entropy(z, y)

    def curvature(self, z: Floats) -> Floats:
        p = softmax(z)
        return p * (1 - p)

    def exact_errors(self, z: Floats, y: Floats) -> Floats:
        wrong = softmax(z) * (1 - y)
        return np.asarray(wrong - y * wrong.sum(axis=0))

    def probabilities(self, z: Floats) -> Floats:
        return softmax(z)

    def likeliest(self, z: Floats) -> Ints:
        return np.asarray(z.argmax(axis=0))

    def curvature_times(self, z: Floats, sample_weight: Floats) -> Callable[[Floats], Floats]:
        p = softmax(z)
        weighted = sample_weight * p
        return lambda change: weighted * (change - np.einsum("ki,ki->i", p, change))

    def hessian(self, X: "Matrix", z: Floats, sample_weight: Floats) -> Floats:
        """Block (k, m) is -X' diag(p_k p_m) X, and each row of blocks sums to zero."""
        H = -X.gram_of_pairs(softmax(z) * np.sqrt(sample_weight))
        for k in range(self.classes):
            H[k, :, k] = -H[k].sum(axis=1)
        return H.reshape(self.classes * X.columns, self.classes * X.columns)

    def redundant(self, weights: Floats) -> Floats:
        """Adding one number to every class's weight changes no probability."""
        return np.broadcast_to(weights.mean(axis=-2, keepdims=True), weights.shape)


@dataclass(frozen=True)
class Gaussian(Family):
    """Linear regression: z is the expected amount, and the loss is half the squared error."""

    classes: int = field(default=0, init=False)
    quadratic = True

    def targets(self, values: NDArray[Any]) -> Floats:
        return np.asarray(values, np.float64)

    def mean(self, z: Floats) -> Floats:
        return z

    def link(self, mean: Floats) -> Floats:
        return np.asarray(mean)

    def loss(self, z: Floats, y: Floats) -> Floats:
        return (z - y) ** 2 / 2

    def curvature(self, z: Floats) -> Floats:
        return np.ones_like(z)

    def probabilities(self, z: Floats) -> Floats:
        return z[None]

    def likeliest(self, z: Floats) -> Ints:
        return np.zeros(z.shape, np.int8)


@dataclass(frozen=True)
class Laplace(Gaussian):
    """z is the median amount, and the loss is the size of the error. Solvers are given its least squares,
    from which median.py goes on."""

    def loss(self, z: Floats, y: Floats) -> Floats:
        return np.abs(z - y)

    def exact_errors(self, z: Floats, y: Floats) -> Floats:
        return np.sign(z - y)

    def best_constant(self, y: Floats, weights: Floats | None) -> Floats:
        return np.asarray(np.quantile(y, 0.5, weights=weights, method="inverted_cdf"))


def family_for(classes: int) -> Family:
    """0 classes means amounts."""
    if classes == 0:
        return Gaussian()
    return Binomial() if classes == 2 else Multinomial(int(classes))
