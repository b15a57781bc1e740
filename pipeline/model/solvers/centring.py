"""Every column shares some curvature with the bias, which slows any solver that only multiplies by H.

Centring the columns takes that out. It is a change of variables, so the data stays as it is, and sparse.
"""

from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats


class Centring(NamedTuple):
    means: Floats  # of the columns, each row weighted by its curvature; 0 for the bias
    diagonal: Floats  # of H, once the columns are centred

    def centred(self, gradient: Floats) -> Floats:
        """A gradient, as it would be for centred columns."""
        return gradient - self.means * gradient[..., :1]

    def uncentred(self, move: Floats) -> Floats:
        """A move of the centred columns' weights, changed in place into one of the real weights."""
        move[..., 0] -= np.vecdot(self.means, move)
        return move


def centre(first_row: Floats, diagonal: Floats, bias: bool) -> Centring:
    """From H's first row and its diagonal, for each class. Without a bias there is nothing to take out."""
    means = np.zeros_like(first_row)
    if bias:
        means[..., 1:] = first_row[..., 1:] / np.maximum(first_row[..., :1], 1e-30)
    return Centring(means, np.maximum(diagonal - means * first_row, 0))
