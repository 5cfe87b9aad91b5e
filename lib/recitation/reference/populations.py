"""The Kalman lesson's modelling problem: three species, of which only the total is measured."""

import numpy as np

from recitation.kit.arrays import Matrix, Vector
from recitation.reference.kalman import kalman_filter, smooth
from recitation.reference.validation import validated


@validated(totals="T")
def initial_sizes(totals: Vector) -> tuple[Vector, Matrix]:
    """The mean (3,) and covariance (3, 3) of the sizes at hour 0, given every total."""
    x, Q = np.full(3, 6.0), 2 * np.eye(3)
    A, W = np.diag([1.02, 1.06, 1.11]), np.zeros((3, 3))
    H, R = np.ones((1, 3)), np.array([[0.36]])
    xs, Qs = kalman_filter(x, Q, totals[:, None], A, W, H, R)
    xs, Qs = smooth(xs, Qs, A, W)
    return xs[0], Qs[0]
