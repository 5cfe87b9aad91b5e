"""Gaussians in information form, and the Kalman filter as belief propagation.

The pair (h, J) stands for p(x) ∝ exp(−½ xᵀ J x + hᵀ x). The covariance is J⁻¹ and the mean J⁻¹ h.
"""

from collections.abc import Sequence

import numpy as np

from recitation.kit.arrays import Array, Matrix, Vector
from recitation.reference.validation import validated


def _removable(h: Vector, J: Matrix, keep: Sequence[int]) -> None:
    if len(set(keep)) < len(keep) or not set(keep) <= set(range(len(h))):
        raise ValueError(f"keep must list different variables from 0 to {len(h) - 1}")
    drop = np.setdiff1d(np.arange(len(h)), keep)
    _invertible("the part of J that is integrated out", J[np.ix_(drop, drop)])


def _invertible(name: str, M: Matrix) -> None:
    try:
        np.linalg.cholesky(M)
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} must be positive definite: it has to be inverted") from None


@validated(_removable, h="n", J="n n+")
def marginalise(h: Vector, J: Matrix, keep: Sequence[int]) -> tuple[Vector, Matrix]:
    """The (h, J) of the variables in keep, in that order, with all others integrated out."""
    a, b = np.array(keep, int), np.setdiff1d(np.arange(len(h)), keep)
    J_aa, J_ab = J[np.ix_(a, a)], J[np.ix_(a, b)]
    J_ba, J_bb = J[np.ix_(b, a)], J[np.ix_(b, b)]
    through = J_ab @ np.linalg.inv(J_bb)
    return h[a] - through @ h[b], J_aa - through @ J_ba


@validated(lambda h, J, y, H, R: _invertible("R", R), h="n", J="n n+", y="m", H="m n", R="m m+")
def absorb(h: Vector, J: Matrix, y: Vector, H: Matrix, R: Matrix) -> tuple[Vector, Matrix]:
    """Multiply the belief (h, J) by the factor of the measurement y = H x + noise R."""
    weighted = H.T @ np.linalg.inv(R)
    return h + weighted @ y, J + weighted @ H


def _movable(h: Vector, J: Matrix, A: Matrix, W: Matrix) -> None:
    _invertible("W", W)
    _invertible("J + Aᵀ W⁻¹ A", J + A.T @ np.linalg.solve(W, A))


@validated(_movable, h="n", J="n n+", A="n n", W="n n+")
def pass_message(h: Vector, J: Matrix, A: Matrix, W: Matrix) -> tuple[Vector, Matrix]:
    """The message (h, J) to the next state, x′ = A x + noise W, from the belief about x."""
    n, V = len(h), np.linalg.inv(W)
    pair = np.block([[J + A.T @ V @ A, -A.T @ V], [-V @ A, V]])
    return marginalise(np.r_[h, np.zeros(n)], pair, range(n, 2 * n))


def _noisy(h: Vector, J: Matrix, ys: Matrix, A: Matrix, W: Matrix, H: Matrix, R: Matrix) -> None:
    _movable(h, J, A, W)
    _invertible("R", R)


@validated(_noisy, h="n", J="n n+", ys="T m?", A="n n", W="n n+", H="m n", R="m m+")
def information_filter(
    h: Vector, J: Matrix, ys: Matrix, A: Matrix, W: Matrix, H: Matrix, R: Matrix
) -> tuple[Matrix, Array]:
    """The belief (h, J) after each row of ys. A row with a NaN is missing. J may start at 0."""
    hs, Js = [], []
    for y in ys:
        if not np.isnan(y).any():
            h, J = absorb(h, J, y, H, R)
        hs.append(h)
        Js.append(J)
        h, J = pass_message(h, J, A, W)
    return np.array(hs), np.array(Js)
